"""What current GPUs add to a launch: clusters, cooperative grids, tensor maps, and targets such as sm_90a."""

import json
import shutil
from pathlib import Path

import pytest
from test_export import call, exported, need

from own_kernels import twice


@pytest.fixture(autouse=True)
def specs(heddle):
    shutil.copytree(Path(__file__).with_name("hopper"), heddle.folder, dirs_exist_ok=True)


@pytest.fixture
def hopper(gpu):
    return gpu if gpu["arch"] == "sm_90" else pytest.skip("these kernels need a Hopper GPU")


@pytest.fixture
def clustered(request, backend):
    return backend if backend == "emu" else request.getfixturevalue("hopper")["backend"]


def verdicts(variants, *names):
    """The statuses and causes that each combination of these cases and axes came to."""
    found = {}
    for variant in variants:
        values = variant["case"] | variant["axes"]
        key = tuple(values[name] for name in names)
        found.setdefault(key, set()).add(f"{variant['status']} {variant.get('cause', '')}".strip())
    return found


def edit(heddle, name, old, new):
    text = (heddle.folder / name).read_text()
    assert old in text
    heddle.write(name, text.replace(old, new))


OK, REFUSED = {"ok"}, {"skipped limit"}
ONE_DECLARED = ["--set", "blocks=2", "--set", "form=declared", "--set", "waves=0"]


def test_clusters_run_or_are_skipped(heddle, clustered):
    variants = heddle.variants("run", "groups.lua", "--backend", clustered, status=1)  # two cases have no room
    assert verdicts(variants, "blocks") == {(2,): OK, (3,): REFUSED, (16,): OK, (32,): REFUSED}
    assert all("cluster" in variant["reason"] for variant in variants if variant["status"] == "skipped")


@pytest.mark.parametrize(
    ("attributes", "compiler"),
    [("{} __launch_bounds__(64)", "g++"), ("__launch_bounds__(64) {}", "g++"), ("{} __launch_bounds__(64)", "clang++")],
)
def test_the_emulator_finds_a_cluster_that_a_header_declares(heddle, attributes, compiler):
    need(compiler)
    edit(heddle, "groups.cu", "__cluster_dims__(BLOCKS, 1, 1)", attributes.format("__cluster_dims__(BLOCKS)"))
    (heddle.folder / "groups.cu").rename(heddle.folder / "groups.h")
    heddle.write("groups.cu", '#include "groups.h"\n')
    [variant] = heddle.variants("check", "groups.lua", "--backend", "emu", *ONE_DECLARED, env={"CXX": compiler})
    assert variant["status"] == "ok"


@pytest.mark.parametrize("arch", ["gfx90a", "sm_80"])
def test_a_declared_cluster_is_skipped_where_there_are_none(heddle, arch):
    spec = twice(heddle, before="__global__ void __cluster_dims__(2, 1, 1) paired() {}")
    [variant] = heddle.variants("build", spec, "--arch", arch, status=1)
    assert variant["status"] == "skipped" and "__cluster_dims__" in variant["reason"]


def test_a_launch_may_not_contradict_its_kernels_cluster(heddle, clustered):
    edit(heddle, "groups.lua", 'v.form == "given" and v.blocks or nil', "4")
    [variant] = heddle.variants("run", "groups.lua", "--backend", clustered, *ONE_DECLARED, status=1)
    assert variant["status"] == "skipped" and "__cluster_dims__" in variant["reason"]


@pytest.mark.parametrize("barrier", ["x[i];\n        cluster.sync();", "[threadIdx.x];\n        cluster.sync();"])
def test_the_emulator_misses_no_cluster_barrier(heddle, barrier):
    edit(heddle, "groups.cu", barrier, barrier.replace("cluster.sync", "__syncthreads"))
    options = ["--set", "blocks=2", "--set", "form=given"]
    variants = heddle.variants("check", "groups.lua", "--backend", "emu", *options, status=1)
    assert [variant["status"] for variant in variants] == ["wrong"] * 2


def test_a_cooperative_grid_runs_if_the_device_holds_it(heddle, backend):
    variants = heddle.variants("run", "reverse.lua", "--backend", backend)
    assert verdicts(variants, "BLOCKS", "waves") == {(7, 0): OK, (7, 1): OK, (100000, 0): REFUSED, (100000, 1): OK}


def test_a_grid_barrier_names_the_key_that_it_needs(heddle, backend):
    edit(heddle, "reverse.lua", ", cooperative = true", "")
    options = ["--set", "BLOCKS=7", "--set", "waves=0"]
    [variant] = heddle.variants("run", "reverse.lua", "--backend", backend, *options, status=1)
    assert "cooperative = true" in variant["reason"]


@pytest.mark.gpu
def test_tensor_maps_move_tiles(heddle, hopper):
    found = verdicts(heddle.variants("run", "tiles.lua"), "COLUMNS", "SWIZZLE")
    assert found == {(6, 0): REFUSED, (6, 128): REFUSED, (32, 0): OK, (32, 128): OK, (64, 0): OK, (64, 128): REFUSED}


@pytest.mark.gpu
def test_wgmma_multiplies_what_tensor_maps_bring(heddle, hopper):
    right, wrong = heddle.variants("run", "product.lua", status=1)
    assert (right["status"], right["axes"], right["target"]) == ("ok", {"SWIZZLE": 128}, "sm_90a")
    assert wrong["status"] == "wrong"


def test_a_tensor_map_is_planned_innermost_first(heddle):
    options = ["--arch", "sm_90", "--set", "COLUMNS=32", "--set", "SWIZZLE=128"]
    [variant] = heddle.variants("gen", "tiles.lua", *options)
    plan = json.loads(heddle("gen", "tiles.lua", *options, "--id", variant["id"], "--emit", "plan").stdout)
    maps = [(one["sizes"], one["strides"], one["box"]) for one in plan["steps"][0]["args"]]
    assert maps == [([204, 100], [832], [32, 16]), ([204, 100], [816], [32, 16])]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("box = { v.ROWS, v.COLUMNS }, ", "", "needs a `box`"),
        ("{ v.ROWS, v.COLUMNS }", "{ v.ROWS }", "each dimension needs one"),
        ('input("x"', 'constant("x"', "no tensor map can cover"),
        ("promotion = 128", "promotion = 100", "promotion"),
        ("promotion = 128", "shape = { 101, 204 }", "past the end of its buffer"),
    ],
)
def test_a_bad_tensor_map_is_refused(heddle, old, new, message):
    edit(heddle, "tiles.lua", old, new)
    assert message in heddle("gen", "tiles.lua", "--arch", "sm_90", status=2).stderr


@pytest.mark.parametrize("arch", ["sm_80", "gfx90a"])
@pytest.mark.parametrize(
    ("spec", "options", "lacks"),
    [("product.lua", [], "tensor maps"), ("groups.lua", ["--set", "form=given", "--set", "blocks=2"], "clusters")],
)
def test_what_a_target_lacks_is_skipped(heddle, arch, spec, options, lacks):
    variants = heddle.variants("gen", spec, "--arch", arch, *options)
    assert {(one["status"], one["reason"]) for one in variants} == {("skipped", f"{arch} has no {lacks}")}


def test_another_variants_header_does_not_choose_the_target(heddle):
    heddle.write("fence.h", '#define FENCE asm volatile("wgmma.fence.sync.aligned;")\n')
    spec = twice(
        heddle, ["y[i] = 1;"] * 2, before="#include <stdint.h>", source='function(v) return v.MODE .. ".cu" end'
    )
    heddle.write("0.cu", '#include "fence.h"\n#include "twice.cu"\n')
    heddle.write("1.cu", '#include "twice.cu"\n')
    variants = heddle.variants("build", spec, "--arch", "sm_90")
    assert [one.get("target") for one in variants] == ["sm_90a", None]


def test_only_source_that_needs_it_gets_the_devices_own_target(heddle):
    heddle.write("fence.h", '#define FENCE asm volatile("wg" "mma.fence.sync.aligned;")\n')
    spec = twice(heddle, ["y[i] = 1;", "FENCE;"], before='#include "fence.h"')
    for _ in ("compiled", "cached"):
        variants = heddle.variants("build", spec, "--arch", "sm_90")
        assert [(one["status"], one.get("target")) for one in variants] == [("built", None), ("built", "sm_90a")]


EXPORTS = {
    "product.lua": ["SWIZZLE=128"],
    "groups.lua": ["blocks=16", "form=given", "waves=1"],
    "reverse.lua": ["BLOCKS=100000", "waves=1"],
}


@pytest.mark.gpu
@pytest.mark.parametrize("spec", EXPORTS)
def test_an_export_builds_and_passes_its_check(heddle, hopper, spec):
    need("nvcc")
    heddle("run", spec, *(f"--set={values}" for values in EXPORTS[spec]))
    [source] = exported(heddle, spec, "--to", "e")
    call("make", "-C", source.parent)
    assert call(source.with_suffix("")).startswith("ok: ")


@pytest.mark.slow
def test_matmul_is_right_and_counts_its_operations(heddle, backend):
    variants = heddle.variants("run", "matmul", "--backend", backend, "--budget", 3)
    assert {(variant["status"], variant["checked_by"]) for variant in variants} == {("ok", "reference")}
    for variant in variants if backend != "emu" else []:
        assert variant["tflops"] == pytest.approx(2 * 4096**3 / variant["time_us"] / 1e6, rel=1e-3)


def test_matmul_notices_one_missing_product(heddle, backend):
    shutil.copytree(Path(__file__).parents[2] / "specs", heddle.folder / "mine")
    edit(heddle, "mine/matmul.cu", "next.store(slices", "if (!depth) next.a[0].at[1] = 0;\nnext.store(slices")
    variants = heddle.variants("run", "mine/matmul.lua", "--backend", backend, "--budget", 1, status=1)
    assert {variant["status"] for variant in variants} == {"wrong"}
