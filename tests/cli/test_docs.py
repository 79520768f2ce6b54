"""The manual is true: its commands run, its files work, and its links and options exist."""

import re
import shlex

import pytest

from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

# These need a GPU, or times from one.
NEED_TIMES = {"run", "probe", "devices", "report", "compare", "merge", "replay", "export"}


def blocks(page):
    """Each fenced block as (language, the text before it, its contents)."""
    return [(m[2], m[1], m[3]) for m in re.finditer(r"([^\n]*)\n\n```(\w*)\n(.*?)```", page.read_text(), re.DOTALL)]


def commands(text):
    lines = text.replace("\\\n", " ").splitlines()
    return [
        shlex.split(line.removeprefix("$ "), comments=True)[1:] for line in lines if re.match(r"(\$ )?heddle ", line)
    ]


@pytest.mark.slow
def test_the_tutorial_works_from_top_to_bottom(heddle, backend):
    ran, explained = set(), []
    for language, before, text in blocks(ROOT / "docs/tutorial.md"):
        if language == "lua":
            heddle.write(re.search(r"as `(.*?)`", before)[1], text)
        for command in commands(text) if language == "sh" else []:
            if backend == "emu" and command[0] in NEED_TIMES:
                continue
            heddle(*command)
            ran.add(command[0])
            if command[0] == "explain":
                explained = heddle.variants(*command)
    assert {"list", "space", "check", "gen", "explain", "build"} <= ran
    sectors = {variant["axes"]["layout"]: variant["load_sectors_per_request"] for variant in explained}
    assert sectors == {"coalesced": 4, "pairs": 8, "linear": 16}


def save_the_examples_of_templates(heddle):
    files = {re.search(r"as `([^`]*)`:$", before): text for _, before, text in blocks(ROOT / "docs/templates.md")}
    return {name[1]: heddle.write(name[1], text).read_text() for name, text in files.items() if name}


def test_the_examples_of_the_reference_pages_work(heddle):
    spec = heddle.write("first.lua", blocks(ROOT / "docs/reference.md")[0][2])
    save_the_examples_of_templates(heddle)
    patterns = ["--set", "layout=swap", "--set", "block=128", "--set", "load=read_once"]
    variants = heddle.variants("check", spec, "--backend", "emu", *patterns)
    assert [variant["status"] for variant in variants] == ["ok"] * 6
    orders = ["--set", "block_order=snake,grouped", "--set", "rows=300", "--set", "columns=67", "--budget", 4]
    variants = heddle.variants("check", "transpose", "--backend", "emu", "--path", ".", *orders)
    assert {(v["axes"]["block_order"], v["status"]) for v in variants} == {("snake", "ok"), ("grouped", "ok")}


@pytest.mark.parametrize("warp", [32, 64])
def test_the_row_sum_of_the_manual_is_short_and_right(heddle, warp):
    files = save_the_examples_of_templates(heddle)
    assert sum(files[name].count("\n") for name in ["row_sum/template.lua", "row_sum/kernel.cu.in", "sums.lua"]) < 60
    variants = heddle.variants("check", "sums.lua", "--backend", "emu", "--warp", warp)
    assert [(variant["case"]["columns"], variant["status"]) for variant in variants] == [(1001, "ok")] * 4


def needs_only_shipped_files(command):
    names = [word for word in command[1:2] if not word.startswith("-")]
    placeholders = any(re.search(r"\b[A-Z]{2,}\b|\$|\.(lua|json)|^[>|]", word) for word in command)
    return not placeholders and all((ROOT / f"specs/{name}.lua").exists() for name in names)


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if page.name != "tutorial.md"], ids=lambda page: page.name)
def test_each_command_is_accepted_and_runs_if_it_needs_no_gpu(heddle, page):
    for command in (command for _, _, text in blocks(page) for command in commands(text)):
        own = command[: command.index("--")] if "--" in command else command
        known = heddle(command[0], "--help").stdout
        assert [word for word in own if word.startswith("--") and f"  {word} " not in known] == []
        if command[0] not in NEED_TIMES and needs_only_shipped_files(command) and "hip" not in command:
            few = ["--budget", "1"] if command[0] in ("build", "check") else []  # the last one counts
            done = heddle(*command, *few, status=None)
            # An older hiprtc lacks some targets, and a disassembler is optional.
            assert done.returncode == 0 or "unknown target" in done.stderr or "asm" in command, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]
    assert page.name == "README.md" or f"docs/{page.name}" in PAGES[0].read_text()
