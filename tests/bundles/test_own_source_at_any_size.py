"""Bundles of a user's own source: what the checks at other sizes leave of it, and each kind of launch."""
# ruff: noqa: F811

import numpy as np
import pytest
from calling import junk, numbers, package, target  # noqa: F401

import launcher_api
from own_kernels import RIGHT, twice

pytestmark = pytest.mark.slow

STEP = "y[i] = 2 * x[i];"
TUNED = '{ axis("n", { 1024 }) }'
FIXED = "{ grid = 16, block = 64 }"
FIXED_REFERENCE = f'{{ entry = "plain", launch = {FIXED} }}'
GROWING = "function(v) return { grid = cdiv(v.n, 64), block = 64 } end"
CAPPED = "function(v) return { grid = math.min(cdiv(v.n, 64), 65535), block = 64 } end"
LIMITED_LOOP = "for (unsigned k = i; k < n && k < 40000; k += 64) y[k] = 2 * x[k];"


def assert_doubles(target, kernel, served, refused):
    for n in served:
        y, x = junk(n), numbers(n)
        target.call(kernel, y, x)
        np.testing.assert_array_equal(y, 2 * x)
    for n in refused:
        with pytest.raises(package.NotServedError, match=f"n={n}"):
            target.call(kernel, junk(n), numbers(n))


@pytest.mark.parametrize(
    ("body", "fields", "note", "served", "refused"),
    [
        (RIGHT, {}, "", [1, 63, 1024, 20011], []),
        (STEP, {}, "only n % 64 == 0 and n <= 2147483647, since it was", [64, 1024, 6400], [1, 1023, 1056]),
        (f"if (i < n && i < 1500) {STEP}", {}, "n <= ", [1, 1000, 1024], [1501, 20011]),
        (f"if (i < n && n > 20) {STEP}", {}, "n >= ", [1000, 20011], [1, 20]),
        (f"if (i < N) {STEP}", {"defines": "function(v) return { N = v.n } end"}, "that size as text", [1024], [1000]),
        (RIGHT, {"reference": None}, "no answer at another size", [1024], [1000]),
        (RIGHT, {"rules": '{ rule("even", function(v) return v.n % 2 == 0 end) }'}, "", [2, 1000], [999]),
        (RIGHT, {"launch": "{ grid = 16, block = 64 }"}, "n <= 1024", [1, 1024], [1025]),
        (RIGHT, {"launch": FIXED, "reference": FIXED_REFERENCE}, "y[1024]: got nan (never written)", [1024], [3000]),
        (RIGHT, {"launch": "{ grid = 1100, block = 64 }"}, None, [1, 1000, 2049], [70401]),
        (RIGHT, {"launch": CAPPED}, "", [1, 20011], [64 * 65535 + 1]),
        (LIMITED_LOOP, {"launch": "{ grid = 1, block = 64 }"}, None, [1, 2049], [40001]),
        (RIGHT, {"launch": "function(v) return { grid = cdiv(v.n / 4, 16), block = 64 } end"}, "", [1, 20011], []),
        (f"if (!(n & n - 1)) {STEP}", {}, "only n == 1024, since", [1024], [192, 1000]),
        ("if (i < n) y[i] = 2 * x[(unsigned short)i];", {}, "n <= ", [1, 2049], [65537]),
    ],
    ids=[
        *("right", "no guard", "a limit", "too few", "a macro", "no answer", "a rule", "a fixed grid"),
        *("a reference as short", "a large grid", "a grid with a cap", "a loop with a limit", "a grid from a fraction"),
        *("powers of two", "a short index"),
    ],
)
def test_a_kernel_serves_only_the_sizes_that_it_gets_right(target, body, fields, note, served, refused):
    kernel, notes = target.first(twice(target.heddle, [body], cases=TUNED, **fields))
    assert note is None or note in notes and bool(note) == bool(notes)
    assert_doubles(target, kernel, served, refused)


@pytest.mark.parametrize("backend", ["emu"], indirect=True)
def test_a_crash_at_some_sizes_narrows_it_too(target):
    kernel, notes = target.first(
        twice(target.heddle, [f"if (n > 3000) __builtin_trap(); if (i < n) {STEP}"], cases=TUNED)
    )
    assert "n <= " in notes
    assert_doubles(target, kernel, [1, 1024], [3001])


@pytest.mark.parametrize("backend", ["emu"], indirect=True)
def test_a_short_overrun_that_the_emulator_misses_is_not_served_on_a_gpu(target):
    body = """__shared__ float row[1024];
        for (unsigned k = i; k < n; k += 64) row[k] = x[k];
        for (unsigned k = i; k < n; k += 64) y[k] = 2 * row[k];"""
    target.arch = "sm_90"
    kernel, _ = target.first(twice(target.heddle, [body], cases=TUNED, launch="{ grid = 1, block = 64 }"))
    if "on emulator" not in target.heddle("report", "out/export/twice/twice.bundle").stdout:
        pytest.skip("a GPU made the checks")
    assert target.serving(kernel, n=1000)
    with pytest.raises(launcher_api.Refused, match="n <= 1024"):
        target.serving(kernel, n=1025)


def test_a_size_must_fit_its_parameter(target):
    spec = twice(
        target.heddle, args='function(v) return { output("y", TYPE), input("x", TYPE), scalar("n", "u16", v.n) } end'
    )
    source = spec.with_suffix(".cu")
    source.write_text(source.read_text().replace("unsigned long long n", "unsigned short n"))
    assert_doubles(target, target.first(spec)[0], [65535], [65536])


def test_wide_accesses_need_aligned_arrays(target):
    body = "if (i < n && i % 2 == 0) { float2 v = *(float2 *)(x + i); *(float2 *)(y + i) = {2 * v.x, 2 * v.y}; }"
    kernel, notes = target.first(twice(target.heddle, [body]))
    assert "n % 2 == 0" in notes
    assert_doubles(target, kernel, [2, 5002], [5001])
    with pytest.raises(package.NotServedError, match="aligned to"):
        target.call(kernel, junk(1000), numbers(1000), misaligned=True)


@pytest.mark.parametrize("factor", ["1", "(n == 1000 ? 1 : 2)"], ids=["everywhere", "there alone"])
def test_a_variant_that_is_wrong_in_its_own_case_makes_no_bundle(target, factor):
    spec = twice(target.heddle, [f"if (i < n) y[i] = {factor} * x[i];"])
    options = ["--arch", target.arch, "--id", target.variants(spec, 1)[0], "--only", "bundle"]
    assert "is not in the bundle: it was wrong at n=" in target.heddle("export", spec, *options, status=2).stderr
    assert not list(target.heddle.folder.rglob("*.bundle"))


def test_a_size_that_the_kernel_has_built_in_leaves_the_other_free(target):
    spec = twice(
        target.heddle,
        ["for (unsigned k = 0; k < 100 && i < n; k++) y[100 * i + k] = 2 * x[100 * i + k];"],
        cases='{ axis("rows", { 64 }), axis("columns", { 100 }) }',
        args="""function(v) local all = { shape = { v.rows, v.columns } }
          return { output("y", TYPE, all), input("x", TYPE, all), scalar("n", "u64", v.rows) } end""",
        launch="function(v) return { grid = cdiv(v.rows, 64), block = 64 } end",
        reference=None,
        expect="{ y = function(i, at) return 2 * at.x[i] end }",
    )
    kernel, notes = target.first(spec)
    assert "only columns == 100" in notes
    assert_doubles(target, kernel, [(1, 100), (777, 100)], [])
    with pytest.raises(package.NotServedError, match="columns == 100"):
        target.call(kernel, junk((64, 101)), numbers((64, 101)))


def test_sizes_that_share_a_capped_grid_are_limited_together(target):
    spec = twice(
        target.heddle,
        cases='{ axis("rows", { 64 }), axis("columns", { 64 }) }',
        args="""function(v) local all = { shape = { v.rows, v.columns } }
          return { output("y", TYPE, all), input("x", TYPE, all), scalar("n", "u64", v.rows * v.columns) } end""",
        launch="function(v) return { grid = math.min(cdiv(v.rows * v.columns, 64), 65535), block = 64 } end",
        reference="""{ entry = "plain",
          launch = function(v) return { grid = cdiv(v.rows * v.columns, 64), block = 64 } end }""",
    )
    kernel, _ = target.first(spec)
    assert_doubles(target, kernel, [(129, 129)], [])
    with pytest.raises(package.NotServedError, match=r"rows \* columns <= "):
        target.call(kernel, junk((2048, 2048)), junk((2048, 2048)))


@pytest.mark.parametrize(("reference", "served", "refused"), [(FIXED, 1024, 1025), (GROWING, 2049, None)])
def test_an_inout_is_trusted_only_as_far_as_its_reference_reaches(target, reference, served, refused):
    body = RIGHT if refused else f"for (auto k = i; k < n; k += 1024) {STEP.replace('[i]', '[k]')}"
    args = 'function(v) return { inout("y", TYPE), input("x", TYPE), scalar("n", "u64", v.n) } end'
    fields = {"args": args, "launch": FIXED, "reference": f'{{ entry = "plain", launch = {reference} }}'}
    kernel, _ = target.first(twice(target.heddle, [body], cases=TUNED, **fields))
    assert_doubles(target, kernel, [served], [refused] if refused else [])


TWO_PASSES = """
__global__ void add_parts(int *parts, const int *x, unsigned n)
{
    if (blockIdx.x * 1024 + threadIdx.x < n)
        atomicAdd(parts + blockIdx.x, x[blockIdx.x * 1024 + threadIdx.x]);
}
__global__ void total(int *y, const int *parts, unsigned count)
{
    if (threadIdx.x < count)
        atomicAdd(y, parts[threadIdx.x]);
}
"""
TWO_PASS_SPEC = """return { source = "passes.cu", cases = { axis("n", { 4096 }) },
  args = function(v) return { output("y", "i32", { length = 1, init = 0 }), input("x", "i32", { fill = 1 }),
    scratch("parts", "i32", { length = cdiv(v.n, 1024), init = 0 }), scalar("n", "u32", v.n) } end,
  launches = function(v) return {
    { entry = "add_parts", grid = cdiv(v.n, 1024), block = 1024, args = { "parts", "x", "n" } },
    { entry = "total", grid = 1, block = 128, args = { "y", "parts", scalar("count", "u32", cdiv(v.n, 1024)) } } } end,
  expect = { y = function(i, at, v) return v.n end } }"""


def test_a_final_pass_gets_no_more_than_it_was_checked_with(target):
    target.heddle.write("passes.cu", TWO_PASSES)
    kernel, _ = target.first(target.heddle.write("passes.lua", TWO_PASS_SPEC))
    y, x = junk(1, "i4"), numbers(5003, "i4")
    target.call(kernel, y, x)
    assert y[0] == x.sum()
    with pytest.raises(package.NotServedError, match="n <= "):
        target.call(kernel, y, numbers(128 * 1024 + 1, "i4"))


SCRATCH = """function(v) return { output("y", TYPE), input("x", TYPE), scalar("n", "u64", v.n),
  scratch("marks", "u32", { length = %s, init = 0 }) } end"""


@pytest.mark.parametrize("backend", ["emu"], indirect=True)
@pytest.mark.parametrize(
    ("length", "place", "room"),
    [(200, "blockIdx.x", 200), (5000, "blockIdx.x", 5000), (1, "0", None), (200, "i % 200", None)],
    ids=["a check overruns it", "no check can", "a counter", "bins"],
)
def test_a_grid_does_not_outgrow_a_scratch_with_a_place_for_each_block(target, length, place, room):
    expect = "{ y = function(i, at) return 2 * at.x[i] end }"
    body = f"atomicAdd(marks + {place}, 1u); {RIGHT}"
    cases = '{ axis("n", { 256 }) }'
    spec = twice(target.heddle, [body], cases=cases, args=SCRATCH % length, reference=None, expect=expect)
    source = spec.with_suffix(".cu")
    source.write_text(source.read_text().replace("long long n)", "long long n, unsigned *marks)"))
    kernel, _ = target.first(spec)
    assert serves(target, kernel, 4097)
    assert not serves(target, kernel, 64 * room + 1) if room else serves(target, kernel, 1 << 30)


def serves(target, kernel, n):
    try:
        return bool(target.serving(kernel, n=n))
    except launcher_api.Refused:
        return False


@pytest.mark.parametrize("backend", ["emu"], indirect=True)
@pytest.mark.parametrize(("tuned", "most"), [(1 << 31, 1 << 31), (3 << 30, (1 << 32) - 1)])
def test_indices_are_taken_to_be_no_wider_than_the_tuned_case_needs(target, tuned, most):
    kernel, _ = target.first(twice(target.heddle, cases=f'{{ axis("n", {{ {tuned} }}) }}'))
    assert serves(target, kernel, most) and not serves(target, kernel, most + 1)


@pytest.mark.parametrize("backend", ["emu"], indirect=True)
def test_a_variant_is_checked_with_the_warps_of_its_target(target):
    body = "const unsigned k = __shfl_sync(~0u, (unsigned)i, 0) + threadIdx.x % LANES; if (i < n) y[i] = 2 * x[k];"
    for lanes, status in [(32, 2), (64, 0)]:
        spec = twice(target.heddle, [body.replace("LANES", str(lanes))])
        options = ["--arch=gfx90a", "--id", target.variants(spec, 1)[0], "--only=bundle"]
        done = target.heddle("export", spec, *options, status=None)
        if done.returncode == 3:
            pytest.skip("no compiler for AMD")
        assert done.returncode == status and ("it was wrong" in done.stderr) == bool(status), done.stderr


@pytest.mark.parametrize("backend", ["emu"], indirect=True)
def test_a_vector_atomic_needs_aligned_arrays_too(target):
    body = "if (i < n / 4) atomicAdd((float4 *)y + i, make_float4(x[i], 0, 0, 0));"
    spec = twice(target.heddle, [body], reference=None)
    target.arch = "sm_90"
    exported = target.heddle.json("export", spec, "--id", target.variants(spec, 1)[0], "--only=bundle")["export"]
    assert "y to 16" in target.heddle("report", exported["bundle"], "--all").stdout


TWO_KERNELS = """
struct Line { int slope; unsigned n; };
__constant__ int shift[2];
__global__ void find_top(int *top, const int *x, unsigned n)
{
    for (unsigned i = blockIdx.x * 64 + threadIdx.x; i < n; i += 64 * gridDim.x)
        atomicMax(top, x[i]);
}
__global__ void subtract(int *y, const int *x, const int *top, Line line, int bias)
{
    const unsigned i = blockIdx.x * 64 + threadIdx.x;
    if (i < line.n)
        y[i] = line.slope * (x[i] - *top) + bias + shift[i % 2];
}
"""
TWO_LAUNCHES = """return { source = "two.cu", cases = { axis("n", { 4096 }) },
  args = function(v) return {
    output("y", "i32"), input("x", "i32", { fill = iota(5, 1) }), constant("shift", "i32", { length = 2 }),
    scratch("top", "i32", { length = 1, init = -9 }), scalar("n", "u32", v.n), scalar("bias", "i32", 4),
    struct("line", { scalar("slope", "i32", 3), scalar("count", "u32", v.n) }) } end,
  launches = function(v) return {
    { entry = "find_top", grid = math.min(cdiv(v.n, 64), 3), block = 64, args = { "top", "x", "n" } },
    { entry = "subtract", grid = cdiv(v.n, 64), block = 64, args = { "y", "x", "top", "line", "bias" } } } end,
  expect = { y = function(i, at, v) return 3 * (i - v.n + 1) + 4 + at.shift[i % 2] end } }"""


def test_launches_with_scratch_a_struct_a_constant_and_a_scalar(target):
    target.heddle.write("two.cu", TWO_KERNELS)
    kernel, notes = target.first(target.heddle.write("two.lua", TWO_LAUNCHES))
    assert not notes
    for n in (5003, 1, 130):
        y, x, shift = junk(n, "i4"), numbers(n, "i4") - 8, np.array([n, 7], "i4")
        target.call(kernel, y, x, shift, bias=-2)
        np.testing.assert_array_equal(y, 3 * (x - x.max()) - 2 + shift[np.arange(n) % 2])


def test_a_launch_in_clusters_or_a_cooperative_one(target):
    launch = "function(v) return { grid = 2 * cdiv(v.n, 128), block = 64, cluster = 2 } end"
    assert_doubles(target, target.first(twice(target.heddle, launch=launch))[0], [1, 129, 20011], [])
    launch = "function(v) return { grid = cdiv(v.n, 64), block = 64, cooperative = true } end"
    assert_doubles(target, target.first(twice(target.heddle, launch=launch))[0], [1, 100], [1 << 21])


def test_a_cluster_may_follow_a_size(target):
    launch = """function(v) local blocks = math.min(cdiv(v.n, 256), 2)
      return { grid = blocks * cdiv(v.n, 64 * blocks), block = 64, cluster = blocks } end"""
    assert_doubles(target, target.first(twice(target.heddle, launch=launch))[0], [1, 256, 257, 5003], [])


def test_a_texture_leaves_the_general_variant(target):
    sets = ("load=texture", "staging=local", "width=1", "n=1Mi")
    kernel, notes = target.first("triad", *sets)
    assert "is not in the bundle: it reads through a texture" in notes
    a, b = junk(77), numbers(77)
    assert target.call(kernel, a, b, b.copy(), s=5).tuned_sizes is None
    np.testing.assert_array_equal(a, 6 * b)


TENSOR_COPY = """
struct alignas(64) Map { char bytes[128]; };
__global__ void fetch(float *y, const __grid_constant__ Map x, int rows, int columns)
{
    __shared__ alignas(128) float tile[4][16];
    __shared__ unsigned long long barrier;
    const unsigned to = __cvta_generic_to_shared(tile), at = __cvta_generic_to_shared(&barrier);
    const int left = 16 * blockIdx.x, top = 4 * blockIdx.y, row = threadIdx.x / 16, column = threadIdx.x % 16;
    if (threadIdx.x == 0) {
        asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" :: "r"(at) : "memory");
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 256;" :: "r"(at) : "memory");
        asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                     " [%0], [%1, {%2, %3}], [%4];" :: "r"(to), "l"(&x), "r"(left), "r"(top), "r"(at) : "memory");
    }
    __syncthreads();
    for (unsigned done = 0, tries = 0; !done && tries < 1000; tries++)
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                     : "=r"(done) : "r"(at) : "memory");
    if (top + row < rows && left + column < columns)
        y[(top + row) * columns + left + column] = tile[row][column];
}
"""
TENSOR_SPEC = """return { source = "fetch.cu", entry = "fetch",
  cases = { axis("rows", { 64 }), axis("columns", { 64 }) },
  args = function(v) local all = { shape = { v.rows, v.columns } } return {
    output("y", "f32", all), input("x", "f32", all), scalar("rows", "i32", v.rows), scalar("columns", "i32", v.columns),
  } end,
  launch = function(v) return { grid = { cdiv(v.columns, 16), cdiv(v.rows, 4) }, block = 64,
    args = { "y", tensor_map("x", { box = { 4, 16 } }), "rows", "columns" } } end,
  expect = { y = function(i, at) return at.x[i] end } }"""


@pytest.mark.parametrize("backend", [pytest.param("gpu", marks=pytest.mark.gpu)], indirect=True)
def test_a_tensor_map_is_made_for_each_call(target):
    if target.arch < "sm_90" and len(target.arch) < len("sm_100") or not target.arch.startswith("sm_"):
        pytest.skip("no tensor maps")
    target.heddle.write("fetch.cu", TENSOR_COPY)
    kernel, notes = target.first(target.heddle.write("fetch.lua", TENSOR_SPEC))
    assert not notes
    for shape in [(1, 4), (37, 200)]:
        y, x = junk(shape), numbers(shape)
        target.call(kernel, y, x)
        np.testing.assert_array_equal(y, x)
    with pytest.raises(package.NotServedError, match="% 16"):
        target.call(kernel, junk((5, 7)), numbers((5, 7)))
    with pytest.raises(package.NotServedError, match="aligned to 16"):
        target.call(kernel, junk((4, 16)), numbers((4, 16)), misaligned=True)


@pytest.mark.parametrize("backend", ["emu"], indirect=True)
def test_a_box_that_follows_a_size_is_in_the_file_as_its_number(target):
    target.heddle.write("fetch.cu", TENSOR_COPY)
    spec = target.heddle.write("fetch.lua", TENSOR_SPEC.replace("{ 4, 16 }", "{ math.min(v.rows, 53), 16 }"))
    target.arch = "sm_90"
    exported = target.heddle.json("export", spec, "--id", target.variants(spec, 1)[0], "--only=bundle")["export"]
    box_and_step = np.array([53, 1], "<u4").tobytes()
    assert box_and_step in (target.heddle.folder / exported["bundle"]).read_bytes()[-1024:]
