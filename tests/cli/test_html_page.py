"""The HTML report, driven in headless Chromium. Screenshots are left in each test's folder."""

import html
import json
import re
import shlex
import shutil
import subprocess

import pytest

import synthetic as made

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="no Chromium")]

HOSTILE = "</script><img src=x onerror=\"document.title='ran'\"><!-- {{data}} & é"
WATCH = '<script>const errors = []; addEventListener("error", (event) => errors.push(event.message));</script>'
DRIVE = """<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((node) => node.textContent);
const rows = () => all("#variants tbody tr").map((row) => Object.fromEntries(
  texts("#variants th").map((name, k) => [name, row.cells[k].textContent])));
const press = (selector, text) => all(selector).find((node) => node.textContent === text).click();
function set(selector, value) {
  const [control] = all(selector);
  control.value = value;
  for (const kind of ["input", "change"]) control.dispatchEvent(new Event(kind));
}
const seen = { errors };
try { STEPS } catch (error) { errors.push(String(error)); }
const output = Object.assign(document.createElement("output"), { hidden: true, textContent: JSON.stringify(seen) });
document.body.append(output);
</script>"""


def browse(heddle, steps, *options, dark=False):
    """Make the page, run `steps` in it with no way to any host, and give what they put in `seen`."""
    heddle("report", *options, "--html", "page.html")
    page = (heddle.folder / "page.html").read_text()
    driven = heddle.write("driven.html", page.replace("<body>", "<body>" + WATCH, 1) + DRIVE.replace("STEPS", steps))
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--dump-dom"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={heddle.folder}/profile"]
    flags += [f"--blink-settings=preferredColorScheme={int(not dark)}", "--window-size=1300,2400"]
    flags += [f"--screenshot={heddle.folder}/page.png"]
    done = subprocess.run([CHROMIUM, *flags, driven.as_uri()], capture_output=True, text=True, timeout=120, check=True)
    seen = json.loads(html.unescape(re.findall(r'<output hidden="">(.*?)</output>', done.stdout, re.S)[-1]))
    assert seen.pop("errors") == []
    return seen


def test_ten_thousand_variants(heddle):
    axes = {"block": range(1, 101), "items": range(1, 51), "layout": ["linear", "coalesced"]}
    variants = made.grid(axes, lambda v: (700 + v["block"]) * (v["items"] if v["layout"] == "linear" else 1), noise=0)
    heddle.write("in.json", made.document(made.run(variants)))
    steps = """
        seen.first = all("main section")[0].id;
        seen.findings = texts("#findings li").join(" ");
        seen.shown = texts("#shown")[0];
        press("#variants button", "Next");
        seen.second = rows()[0]["#"];
        press("#variants th button", "time µs");
        press("#variants th button", "time µs");
        seen.slowest = rows()[0];
        set("#variants input", "layout=linear items<3 block=7,9 n>=64Mi");
        seen.filtered = rows().map((row) => row["time µs"]);
        all("#variants tbody tr")[0].click();
        seen.chosen = texts("#variant dd");
        set("#heat select[name=rows]", "layout");
        set("#heat select[name=columns]", "items");
        seen.heat = all("#heat tbody tr").map((row) => [...row.cells].slice(0, 3).map((cell) => cell.textContent));
    """
    seen = browse(heddle, steps, "in.json")
    assert (seen["first"], seen["shown"], seen["second"]) == ("findings", "1 to 20 of 10,000", "21")
    assert "layout=linear" in seen["findings"]
    assert [seen["slowest"][name] for name in ("block", "items", "time µs")] == ["100", "50", "40,000"]
    assert seen["filtered"] == ["1,418", "1,414", "709.0", "707.0"]
    assert "block=9 items=2 layout=linear" in seen["chosen"]
    assert seen["heat"] == [["coalesced", "3,063", "3,063"], ["linear", "3,063", "1,532"]]


@pytest.mark.parametrize("dark", [False, True])
def test_charts_in_each_theme(heddle, dark):
    strides = [made.variant({}, 2**31 / 3352e3 * 2 * stride, {"stride": stride}) for stride in (1, 2, 4, 8)]
    cycles = {2**12: 40, 2**16: 40, 2**20: 280, 2**28: 690}
    chase = [made.variant({}, 9, {"footprint": size}, bytes=0, metrics={"cycles": c}) for size, c in cycles.items()]
    levels = [{"name": "L1", "bytes": 2**16, "cycles": 40}, {"name": "DRAM", "cycles": 690}]
    heddle.write("in.json", made.document(made.run(strides, "stride"), made.run(chase, "latency") | {"levels": levels}))
    steps = """
        const number = (node, name) => Number(node.getAttribute(name));
        const base = number(all("#charts .grid")[0], "y1"), peak = number(all("#charts .mark")[0], "y1");
        seen.shares = all("#charts circle").map((dot) => (base - number(dot, "cy")) / (base - peak));
        seen.peak = texts(".mark-label");
        set("header select", "latency on Test GPU");
        seen.levels = texts(".mark-label");
        const bright = () => Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)) > 128;
        seen.bright = [bright()];
        all("#theme")[0].click();
        seen.bright.push(bright());
        all("#theme")[0].click();
    """
    seen = browse(heddle, steps, "in.json", dark=dark)
    assert seen["shares"] == pytest.approx([1 / 2, 1 / 4, 1 / 8, 1 / 16])
    assert (seen["peak"], seen["levels"]) == (["peak 3,352 GB/s"], ["L1, 64 KiB: 40", "DRAM: 690"])
    assert seen["bright"] == [not dark, dark]


def test_users_text_stays_text_and_the_page_stands_alone(heddle):
    heddle.write("out/k.cu", f"a\n{HOSTILE}\na")
    heddle.write("private.cu", "not for the page")
    variants = [
        made.variant({HOSTILE: "x", "b": 1}, 700, source="../private.cu"),
        made.variant({HOSTILE: HOSTILE, "b": 2}, 900, source="k.cu", status="unchecked"),
        made.variant({HOSTILE: "y", "b": 1}, None, status="wrong", reason=HOSTILE),
    ]
    made.store(heddle.folder / "out", made.run(variants, HOSTILE, HOSTILE, command=[HOSTILE]) | {"about": HOSTILE})
    steps = """
        seen.title = document.title;
        seen.foreign = all("img, [src], link, a:not([href^='#'])").length;
        seen.foreign += performance.getEntriesByType("resource").length;
        seen.source = texts("#source")[0];
        seen.statuses = rows().map((row) => row.status);
        seen.parts = ["h1", "#variants", "#failures", "#provenance"].map((part) => texts(part)[0]);
    """
    seen = browse(heddle, steps, "--id", variants[1]["id"][:6])
    assert (seen["foreign"], seen["source"]) == (0, f"a\n{HOSTILE}\na")
    assert all(HOSTILE in text for text in [seen["title"], *seen["parts"]])
    assert seen["statuses"] == ["ok", "unchecked", "wrong"]
    assert "not for the page" not in (heddle.folder / "page.html").read_text()


def test_runs_without_times_or_variants(heddle):
    built = {"spec": "copy", "arch": "gfx942", "variants": [made.variant({"k": 1}, None, status="built")]}
    heddle.write("in.json", made.document(built, made.run([])))
    steps = 'seen.rows = rows(); set("header select", "copy on Test GPU"); seen.shown = texts("#shown");'
    seen = browse(heddle, steps, "in.json")
    assert (seen["rows"][0]["status"], seen["shown"]) == ("built", ["No variant matches"])


def test_the_access_picture(heddle):
    strided = {"kind": "load", "buffer": "x", "bytes": 4, "sectors": 8, "efficiency": 0.5}
    strided["offsets"] = [8 * lane for lane in range(31)] + [None]
    banked = {"kind": "shared_store", "bytes": 4, "conflicts": 1, "offsets": [8 * lane for lane in range(32)]}
    picture = {"warp": 32, "requests": [strided, banked]}
    heddle.write("in.json", made.document(made.run([made.variant({}, 700, access_picture=picture)])))
    steps = """
        const lanes = (boxes) => all(boxes).map((box) => [...box.querySelectorAll("i")].map((i) => i.textContent));
        [seen.sectors, seen.banks] = [lanes(".sector"), lanes(".banks > div")];
    """
    seen = browse(heddle, steps, "in.json")
    assert (len(seen["sectors"]), seen["sectors"][0], seen["sectors"][7]) == (8, list("0123"), ["28", "29", "30"])
    assert seen["banks"][:3] == [["0", "16"], [], ["1", "17"]]


def test_a_different_answer_has_a_row_and_no_rank(heddle):
    variants = [made.variant({"k": 1}, 700), made.variant({"k": 2}, 900, flags=["weak-check"])]
    variants.append(made.variant({"k": 3}, 100, flags=["different-answer"]))
    heddle.write("in.json", made.document(made.run(variants)))
    seen = browse(heddle, 'seen.rows = rows(); seen.warnings = texts("#findings .warn");', "in.json")
    shown = [(row["k"], row["#"], row["flags"]) for row in seen["rows"]]
    assert shown == [("1", "1", ""), ("2", "2", "weak-check"), ("3", "", "different-answer")]
    assert len(seen["warnings"]) == 2


def test_the_roofline_has_the_measured_levels_and_the_table_is_as_in_the_terminal(heddle):
    """At 10 operations a byte, the best moves what DRAM was measured to, and so lies on its slope."""
    variants = [made.variant({"k": k}, 2**31 / 3000e3 * k * k, flops=10 * 2**31) for k in (1.0, 1.1, 40)]
    run = made.run(variants, "work")
    run["device"] |= {"clock_mhz": 1980}
    levels = [{"name": "L2", "bytes": 2**25, "gbps": 8000}, {"name": "DRAM", "gbps": 3000}]
    heddle.write("in.json", made.document(run, made.run([], "latency") | {"hierarchy": {"levels": levels}}))
    steps = """
        seen.roofs = texts("#roofline .legend span");
        const at = (node, name) => Number(node.getAttribute(name));
        const [dram, best] = [all("#roofline .roof")[1], all("#roofline circle").at(-1)];
        const along = (at(best, "cx") - at(dram, "x1")) / (at(dram, "x2") - at(dram, "x1"));
        seen.above = at(dram, "y1") + along * (at(dram, "y2") - at(dram, "y1")) - at(best, "cy");
        seen.rows = rows();
    """
    seen = browse(heddle, steps, "in.json")
    assert seen["roofs"][:3] == ["L2 8,000 GB/s", "DRAM 3,000 GB/s", "DRAM's peak 3,352 GB/s"]
    assert "66.91 TFLOP/s" in seen["roofs"][3] and seen["above"] == pytest.approx(0, abs=0.1)
    table = [line.split("|")[1:-1] for line in heddle("report", "in.json", "--markdown", "-").stdout.splitlines()]
    headings, _, *cells = [[cell.strip(" \\").replace(" us", " µs") for cell in line] for line in table if line]
    assert "TFLOP/s" in headings
    assert [[row[name] for name in headings if name != "k"] for row in seen["rows"]] == [
        [cell for name, cell in zip(headings, line) if name != "k"] for line in cells
    ]


def test_charts_plot_the_specs_own_measure_and_shared_memory_has_its_own_peak(heddle):
    fields = {"served_by": "shared", "flags": ["fits-cache", "above-peak"]}
    variants = [
        made.variant({"k": k}, 100 * k, {"n": n}, metrics={"rate": 10.5 * n / k}, **fields)
        for n in (1, 2)
        for k in (1, 2)
    ]
    run = made.run(variants) | {"measures": [{"metric": "rate", "name": "row rate", "unit": "M/s", "better": "higher"}]}
    run["device"] |= {"clock_mhz": 1980}
    heddle.write("in.json", made.document(run))
    steps = """
        seen.own = [texts("#charts h2"), texts("#charts circle title")[0], texts("#heat td").sort()];
        seen.own.push(texts(".mark-label"));
        seen.row = rows()[0];
        set("header select[name=plot]", "GB/s");
        seen.marks = texts(".mark-label");
    """
    seen = browse(heddle, steps, "in.json")
    assert seen["own"] == [["Row rate"], "rate M/s 10.50: n=1 k=1", ["10.50", "10.50", "21.00", "5.250"], []]
    assert (seen["row"]["of shared"], "flags" in seen["row"], "of peak" in seen["row"]) == ("64.2%", False, False)
    assert seen["marks"] == ["shared memory's peak 33,454 GB/s"]


def test_side_by_side_and_the_commands_that_the_page_suggests(heddle):
    """The kernels are real and the times are planted. The spec is the user's own, in a folder of its own."""
    spec = """return { template = "map", cases = { axis("n", { 999 }) }, axes = { axis("items", { 1 }) },
      args = { inout("x", "f32") }, body = "x += 1;" }"""
    heddle.write("my specs/bump.lua", spec)
    (run,) = heddle.json("check", "my specs/bump.lua", "--backend=emu", "--set=items=1,2,4", "--out=checked")["runs"]
    for variant in run["variants"]:
        variant |= {"time_us": 700 * variant["axes"]["items"], "counters": {"l2_bytes": 2**20}}
    heddle.write("in.json", made.document(run | {"arch": "sm_90"}))
    steps = """
        const cells = () => Object.fromEntries(all("#pair tbody tr").map((row) =>
          [row.cells[0].textContent, [...row.cells].slice(1).map((cell) => cell.textContent)]));
        seen.first = cells();
        all("#variants tbody tr")[1].click();
        press("#pair button", "Swap");
        seen.then = cells();
        seen.commands = texts("#variant code, #pair code");
    """
    seen = browse(heddle, steps, "in.json")
    assert (seen["first"]["items"][:2], seen["first"]["time"]) == (["1", "4"], ["700.0 µs", "2.800 ms", "4.00x"])
    assert (seen["then"]["items"][:2], seen["then"]["L2 traffic"]) == (["2", "1"], ["1 MiB", "1 MiB", ""])
    said = [heddle(*shlex.split(command)[1:]).stdout for command in seen["commands"]]
    assert ["Load from x" in said[0], "__global__" in said[1], "side by side" in said[2]] == [True] * 3
    assert seen["commands"][2].endswith("--arch sm_90")


def test_suggested_commands_find_values_that_are_hard_to_spell(heddle):
    spec = """return { template = "map", axes = "auto", body = "x += 1;",
      cases = { axis("n", { 999 }), axis("a", { "f(x, y)" }), axis("b", { "" }), axis("c", { "64Mi" }),
        axis("d", { 0x1E3779B97F4A7C15 }) },
      args = function(v) return v.a and v.b and v.c and v.d and { inout("x", "f32") } end }"""
    heddle.write("odd.lua", spec)
    (run,) = heddle.json("check", "odd.lua", "--backend=emu", "--budget=1", "--out=checked")["runs"]
    sets = [f"--set={name}={value}" for name, value in (run["variants"][0]["axes"] | {"block": "64,96"}).items()]
    run["variants"] = heddle.variants("check", "odd.lua", "--backend=emu", *sets, "--out=checked")
    for k, variant in enumerate(run["variants"], 1):
        variant["time_us"] = 700 * k
    heddle.write("in.json", made.document(run | {"arch": "sm_90"}))
    commands = browse(heddle, 'seen.commands = texts("#pair code");', "in.json")["commands"]
    commands += re.findall(r"Side by side: (.*)", heddle("report", "in.json").stdout)
    assert len(commands) == 2
    for command in commands:
        assert "side by side" in heddle(*shlex.split(command)[1:]).stdout


def test_kernel_times_give_the_tables_figures(heddle):
    recorded = {"kernel_us": 1.1, "kernel_interval_us": [1.09, 1.11], "flags": ["noisy"]}
    variants = [made.variant({"a": 1}, 3.776, bytes=8192, **recorded), made.variant({"a": 2}, 51, bytes=8192)]
    heddle.write("in.json", made.document(made.run([*variants, made.variant({"a": 3}, None, status="wrong")])))
    seen = browse(heddle, 'seen.rows = rows(); seen.verdict = texts("#pair p")[0];', "in.json")
    best, slow, _ = seen["rows"]
    assert (best["GB/s"], slow["vs best"]) == ("2.169", "43.9x") and "43.9x" in seen["verdict"]
    assert "noisy" not in best.values()


def test_two_losers_that_tie_are_not_ordered_and_a_narrow_roofline_has_a_scale(heddle):
    variants = [made.variant({"k": k}, time_us, spread=0.02) for k, time_us in enumerate([700, 900, 920])]
    heddle.write("in.json", made.document(made.run(variants)))
    steps = 'seen.verdict = texts("#pair p")[0]; seen.ticks = texts("#roofline text[text-anchor=end]");'
    seen = browse(heddle, steps, "in.json", "--id", variants[1]["id"], "--id", variants[2]["id"])
    assert seen == {"verdict": "Their times cannot be told apart.", "ticks": ["2,000", "3,000", "4,000"]}


def test_a_chart_has_room_for_a_measure_below_zero(heddle):
    variants = [made.variant({}, 100, {"n": n}, metrics={"gain": gain}) for n, gain in [(1, -8), (2, 0), (3, 4)]]
    run = made.run(variants) | {"measures": [{"metric": "gain", "name": "gain", "unit": "dB", "better": "higher"}]}
    heddle.write("in.json", made.document(run))
    steps = """seen.heights = all("#charts circle").map((dot) => Number(dot.getAttribute("cy")));
        seen.bottom = all("#charts svg")[0].viewBox.baseVal.height;"""
    seen = browse(heddle, steps, "in.json")
    low, zero, high = seen["heights"]
    assert 0 < high < zero < low < seen["bottom"]
    assert low - zero == pytest.approx(2 * (zero - high))


def test_exact_halves_are_rounded_as_in_the_terminal(heddle):
    shares, values = [0.3125, 0.0625, 0.1875, 0.0015], [100.25, 100.75, 10.125, 0.03125, 100.15, 100.35]
    metrics = {f"s{k}_share": share for k, share in enumerate(shares)} | {f"m{k}": v for k, v in enumerate(values)}
    variant = made.variant({"a": 1}, 700, metrics=metrics)
    heddle.write("in.json", made.document(made.run([variant])))
    expected = ["31.2%", "6.2%", "18.8%", "0.1%", "100.2", "100.8", "10.12", "0.0312", "100.2", "100.3"]
    assert ", ".join(map(" ".join, zip(metrics, expected))) in heddle("report", "in.json").stdout
    assert " ".join(expected) in " ".join(browse(heddle, 'seen.chosen = texts("#variant dd");', "in.json")["chosen"])
