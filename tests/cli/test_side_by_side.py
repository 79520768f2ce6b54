"""Two variants side by side: `explain --id A --id B`, and the same from stored results."""

import json
import re
import shlex

import pytest

import synthetic as made

SPEC = """return {
  about = "Copy", template = "map", cases = { axis("n", { 64 * Mi }) }, small = { n = { 1, 4099 } },
  axes = {
    axis("layout", { "coalesced", "linear" }), axis("width", { 1, 4 }), axis("items", { 4 }), axis("block", { 128 }),
    axis("staging", { "local" }),
  },
  args = { output("to", "f32"), input("from", "f32") }, body = "to = from * 3;",
}"""
COUNTED = {"limiter": "l1", "limiter_reason": "L1 runs at 90% of its peak", "limiter_advice": "use wider accesses"}
COUNTED["counters"] = {"l1_busy_pct": 90, "dram_read_bytes": 2**28, "own__metric.sum": 12345}


@pytest.fixture
def pair(heddle):
    """A wide and coalesced variant, and a narrow and linear one."""
    heddle.write("tripled.lua", SPEC)
    variants = {(v["axes"]["layout"], v["axes"]["width"]): v for v in heddle.variants("gen", "tripled.lua")}
    return variants["coalesced", 4], variants["linear", 1]


def ids(*variants):
    return [word for variant in variants for word in ("--id", variant["id"][:8])]


def cells(text, label):
    (line,) = re.findall(rf"^    {label}  +(.*)$", text, re.M)
    return re.split("  +", line)


def timed_run(heddle, pair, **provenance):
    """The kernels are real and the times are planted."""
    (checked,) = heddle.json("check", "tripled.lua", "--backend=emu", "--set=n=1", "--budget=1")["runs"]
    variants = [made.variant(v["axes"], us, v["case"], id=v["id"]) for v, us in zip(pair, (700, 1400))]
    variants[1] |= COUNTED
    known = {name: checked["provenance"][name] for name in ("spec_hash", "spec_path")}
    return made.run(variants, "tripled", **known, **provenance)


def test_axes_resources_instructions_and_traces_need_no_run(heddle, pair):
    text = heddle("explain", "tripled.lua", *ids(*pair), "--json", "two.json").stdout
    assert (cells(text, "layout"), cells(text, "width")) == (["coalesced", "linear"], ["4", "1"])
    assert "with n=64Mi items=4 block=128" in text and "Measured" not in text
    assert cells(text, "loads used") == ["100.0%", "25.0%", "0.25x"]
    (run,) = json.loads((heddle.folder / "two.json").read_text())["runs"]
    assert [v["id"] for v in run["variants"]] == [v["id"] for v in pair] and "findings" not in run
    assert cells(text, "registers")[:2] == [str(v["registers"]) for v in run["variants"]]
    wide = [
        sum(n for op, n in v["instructions"]["accesses"].items() if re.match(r"ld.*(\.v4|128)", op, re.I))
        for v in run["variants"]
    ]
    assert wide[0] >= 4 and wide[1] == 0
    for variant, elements in zip(run["variants"], (16, 4)):
        mix = variant["instructions"]
        assert mix["total"] == sum(mix["classes"].values()) and mix["classes"]["float"] >= elements


def test_amd_code_has_a_mix_too(heddle, pair):
    done = heddle("explain", "tripled.lua", *ids(*pair), "--arch", "gfx90a")
    if "no instruction mix" in done.stderr:
        pytest.skip("no hiprtc")
    assert "tripled for gfx90a" in done.stdout and int(cells(done.stdout, "global_load_dwordx4")[0]) >= 4


def test_stored_times_and_counters_join_in_until_the_spec_changes(heddle, pair):
    made.store(heddle.folder / "elsewhere", timed_run(heddle, pair))
    command = ["explain", "tripled.lua", "--out", "elsewhere", *ids(*pair)]
    text = heddle(*command).stdout
    assert cells(text, "time") == ["700.0 us", "1.400 ms", "2.00x"]
    assert (cells(text, "DRAM read"), cells(text, "own__metric.sum")) == (["-", "256 MiB"], ["-", "12,345"])
    assert "takes 2.00x as long as" in text and "it uses 25.0% of the bytes" in text
    assert "the limiter is l1: L1 runs at 90% of its peak; use wider accesses." in text

    heddle.write("tripled.lua", SPEC.replace("* 3", "* 5"))
    done = heddle(*command)
    assert "has changed since" in done.stderr and "Measured" not in done.stdout and "loads used" in done.stdout


@pytest.mark.parametrize("newer", ["hot", "cold"])
def test_of_two_kinds_of_run_the_newer_is_shown_and_any_gives_counters(heddle, pair, newer):
    cold = timed_run(heddle, pair, started=f"2026-01-0{2 + (newer == 'cold')}T00:00:00Z")
    hot = timed_run(heddle, pair, started=f"2026-01-0{2 + (newer == 'hot')}T00:00:00Z", settings={"cache": "hot"})
    hot["variants"] = [made.variant(v["axes"], us, v["case"], id=v["id"]) for v, us in zip(pair, (70, 140))]
    untimed = timed_run(heddle, pair, device="No clock", started="2026-02-01T00:00:00Z")
    untimed["variants"] = [variant | {"status": "ok"} for variant in pair]
    made.store(heddle.folder / "out", cold, hot, untimed)
    for command in ["explain", "tripled.lua"], ["report", "tripled"]:
        text = heddle(*command, *ids(*pair)).stdout
        assert cells(text, "time")[0] == {"hot": "70.00 us", "cold": "700.0 us"}[newer]
        assert ("hot cache: two variants" in text) == (newer == "hot")
    assert "L1 runs at 90%" in heddle("explain", "tripled.lua", *ids(pair[1])).stdout


def test_a_run_of_an_edit_that_was_undone_hides_no_times(heddle, pair):
    edited = timed_run(heddle, pair, device="Other", started="2026-02-01T00:00:00Z")
    edited["provenance"]["spec_hash"] = "b" * 32
    made.store(heddle.folder / "out", timed_run(heddle, pair), edited)
    assert cells(heddle("explain", "tripled.lua", *ids(*pair)).stdout, "time")[0] == "700.0 us"


def test_a_variant_that_the_gpu_found_wrong_is_said_to_be(heddle, pair):
    run = timed_run(heddle, pair)
    run["variants"][1] = pair[1] | {"status": "wrong", "reason": "to[7] is 0"}
    made.store(heddle.folder / "out", run)
    assert "is wrong: to[7] is 0" in heddle("explain", "tripled.lua", *ids(*pair), status=1).stdout


def test_a_report_sets_two_results_of_a_file_side_by_side(heddle, pair):
    heddle.write("in.json", made.document(timed_run(heddle, pair)))
    text = heddle("report", "in.json", *ids(*reversed(pair))).stdout
    assert cells(text, "GB/s") == ["1,534", "3,068", "2.00x"] and cells(text, "limiter") == ["l1 90%"]


def test_the_suggested_command_finds_its_variants_in_a_space_too_large_to_walk(heddle, pair):
    run = timed_run(heddle, pair, set=["block=32..1024", "items=1..64", "offset=0..999"]) | {"valid": 2.5e8}
    run["variants"][1] = heddle.variants("gen", "tripled.lua", "--set=layout=linear", "--set=width=4")[0]
    run["variants"][1] |= {"status": "ok", "time_us": 1400}
    heddle.write("in.json", made.document(run))
    (command,) = re.findall(r"Side by side: heddle (.*)", heddle("report", "in.json").stdout)
    assert cells(heddle(*shlex.split(command)).stdout, "layout") == ["coalesced", "linear"]


def test_the_suggested_command_finds_what_a_template_suggested_for_another_device(heddle):
    spec = """return { template = "rows", cases = { axis("rows", { 65536 }), axis("length", { 128 }) }, axes = "auto",
      args = function(v) return { inout("x", "bf16", { shape = { v.rows, v.length } }) } end,
      body = { across("top", "max", "x"), "x -= top;" } }"""
    heddle.write("less.lua", spec)
    (run,) = heddle.json("check", "less.lua", "--backend=emu", "--set=rows=1", "--budget=1")["runs"]
    usual = {v["id"] for v in heddle.variants("gen", "less.lua")}
    own = [v for v in heddle.variants("gen", "less.lua", "--arch=sm_75") if v["id"] not in usual]
    variants = [made.variant(v["axes"], us, v["case"], id=v["id"]) for v, us in zip(own, (700, 1400))]
    elsewhere = made.run(variants, "less", **run["provenance"] | {"set": []}) | {"arch": "sm_75"}
    heddle.write("in.json", made.document(elsewhere))
    (command,) = re.findall(r"Side by side: heddle (.*)", heddle("report", "in.json").stdout)
    (shown,) = heddle.json(*shlex.split(command))["runs"]
    assert shown["arch"] == "sm_75" and [v["id"] for v in shown["variants"]] == [v["id"] for v in variants]


def test_two_cases_are_each_held_against_their_own_level(heddle):
    far = made.variant({}, 1000, {"n": 2}, bytes=1676 * 10**6)
    near = made.variant({}, 1000, {"n": 1}, bytes=8448 * 10**6, served_by="shared")
    short = made.variant({}, 4, {"n": 3}, bytes=10**7)
    heddle.write("in.json", made.document(made.run([far, near, short]) | {"device": made.DEVICE | {"clock_mhz": 2000}}))
    text = heddle("report", "in.json", *ids(far, near)).stdout
    assert (cells(text, "of peak"), cells(text, "of shared")) == (["50.0%", "-"], ["-", "25.0%"])
    assert cells(heddle("report", "in.json", *ids(far, short)).stdout, "of peak") == ["50.0%", "-"]


def test_what_cannot_be_traced_is_still_compared(heddle):
    heddle.write("big.lua", SPEC.replace("small = { n = { 1, 4099 } },", ""))
    done = heddle("explain", "big.lua", *ids(*heddle.variants("gen", "big.lua")[:2]))
    assert "give the spec `small` sizes" in done.stderr and "global load" in done.stdout


def test_ids_that_make_no_pair_are_refused(heddle, pair):
    a, b = pair
    for words, cause in [
        (ids(a, a), "both ids"),
        (ids(a, b, a), "3 times"),
        (["--id", "ffffffff", *ids(a)], "ffffffff"),
        (["copy", *ids(a, b)], "one spec"),
        ([*ids(a, b), "--arch", "sm_1"], "sm_1"),
        ([*ids(a, b), "--arch", "sm_99"], "sm_99"),
        ([*ids(a), "--arch", "sm_80"], "two ids"),
    ]:
        assert cause in heddle("explain", "tripled.lua", *words, status=2).stderr
    assert "only the last counts" in heddle("gen", "tripled.lua", *ids(a, b)).stderr


def test_it_says_which_variant_it_is_tracing(heddle):
    done = heddle("explain", "scan", "--id", "5fb789db", "--id", "35f44d43", "--messages", "json")
    told = [line for line in done.stderr.splitlines() if "Tracing" in line]
    assert [id in line for id, line in zip(["5fb789db", "35f44d43"], told, strict=True)] == [True, True]
