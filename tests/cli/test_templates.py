"""The shipped templates give right answers over their whole spaces, and their checks catch a kernel that does not."""

from collections import Counter
from pathlib import Path

import pytest

from conftest import ROOT

HERE = Path(__file__).parent / "templates"
SHIPPED = ["copy", "fill", "triad", "scale", "sum", "dot", "scan", "stride", "offset", "select", "transpose"]
ONE_SUM = ["width=4", "items=4", "block=256", "load=default", "within=shuffle", "finish=atomic"]


def sets(*texts):
    return [word for text in texts for word in ("--set", text)]


def statuses(variants):
    return Counter(variant["status"] for variant in variants)


def assert_all_right(variants, least_ok):
    assert [v for v in variants if v["status"] not in ("ok", "skipped")] == []
    assert all(v["reason"] for v in variants if v["status"] == "skipped")
    assert statuses(variants)["ok"] >= least_ok


def alter(heddle, name, old, new):
    """Lay a changed copy of a shipped file over it. Gives the option that makes Heddle find the copy."""
    text = (ROOT / "templates" / name).read_text()
    assert text.count(old) == 1
    heddle.write(f"altered/templates/{name}", text.replace(old, new))
    return ["--path", "altered"]


def sum_spec(heddle, fill="nil", body="value = x;", kind="f32"):
    return heddle.write(
        "total.lua",
        f"""return {{ template = "reduce", cases = {{ axis("n", {{ 1 }}) }}, body = "{body}",
          args = {{ output("total", "{kind}"), input("x", "{kind}", {{ fill = {fill} }}) }} }}""",
    )


@pytest.mark.slow
@pytest.mark.parametrize("warp", [32, 64])
@pytest.mark.parametrize("template", ["map", "reduce", "select", "transpose"])
def test_random_variants_on_the_emulator(heddle, template, warp):
    draw = ["--search", "random", "--budget", 12, "--seed", warp]
    assert_all_right(
        heddle.variants("check", HERE / f"any_{template}.lua", "--backend", "emu", "--warp", warp, *draw), 5
    )


@pytest.mark.gpu
@pytest.mark.parametrize("template", ["map", "reduce", "select", "transpose"])
def test_random_variants_on_the_gpu(heddle, gpu, template):
    draw = ["--backend", gpu["backend"], "--search", "random", "--budget", 80]
    assert_all_right(heddle.variants("check", HERE / f"any_{template}.lua", *draw), 30)


@pytest.mark.gpu
def test_wide_select_keeps_every_column(heddle, gpu):
    # Many `keep` bits in predicates at once, which ptxas 13.0 has got wrong.
    chosen = """n=1024 stride=1 offset=0 traversal=direct staging=local layout=linear width=8 items=2,3,5 block=128
        waves=0,1 load=l2 store=default filter=f16 column=f16 counter=i64 least=20 order=unordered,ordered
        compaction=shared,direct claim=ticket window=3 pause=100 spread=8 prefetch=0"""
    options = ["--backend", gpu["backend"], *sets(*chosen.split())]
    assert_all_right(heddle.variants("check", HERE / "any_select.lua", *options), 24)


@pytest.mark.slow
@pytest.mark.parametrize("spec", SHIPPED)
def test_shipped_spec_on_the_emulator(heddle, spec):
    # The emulator compiles slowly, so it gets a few variants of each case.
    few = {"offset": sets("offset=0,3,32"), "stride": sets("stride=1,64")}.get(spec, [])
    variants = heddle.variants("check", spec, "--backend", "emu", "--search", "random", "--budget", 2, *few)
    assert statuses(variants).keys() == {"ok"}


@pytest.mark.gpu
def test_shipped_specs_on_the_gpu(heddle, gpu):
    runs = heddle.json("check", *SHIPPED, "--backend", gpu["backend"])["runs"]
    assert {run["spec"]: set(statuses(run["variants"])) for run in runs} == {spec: {"ok"} for spec in SHIPPED}


def test_scan_is_eight_variants_that_count_nine_tenths(heddle, backend):
    variants = heddle.variants("check", "scan", "--backend", backend, *sets("n=20011"))
    assert len({(v["axes"]["traversal"], v["axes"]["staging"], v["axes"]["layout"]) for v in variants}) == 8
    assert statuses(variants) == {"ok": 8}
    for metrics in (variant["metrics"] for variant in variants):
        assert metrics["share"] == pytest.approx(metrics["count"] / 20011, rel=1e-4)
        assert metrics["share"] == pytest.approx(0.9, abs=0.01)


@pytest.mark.gpu
@pytest.mark.parametrize("template", ["map", "reduce", "select"])
def test_past_32_bits(heddle, gpu, template):
    if gpu["memory_bytes"] < 30 << 30:
        pytest.skip("needs 30 GiB")
    outputs, body = {
        "map": ('output("y", "u8")', "y = x + (i >> 31);"),
        "reduce": ('output("y", "u64")', "value = x + i;"),
        "select": ('output("y", "u8", { count = "m" }), output("m", "u64")', "keep = i % 4099; value = x + (i >> 31);"),
    }[template]
    spec = f"""return {{ template = "{template}",
      cases = {{ axis("n", {{ 4 * Gi + 3000005 }}), axis("offset", {{ 3 }}) }},
      axes = {{ axis("width", {{ 1, 16 }}), axis("items", {{ 4 }}), axis("waves", {{ 0, 2 }}) }},
      args = {{ {outputs}, input("x", "u8") }}, body = "{body}" }}"""
    assert statuses(heddle.variants("check", heddle.write("long.lua", spec), "--backend", gpu["backend"])) == {"ok": 4}


def test_wide_indices_at_a_small_size(heddle):
    spec = heddle.write(
        "long.lua",
        """return { template = "select", cases = { axis("n", { 5 * Gi }) }, small = { n = { 4099 } },
          args = { output("y", "u8", { count = "m" }), output("m", "u64"), input("x", "u8") },
          body = "keep = x > 9; value = x;" }""",
    )
    (variant,) = heddle.variants("check", spec, "--backend", "emu")
    assert variant["status"] == "ok"
    assert "typedef hd_u64 hd_index;" in heddle("gen", spec, "--arch", "sm_90", "--emit", "source").stdout


@pytest.mark.parametrize("block", [7, 64])
def test_look_back_over_many_unfinished_tiles(heddle, backend, block):
    # Few tiles say that they are finished, so the others must add up several windows of counts.
    post = "hd_post_status(hd_status + (hd_tile.number + 1) * HD_SPREAD, hd_base"
    path = alter(heddle, "select/select.cu.in", post, "if (hd_tile.number % 150 == 149) " + post)
    one = sets("n=12000", "order=ordered", "selectivity=50", "traversal=tiled", "staging=local", "layout=warp")
    shape = sets("width=1", "items=1", f"block={block}", "window=1,3")
    assert statuses(heddle.variants("check", "select", "--backend", backend, *path, *one, *shape)) == {"ok": 2}


@pytest.mark.parametrize("fill", ["nil", "uniform(1000, 1001)", "0", "iota(0, 1)"])
@pytest.mark.slow
def test_sum_that_drops_a_block_is_wrong(heddle, backend, fill):
    n = 200003 if backend == "emu" else 2**28 + 3
    command = ["check", sum_spec(heddle, fill), "--backend", backend, *sets(f"n={n}", "items=4", "block=64")]
    assert statuses(heddle.variants(*command)) == {"ok": 1}
    combined = "hd_so_far = hd_block_total<HD_BLOCK>(hd_so_far);"
    path = alter(heddle, "reduce/reduce.cu.in", combined, combined + " if (blockIdx.x == 77) return;")
    assert statuses(heddle.variants(*command, *path, status=1)) == {"wrong": 1}


@pytest.mark.parametrize(
    ("kind", "fill", "body"),
    [
        ("f32", "0.1", "value = x;"),
        ("f32", "uniform(1, 2)", "value = logf(x) + 1 / x;"),
        ("f32", "nil", "value = 0.1f * x;"),
        ("f32", "nil", "value = i % 2 ? x * x : -x * x;"),
        ("f16", "uniform(0, 1)", "value = x;"),
        ("f64", "uniform(0, 1e9)", "value = x * x;"),
    ],
)
@pytest.mark.slow
def test_inexact_sum_is_right_in_any_order(heddle, backend, kind, fill, body):
    sizes = "n=2,30011" if backend == "emu" else "n=2,30011,2^25+1"
    shapes = sets(sizes, "block=32", "waves=0,1")
    assert statuses(
        heddle.variants("check", sum_spec(heddle, fill, body, kind), "--backend", backend, *shapes)
    ).keys() == {"ok"}


@pytest.mark.parametrize(
    ("spec", "shape"), [("copy", ["staging=global", "width=4", "items=1", "block=128"]), ("sum", ONE_SUM)]
)
def test_dropped_tail_is_wrong(heddle, backend, spec, shape):
    path = alter(heddle, "tile/span.in", "hd_covered(n) + k;", "hd_covered(n) + (k < 2 ? k : 0);")
    variants = heddle.variants("check", spec, "--backend", backend, *path, *sets("n=4096,4099", *shape), status=1)
    assert {v["case"]["n"]: v["status"] for v in variants} == {4096: "ok", 4099: "wrong"}


def test_select_out_of_order_is_wrong_only_if_ordered(heddle, backend):
    path = alter(heddle, "collectives/scan.h.in", "warp < own", "warp > own")
    one = sets("n=5003", "selectivity=90", "traversal=tiled", "staging=local", "layout=warp", "width=1", "block=128")
    variants = heddle.variants("check", "select", "--backend", backend, *path, *one, status=1)
    assert {v["case"]["order"]: v["status"] for v in variants} == {"unordered": "ok", "ordered": "wrong"}
