"""From stored results to a bundle: which winner serves a size, and what is known of its time and its code."""
# ruff: noqa: F811

import itertools
import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from calling import junk, numbers, package, target  # noqa: F401

import launcher_api
from conftest import HEDDLE
from own_kernels import twice
from python.pretend_arrays import Versioned

pytestmark = pytest.mark.slow

# The pretend GPU takes longer with more shared memory, so width=4 wins at 4096 and width=1 at 64.
SCALING = """return { source = "scale.cu", entry = "scale", cases = { axis("n", { 64, 4096 }) },
  axes = { axis("WIDTH", { 1, 4 }) }, rules = { rule("whole vectors", function(v) return v.n % v.WIDTH == 0 end) },
  args = function(v) return { output("y", "f32"), input("x", "f32"), scalar("n", "u32", v.n) } end,
  launch = function(v)
    return { grid = cdiv(v.n, 64 * v.WIDTH), block = 64, shared = (v.n > 999) == (v.WIDTH == 4) and 0 or 64 }
  end,
  expect = { y = function(i, at) return 3 * at.x[i] end } }"""
KERNEL = """__global__ void scale(float *y, const float *x, unsigned n)
{
    for (unsigned k = 0, i = (blockIdx.x * 64 + threadIdx.x) * WIDTH; k < WIDTH && i < n; k++)
        y[i + k] = 3 * x[i + k];
}
"""


@pytest.fixture
def tuned(clocked):
    clocked.write("scale.cu", KERNEL)
    clocked("run", clocked.write("scale.lua", SCALING), "--samples=3")
    return clocked


def variants_in(heddle, *arguments):
    exported = heddle.json("export", *arguments, "--only=bundle")["export"]
    [signature] = heddle.json("report", exported["bundle"])["bundles"][0]["signatures"]
    return signature["variants"], exported


@pytest.mark.parametrize("backend", ["emu"], indirect=True)
def test_the_nearest_winner_whose_conditions_hold_serves(target, tuned):
    kernel = package.load(tuned.folder / variants_in(tuned, "scale.lua", "--arch=emu")[1]["bundle"])
    for n, nearest, width in [(64, 64, 1), (100, 64, 1), (2000, 4096, 4), (40000, 4096, 4), (4097, 64, 1)]:
        y, x = junk(n), numbers(n)
        pick = target.call(kernel, y, x)
        assert (pick.tuned_sizes, pick.label) == ({"n": nearest}, f"WIDTH={width}")
        np.testing.assert_array_equal(y, 3 * x)


@pytest.mark.parametrize("backend", ["emu"], indirect=True)
def test_a_held_row_has_companions_for_shorter_odd_and_longer_rows(target):
    sets = ["staging=local", "between=recompute", "width=8", "items=4", "threads=32", "block=64", "cluster=1"]
    kernel, notes = target.first(Path(__file__).with_name("specs") / "centred.lua", *sets)
    assert not notes
    picks = {}
    shapes = {1024: "4 threads=32", 800: "4 threads=32", 768: "3 threads=32", 1021: "4 threads=32"}
    shapes |= {392: "2 threads=32", 384: "3 threads=16", 64: "2 threads=16"}
    held = {columns: f"items={shape}" for columns, shape in shapes.items()}
    for columns, axes in {**held, 5001: "=global", 8192: "=global"}.items():
        x = numbers((3, columns), "f2")
        y, sums = junk(x.shape, "f2"), junk((3, 1))
        picks[columns] = target.call(kernel, y, sums, x)
        assert axes in picks[columns].label and "width=8" in picks[columns].label
        np.testing.assert_array_equal(y, x - x.max(1, keepdims=True))
    assert picks[1024].id == picks[800].id != picks[1021].id
    assert picks[768].tuned_sizes == picks[1021].tuned_sizes == {"rows": 4096, "columns": 1024}


def write_less(heddle, matrix, rows, lengths, more='axes = "auto"'):
    return heddle.write(
        "less.lua",
        f"""return {{ template = "rows", cases = {{ axis("r", {{ {rows} }}), axis("c", {{ {lengths} }}) }}, {more},
          args = function(v) return {{ inout("x", "f16", {{ {matrix} }}) }} end,
          body = {{ across("top", "max", "x"), "x -= top;" }} }}""",
    )


MATRIX, HELD = "shape = { v.r, v.c }", "staging=local items=4 threads=32"


@pytest.mark.parametrize("backend", ["emu"], indirect=True)
@pytest.mark.parametrize(
    ("matrix", "tuned", "axes", "rows", "lengths"),
    [
        (MATRIX, (1 << 18, 1024), HELD, [1, 1000, 1 << 20], [4096, 4100, 8196, 50257, 131072, 1000004]),
        (MATRIX, (1 << 22, 1024), HELD, [1, 1000], [1032, 4096, 32768, 256000, 256001]),
        (MATRIX, (64, 40), HELD, [64], [1024, 1032, 4097, 1 << 20]),
        (MATRIX, (65536, 32768), "staging=global items=4 threads=64", [1, 1 << 20], [32768, 50257, 131072]),
        (MATRIX, (8, 65536), "staging=global items=4 threads=64", [1 << 16], [65536, 65537]),
        (MATRIX, (1, 1024), HELD, [64], [4096, 4097]),
        ("shape = { v.r, assert(v.c <= 2000) and v.c }", (64, 1024), HELD, [64], [1032, 1999]),
        (MATRIX, (4096, 16), "staging=local items=2 threads=1 tile=2", [8], [4096, 50257]),
        ("shape = { v.r, v.c // 3 }", (64, 3072), HELD, [64], [6144, 12288]),
        ("shape = { cdiv(v.r, v.c), v.c }", (1 << 22, 1024), HELD, [4104, 1 << 22, 1 << 33], [4104]),
        (MATRIX + ", strides = { 1 << 30, 1 }", (4, 1024), HELD, [4], [4096]),
    ],
    ids=[
        "any length",
        "many rows",
        "spare room",
        "reread",
        "few rows",
        "single row",
        "bounded",
        "tile",
        "derived length",
        "one row",
        "fixed pitch",
    ],
)
def test_rows_past_the_winners_are_read_in_vectors(target, matrix, tuned, axes, rows, lengths):
    sets = ["between=recompute", "width=8", "block=64", "cluster=1", *axes.split()]
    _, notes = target.first(write_less(target.heddle, matrix, *tuned), *sets)
    assert not notes
    bundle = launcher_api.Bundle(target.contents)
    for sizes in itertools.product(rows, lengths):
        assert b"width=8" in bundle.pick("emu", sizes).label, sizes


@pytest.mark.parametrize("backend", ["emu"], indirect=True)
@pytest.mark.parametrize("lengths", ["256, 512", "512, 256"])
def test_rows_past_the_winners_take_the_axes_of_the_longest(target, clocked, lengths):
    axes = """axes = { axis("staging", { "local" }), axis("width", { 8 }), axis("threads", { 32, 64 }) },
      rules = { rule("one each", function(v) return v.c ~= (v.threads == 32 and 512 or 256) end) }"""
    spec = write_less(clocked, MATRIX, 4, lengths, axes)
    clocked("run", spec, "--samples=3")
    kernel = package.load(clocked.folder / variants_in(clocked, spec, "--arch=emu")[1]["bundle"])
    for length in (520, 4099):
        x = numbers((3, length), "f2")
        expected = x - x.max(1, keepdims=True)
        assert "staging=global width=8 threads=64" in target.call(kernel, x).label
        np.testing.assert_array_equal(x, expected)


@pytest.mark.parametrize("backend", ["emu"], indirect=True)
def test_companions_for_shorter_rows_end_where_a_winner_takes_over(target, clocked):
    spec = Path(__file__).with_name("specs") / "centred.lua"
    axes = ["staging=local", "between=keep", "width=1", "items=0", "threads=8", "block=64", "cluster=1", "tile=0"]
    clocked("run", spec, "--samples=3", *(f"--set={each}" for each in ["rows=99", "columns=8,32", *axes]))
    variants, _ = variants_in(clocked, spec, "--arch=emu")
    held = {int(re.search(r"items=(\d+)", each["label"])[1]) for each in variants if "keep" in each["label"]}
    assert held == {0, 2, 3}  # the winners' own, a half and three quarters; a quarter was tuned


# Any block serves any size, and `adapt` knows only of its own job.
ADAPTING = """return { parameters = { parameter("block", 32, { least = 1 }) }, general = {},
  adapt = function(v, job) return %s end,
  plan = function(v, job)
    local args = { job.args[1], scalar("n", "u64", v.n) }
    return { steps = { launch(render("ones.cu.in", {}), "ones", { grid = 2, block = v.block, args = args }) } }
  end }"""
ONES = """extern "C" __global__ void ones(float *y, unsigned long long n)
{
    for (unsigned long long i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += 2 * blockDim.x)
        y[i] = 1;
}
"""


def write_adapting(heddle, changes, sizes):
    heddle.write("own/template.lua", ADAPTING % changes)
    heddle.write("own/ones.cu.in", ONES)
    return heddle.write(
        "ones.lua",
        f"""return {{ template = "own", cases = {{ axis("n", {{ {sizes} }}) }}, axes = {{ axis("block", {{ 64 }}) }},
          args = function(v) return {{ output("y", "f32") }} end, expect = {{ y = function() return 1 end }} }}""",
    )


@pytest.mark.parametrize("backend", ["emu"], indirect=True)
@pytest.mark.parametrize(
    ("changes", "sizes", "blocks"),
    [
        ("{ block = v.block // 2 }", "64", {64: 64, 48: 32, 16: 32}),
        ("v.n < 64 and { block = v.n } or nil", "64", {64: 64, 48: 48, 32: 32, 24: 24, 16: 16}),
        ("v.n > 40 and { block = 48 } or nil", "26, 64", {64: 64, 48: 48, 26: 64}),  # 26 serves 48, but is further off
    ],
)
def test_each_size_gets_what_your_own_template_adapts_to_it(target, clocked, changes, sizes, blocks):
    spec = write_adapting(clocked, changes, sizes)
    clocked("run", spec, "--samples=3")
    kernel = package.load(clocked.folder / variants_in(clocked, spec, "--arch=emu")[1]["bundle"])
    assert {n: target.call(kernel, junk(n)).label for n in blocks} == {n: f"block={b}" for n, b in blocks.items()}


# From (48, 64), (40, 52) is nearer than (64, 64) and (38, 50) is further, but only in a straight line.
@pytest.mark.parametrize("backend", ["emu"], indirect=True)
@pytest.mark.parametrize(("other", "nearest", "block"), [((40, 52), (40, 52), 64), ((38, 50), (64, 64), 48)])
def test_a_companion_is_made_just_where_the_launcher_would_reach_it(target, clocked, other, nearest, block):
    clocked.write("own/template.lua", ADAPTING % "v.n == 48 and v.m == 64 and { block = 48 } or nil")
    clocked.write("own/ones.cu.in", ONES)
    spec = clocked.write(
        "ones.lua",
        """return { template = "own", cases = { axis("n", { 64 }), axis("m", { 64 }) },
          axes = { axis("block", { 64 }) }, expect = { y = function() return 1 end },
          args = function(v) return { output("y", "f32"), input("x", "f32", { length = v.m }) } end }""",
    )
    for n, m in [(64, 64), other]:
        clocked("run", spec, f"--set=n={n}", f"--set=m={m}", "--samples=3")
    variants, exported = variants_in(clocked, spec, "--arch=emu")
    pick = target.call(package.load(clocked.folder / exported["bundle"]), junk(48), numbers(64))
    assert (pick.tuned_sizes, pick.label) == (dict(zip("nm", nearest)), f"block={block}")
    assert any(each["label"] == "block=48" for each in variants) == (block == 48)


@pytest.mark.parametrize("backend", ["emu"], indirect=True)
def test_a_winner_of_few_rows_has_a_companion_for_one(target):
    spec = Path(__file__).with_name("specs") / "biased.lua"
    [variant] = target.variants(spec, 1, "rows=8")
    kernel, _ = target.export(spec, variant, "rows=8")
    for rows in (1, 2):
        y, x, bias = junk((rows, 203), "f2"), numbers((rows, 203), "f2"), numbers(203, "f2")
        pick = target.call(kernel, y, x, bias)
        assert pick.tuned_sizes and (pick.id == variant) == (rows > 1)
        np.testing.assert_array_equal(y, x + bias)


@pytest.mark.parametrize("backend", ["emu"], indirect=True)
def test_the_same_export_gives_the_same_bytes(target):
    cases = "".join(f'axis("{name}", {{ 3 }}), ' for name in "abcde")
    args = """function(v) local n = v.a * v.b * v.c * v.d * v.e
      return { output("y", TYPE, { length = n }), input("x", TYPE, { length = n }), scalar("n", "u64", n) } end"""
    spec = twice(target.heddle, cases=f"{{ {cases} }}", args=args, launch="{ grid = 4, block = 64 }", reference=None)
    target.first(spec)
    first = target.contents
    target.first(spec)
    assert target.contents == first


CAPPING = """return { template = "map", cases = { axis("n", { 100 }), axis("op", { "cap" }) },
  axes = { axis("width", { 4 }) },
  args = { output("y", "f32"), input("x", "f32"), scalar("most", "f32", math.huge) }, body = "y = fminf(x, most);" }"""


@pytest.mark.parametrize("backend", ["emu"], indirect=True)
def test_runs_with_other_data_files_make_one_bundle_and_an_infinite_scalar_can_be_set(target, clocked):
    spec = clocked.write("cap.lua", CAPPING)
    for n in (100, 3000):
        np.save(clocked.folder / f"{n}.npy", numbers(n))
        clocked("run", spec, f"--set=n={n}", f"--data=x={n}.npy", "--samples=3")
    clocked("run", spec, "--set=n=8", "--samples=3")
    kernel = package.load(clocked.folder / variants_in(clocked, spec, "--arch=emu")[1]["bundle"])
    for n, nearest, scalars in [(9, 8, {}), (111, 100, {"most": 3}), (5000, 3000, {})]:
        y, x = junk(n), numbers(n)
        assert target.call(kernel, y, x, **scalars).tuned_sizes == {"n": nearest}
        np.testing.assert_array_equal(y, np.minimum(x, scalars.get("most", np.inf)))


def test_another_architecture_gets_the_winners_as_not_measured(tuned):
    tuned.program = HEDDLE
    variants, exported = variants_in(tuned, "scale.lua", "--arch=sm_80,gfx90a")
    assert {(each["arch"], each["label"], each["measured"]) for each in variants} == {
        (arch, f"WIDTH={width}", False) for arch in ("sm_80", "gfx90a") for width in (1, 4)
    }
    assert "nothing was measured on sm_80" in exported["notes"][0]
    tuned.write("scale.cu", KERNEL.replace("3 *", "3.0f *"))
    assert "has changed since" in tuned("export", "scale.lua", "--arch=sm_80", status=2).stderr


def test_a_bundle_that_is_not_replaced_is_named(tuned):
    tuned.program = HEDDLE
    tuned("export", "scale.lua", "--arch=emu")
    assert "no source export" in tuned("export", "scale.lua", "--arch=emu", "--only=source", status=2).stderr
    notes = tuned.json("export", "scale.lua", "--arch=sm_80", "--only=source")["export"]["notes"]
    assert "scale.bundle and its header are still those of an earlier export" in "\n".join(notes)


def test_a_time_belongs_to_the_machine_code_that_had_it(heddle):
    spec = twice(heddle)
    [built] = heddle.variants("build", spec, "--arch=sm_90")
    heddle("run", spec, "--backend=emu", status=None)

    def exported_after_timing(code_hash):
        with closing(sqlite3.connect(heddle.folder / "out/results.db")) as database, database:
            timed = {"status": "ok", "time_us": 5.0, "code_hash": code_hash}
            record = json.loads(database.execute("SELECT record FROM results").fetchone()[0])
            database.execute("UPDATE results SET record = ?", [json.dumps(record | timed)])
            database.execute("UPDATE runs SET record = json_set(record, '$.arch', 'sm_90', '$.device.backend', 'cuda')")
        return variants_in(heddle, spec)

    variants, exported = exported_after_timing(built["code_hash"])
    assert [each["measured"] for each in variants] == [True]
    assert "other machine code" not in heddle("export", spec, "--only=source").stdout
    variants, exported = exported_after_timing("0" * 32)
    assert [each["measured"] for each in variants] == [False]
    assert "other machine code than was timed" in exported["notes"][0]
    assert "links other machine code" in heddle("export", spec, "--only=source").stdout


@pytest.mark.gpu
def test_the_bundle_holds_the_program_that_was_timed(heddle, gpu):
    heddle.env["HEDDLE_CACHE"] = str(heddle.folder / "cache")
    heddle("run", "triad", "--set=n=1000003", "--budget=3", "--jobs=2")
    timed = [path.read_bytes() for path in Path(heddle.folder / "cache").rglob("*") if path.is_file()]
    variants, exported = variants_in(heddle, "triad", "--jobs=2")
    bundle = (heddle.folder / exported["bundle"]).read_bytes()
    assert variants[0]["measured"] and any(b"hd_map_triad" in code and code in bundle for code in timed)


@pytest.mark.parametrize("backend", ["emu"], indirect=True)
def test_a_winner_with_narrow_indices_leaves_large_sizes_to_a_general_variant(target):
    kernel, _ = target.first("fill", "n=1Mi")
    for n, general in [(1 << 31, False), ((1 << 32) + 5, True)]:
        claimed = np.lib.stride_tricks.as_strided(junk(1), [n], [4])  # a pick reads no element
        assert (kernel.pick(Versioned(claimed)).tuned_sizes is None) == general


@pytest.mark.parametrize("backend", [pytest.param("gpu", marks=pytest.mark.gpu)], indirect=True)
def test_rows_past_32_bits(target):
    cupy, shape = target.cupy, (1 << 20, 4099)
    if cupy.cuda.Device().mem_info[0] < 24 << 30:
        pytest.skip("needs 24 GiB")
    kernel, _ = target.first(Path(__file__).with_name("specs") / "centred.lua")
    x, y, sums = cupy.zeros(shape, "f2"), cupy.zeros(shape, "f2"), cupy.zeros((shape[0], 1), "f4")
    x[-1, -1] = 3
    kernel(y, sums, x)
    assert y[-1].get().tolist() == [-3] * 4098 + [0] and sums[-2:, 0].get().tolist() == [4099, 4102]
