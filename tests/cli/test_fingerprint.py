"""An edit of anything that was read makes results stale: for joining, merging, --resume, export and the cache."""

import json
import shutil
import sqlite3
import struct
from contextlib import closing

import pytest

from own_kernels import twice, wait_until

# The axis PART picks files that no other variant reads.
FILES = {
    "plain.lua": """return { source = function(v) return v.PART .. ".cu" end, entry = "scale", macros = false,
      options = function() return import("flags") end,
      cases = { axis("n", { 8 }) }, axes = { axis("PART", { "a", "b" }) }, launch = { grid = 1, block = 8 },
      args = function(v) return { output("y", "f32"), input("x", "f32", { fill = v.PART .. ".bin" }) } end,
      expect = { y = function(i, at) return 2 * at.x[i] end },
      metrics = function() return import("figures") end }""",
    "flags.lua": 'return { "-Iinclude" }',
    "figures.lua": "return { figure = 1 }",
    "a.cu": '#include "a.h"\n#if __has_include("tuned.h")\n#error tuned\n#endif\n#include "scale.h"\n',
    "b.cu": '#define FACTOR 2\n#include "scale.h"\n',
    "include/a.h": '#include "deep.h"\n',
    "include/deep.h": "#define FACTOR 2\n",
    "scale.h": "__global__ void scale(float *y, const float *x) { y[threadIdx.x] = FACTOR * x[threadIdx.x]; }\n",
    "a.bin": struct.pack("<8f", *range(1, 9)),
    "b.bin": struct.pack("<8f", *range(2, 10)),
    "made.lua": """return { template = "double", cases = { axis("n", { 8 }) }, axes = { axis("PART", { "a", "b" }) },
      args = { output("y", "f32"), input("x", "f32") }, expect = { y = function(i, at) return 2 * at.x[i] end } }""",
    "templates/double.lua": """return { parameters = { parameter("PART", nil, { layout = true }) },
      plan = function(v, job)
      local unit = render(v.PART .. ".cu.in", { SLOT = slot_of(v.PART, 8, 1, v) })
      return { steps = { launch(unit, "hd_double", { grid = 1, block = 8, args = job.args }) } } end }""",
    "templates/a.cu.in": '$ need("extra")\n$ need("types")\n$ include("b.cu.in")\n',
    "templates/b.cu.in": """extern "C" __global__ void hd_double(float *y, const float *x)
      { const int thread = threadIdx.x; y[${SLOT}] = 2 * x[${SLOT}]; }""",
    "templates/prelude/extra.h.in": "// extra\n",
    "layouts/a.lua": 'return { slot = "thread ^ 1" }',
    "layouts/b.lua": 'return { slot = "thread" }',
}

EDITS = [
    ("plain.lua", "a.cu", "// edited\n" + FILES["a.cu"]),
    ("plain.lua", "include/deep.h", "#define FACTOR (1 + 1)\n"),
    ("plain.lua", "a.h", "#define FACTOR 2\n"),
    ("plain.lua", "tuned.h", ""),
    ("plain.lua", "a.bin", FILES["b.bin"]),
    ("plain.lua", "flags.lua", 'return { "-Iinclude", "-DOTHER" }'),
    ("plain.lua", "figures.lua", "return { figure = 2 }"),
    ("made.lua", "templates/double.lua", FILES["templates/double.lua"].replace("args }) }", "args }) }, bytes = 1")),
    ("made.lua", "templates/a.cu.in", "// edited\n" + FILES["templates/a.cu.in"]),
    ("made.lua", "templates/prelude/extra.h.in", "// edited\n"),
    ("made.lua", "templates/prelude/types.h.in", "// in place of the shipped one\n"),
    ("made.lua", "layouts/a.lua", 'return { slot = "thread ^ 2" }'),
]


@pytest.fixture(autouse=True)
def files(heddle):
    for name, contents in FILES.items():
        heddle.write(name, contents)


def run(heddle, spec, *more, status=0):
    return heddle.json("run", spec, "--backend", "emu", *more, status=status)["runs"][0]


def parts(run):
    return sorted(variant["axes"]["PART"] for variant in run["variants"])


def pretend_timed(heddle):
    with closing(sqlite3.connect(heddle.folder / "out/results.db")) as database, database:
        database.executescript(
            """UPDATE runs SET record = json_set(record, '$.arch', 'sm_90', '$.device.backend', 'cuda');
            UPDATE results SET record = json_set(record, '$.time_us', 5)"""
        )


@pytest.mark.parametrize(("spec", "name", "contents"), EDITS, ids=[edit[1] for edit in EDITS])
@pytest.mark.slow
def test_an_edit_outdates_a_run_that_shares_no_variant_with_the_next(heddle, spec, name, contents):
    run(heddle, spec, "--set", "PART=a")
    assert run(heddle, spec, "--set", "PART=a", "--resume")["summary"]["reused"] == 1
    run(heddle, spec, "--set", "PART=b")
    assert parts(heddle.json("report")["runs"][0]) == ["a", "b"]
    heddle.write(name, contents)
    run(heddle, spec, "--set", "PART=b")
    [joined] = heddle.json("report")["runs"]
    assert parts(joined) == ["b"] and {1, 2} <= set(joined["stale_runs"])
    again = run(heddle, spec, "--set", "PART=a", "--resume", status=int(name == "tuned.h"))
    assert again["summary"]["reused"] == 0


@pytest.mark.parametrize(("name", "contents"), [edit[1:] for edit in EDITS if edit[0] == "plain.lua"], ids=range(7))
def test_an_edit_keeps_a_winner_from_being_exported(heddle, name, contents):
    run(heddle, "plain.lua", "--set", "PART=a")
    pretend_timed(heddle)
    heddle("export", "plain.lua", "--only=source")
    heddle.write(name, contents)
    assert f"{name} differs" in heddle("export", "plain.lua", status=2).stderr


def test_an_edit_of_the_spec_counts_for_an_export_if_it_bears_on_the_plan_or_the_verdict(heddle):
    reference = 'reference = { entry = "scale", launch = { grid = 1, block = 8 } },'
    unjudged = FILES["plain.lua"].replace("expect = { y = function(i, at) return 2 * at.x[i] end },", "")
    for text, edited, change in [
        (FILES["plain.lua"], FILES["plain.lua"].replace("2 * at", "3 * at"), "spec"),
        (unjudged.replace("macros", reference + "macros"), unjudged.replace("macros", reference + " macros"), "spec"),
        (unjudged, unjudged.replace("grid = 1", "grid = 2"), "plan"),
        (unjudged, "-- a remark\n" + unjudged, None),
    ]:
        shutil.rmtree(heddle.folder / "out", ignore_errors=True)
        run(heddle, heddle.write("plain.lua", text), "--set", "PART=b")
        pretend_timed(heddle)
        done = heddle("export", heddle.write("plain.lua", edited), status=2 if change else 0)
        assert not change or f"{change} differs" in done.stderr


@pytest.mark.parametrize(("spec", "shared"), [("plain.lua", "scale.h"), ("made.lua", "templates/b.cu.in")])
def test_shards_join_wherever_they_ran_unless_a_file_differed(heddle, spec, shared):
    for name, contents in FILES.items():
        heddle.write(f"other place/{name}", contents)
    run(heddle, spec, "--shard", "0/2", "--out", "s0")
    run(heddle, heddle.folder / "other place" / spec, "--shard", "1/2", "--out", "s1")
    moved = run(
        heddle,
        f"other place/{spec}",
        "--shard",
        "0/2",
        "--out",
        shutil.copytree(heddle.folder / "s0", heddle.folder / "copy"),
        "--resume",
    )
    assert moved["summary"]["reused"] == 1
    heddle.write(f"other place/{shared}", FILES[shared] + "\n// edited\n")
    run(heddle, f"./other place/{spec}", "--shard", "1/2", "--out", "edited")
    shutil.rmtree(heddle.folder / "other place")
    (heddle.folder / spec).unlink()
    [whole] = heddle.json("merge", "s0", "s1")["runs"]
    assert whole["complete"] and parts(whole) == ["a", "b"]
    [mixed] = heddle.json("merge", "s0", "edited", "--out", "mixed")["runs"]
    assert (mixed["complete"], mixed["missing_shards"]) == (False, [0])


@pytest.mark.parametrize(
    ("lines", "options"),
    [
        ("#include TABLE", """{ '-DTABLE="deep/factor.txt"' }"""),
        ("#include QUOTE(deep/factor.txt)", None),
        ("#define TABLE deep/factor.txt\n#include QUOTE(TABLE)", None),
    ],
    ids=["option", "argument", "macro"],
)
def test_an_edit_of_a_file_that_a_macro_names_is_compiled(heddle, lines, options):
    before = f"#define TEXT(x) #x\n#define QUOTE(x) TEXT(x)\n{lines}"
    spec = twice(heddle, ["if (i < n) y[i] = FACTOR * x[i];"], before=before, options=options)
    for factor, status in ((2, 0), (3, 1)):
        heddle.write("deep/factor.txt", f"#define FACTOR {factor}\n")
        heddle("check", spec, "--backend", "emu", status=status)


def test_an_axis_named_path_is_no_files_path(heddle):
    heddle.write("c.cu", '#define FACTOR path\n#include "scale.h"\n')
    spec = """return { source = "c.cu", entry = "scale", launch = { grid = 1, block = 8 },
      cases = { axis("n", { 8 }) }, axes = { axis("path", { 2, 3 }) }, args = { output("y", "f32"), input("x", "f32") },
      expect = { y = function(i, at, v) return v.path * at.x[i] end } }"""
    assert [variant["status"] for variant in run(heddle, heddle.write("c.lua", spec))["variants"]] == ["ok"] * 2


def test_results_of_another_release_are_measured_again(heddle):
    for change in ("json_remove(record, '$.provenance.fingerprint')", "json_set(record, '$.provenance.heddle', '0.0')"):
        run(heddle, "plain.lua")
        with closing(sqlite3.connect(heddle.folder / "out/results.db")) as database, database:
            database.execute(f"UPDATE runs SET record = {change}")
        assert run(heddle, "plain.lua", "--resume")["summary"]["reused"] == 0


def start_long_run(heddle, **changes):
    text = FILES["plain.lua"].replace('"PART", { "a", "b" })', '"PART", { "a" }), axis("COPY", range(1, 9999))')
    for old, new in changes.items():
        text = text.replace(old, new)
    process = heddle.start("run", heddle.write("long.lua", text), "--backend", "emu", "--search", "exhaustive")
    wait_until(lambda: heddle("report", "--json", "-", status=None).stdout.count('"id"'))
    return process


@pytest.mark.parametrize(
    ("name", "contents"), [("a.bin", FILES["b.bin"]), ("include/deep.h", "#define FACTOR 3\n")], ids=["data", "header"]
)
def test_a_file_that_is_read_late_may_not_change_under_a_run(heddle, name, contents):
    heddle.env["HEDDLE_CACHE"] = str(heddle.folder / "cache") if name.endswith(".h") else heddle.env["HEDDLE_CACHE"]
    with start_long_run(heddle, **{"macros = false": f"macros = {str(name.endswith('.h')).lower()}"}) as process:
        heddle.write(name, contents)
        try:
            _, err = process.communicate(timeout=120)
        finally:
            process.kill()
    assert process.returncode == 2 and f"{name} changed during the run" in err
    heddle.write(name, FILES[name])
    stored = heddle.variants("report")
    assert {variant["status"] for variant in stored} == {"ok"}
    # Had a binary of the edited header been cached, it would be among the next few.
    run(heddle, "long.lua", "--set", f"COPY=1..{min(len(stored), 20) + 4}")


def test_a_killed_run_keeps_the_fingerprint_of_what_it_read(heddle):
    with start_long_run(heddle) as process:
        heddle.write("long.lua", (heddle.folder / "long.lua").read_text() + " -- edited under the run")
        process.kill()
    [killed] = json.loads(heddle("report", "--json", "-").stdout)["runs"]
    fingerprint = killed["provenance"]["fingerprint"]
    assert fingerprint["header tuned.h"] is None and fingerprint["header include/deep.h"] and fingerprint["data a.bin"]
    assert run(heddle, "long.lua", "--set", "COPY=1", "--resume")["summary"]["reused"] == 0
