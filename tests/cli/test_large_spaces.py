"""Budgets, shards and lowering in large spaces of Lua specs."""

import itertools
from pathlib import Path

import pytest

from own_kernels import twice

SPARSE = Path(__file__).parent.parent / "bench/spaces/sparse.lua"
SPEC = """
return {
  source = "k.cu", entry = "k", launch = { grid = 1, block = 32 }, args = { output("to", "i32") },
  cases = { axis("n", { 32, 64, 96 }) },
  axes = { axis("A", range(1, 5)), axis("B", { "x", "y", "z" }), axis("C", { true, false }), axis("W", { 32, 64 }) },
  rules = {
    rule("no 5 with z", function(v) return v.A < 5 or v.B ~= "z" end),
    rule("fits a warp", function(v) return v.C or v.W <= device.warp end),
  },
}
"""


def generate(heddle, *options):
    heddle.write("k.cu", 'extern "C" __global__ void k(int *to) {}')
    return heddle.variants("gen", heddle.write("k.lua", SPEC), *options)


def test_shards_split_evenly_and_alike_on_any_device(heddle):
    def ids(arch, *options):
        return {variant["id"] for variant in generate(heddle, "--arch", arch, *options)}

    wide = [ids("gfx90a", "--shard", f"{index}/5") for index in range(5)]
    assert sorted(map(len, wide)) == [33, 33, 34, 34, 34]
    assert set().union(*wide) == ids("gfx90a")
    narrow = ids("sm_90")
    assert len(narrow) == 126
    assert [ids("sm_90", "--shard", f"{index}/5") for index in range(5)] == [part & narrow for part in wide]
    budgeted = ids("gfx90a", "--shard", "2/5", "--budget", 4, "--seed", 9)
    assert len(budgeted) == 12 and budgeted < wide[2]


def test_a_budget_covers_every_pair_first(heddle):
    def pairs(*options):
        variants = generate(heddle, "--set", "n=32", *options)
        return {pair for variant in variants for pair in itertools.combinations(variant["axes"].items(), 2)}

    assert pairs("--budget", 17) == pairs()


@pytest.mark.slow
def test_a_sparse_space_is_estimated_and_sampled(heddle):
    (run,) = heddle.json("space", SPARSE, "--set", "keep=100")["runs"]
    assert run["estimated"] and run["total"] == 10**12 and 0.97e11 < run["valid"] < 1.03e11
    variants = heddle.variants("gen", SPARSE, "--budget", 50, "--search", "random")
    assert len({variant["id"] for variant in variants}) == 50


def test_lowering_on_other_cores_gives_the_same_results_and_records_late_files(heddle):
    heddle.write("late.lua", "return 2\n")
    spec = twice(
        heddle,
        axes='{ axis("MODE", { 0 }), axis("A", range(1, 300)) }',
        macros="false",
        defines='function(v) if v.A % 50 == 7 then skip("odd") end '
        'return { MODE = v.A > 200 and import("late") or 0 } end',
    )

    def results(jobs):
        (run,) = heddle.json("run", spec, "--backend", "emu", "--jobs", jobs, "--out", f"out{jobs}", status=1)["runs"]
        assert all((heddle.folder / f"out{jobs}" / v["source"]).exists() for v in run["variants"] if "source" in v)
        return run["variants"], run.get("fingerprint") or run["provenance"]["fingerprint"]

    variants, files = results(8)
    assert (variants, files) == results(1)
    assert [variant["status"] for variant in variants].count("ok") == 196
    assert any("late" in name for name in files)
    spec.write_text(spec.read_text().replace('skip("odd")', 'assert(v.A < 100, "boom")'))
    assert "boom" in heddle("run", spec, "--backend", "emu", "--jobs", 8, status=2).stderr
