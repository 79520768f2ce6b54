"""The template stencil agrees with NumPy, bounds its rounding closely, and refuses what makes no sense."""

import os
import random

import numpy as np
import pytest
from grids import BYTES, DTYPES, assert_some_right_and_none_wrong, axes, layout, lua, saved
from test_templates import alter, sets

SEEDS = range(int(os.environ.get("HEDDLE_SEEDS", 4)))
PADDING = {"clamp": "edge", "wrap": "wrap", "zero": "constant", "skip": "edge"}


def spec(heddle, args, body, rest='radius = 1, boundary = "clamp"'):
    return heddle.write(
        "grid.lua", f'return {{ template = "stencil", args = {{ {args} }},\nbody = [[{body}]],\n{rest} }}'
    )


def moved(array, offsets, boundary):
    padded = np.pad(array, [(abs(offset), abs(offset)) for offset in offsets], PADDING[boundary])
    return padded[tuple(slice(abs(o) + o, abs(o) + o + size) for o, size in zip(offsets, array.shape))]


def random_sum(draw, name, array, radius, star, boundary):
    """A weighted sum of some neighbours, as C++ and as its value. The C++ may hide its offsets in a constant."""
    terms, total = [], 0
    for weight in range(1, 5):
        offsets, along = [draw.randint(-most, most) for most in radius], draw.randrange(len(radius))
        offsets = [offset * (not star or d == along) for d, offset in enumerate(offsets)]
        hidden = draw.choice(["", "", " * one"])
        terms.append(f"{weight} * (int){name}({', '.join(f'{offset}{hidden}' for offset in offsets)})")
        total = total + weight * moved(array, offsets, boundary)
    return " + ".join(terms), total


def random_case(heddle, draw, boundary):
    rank, star = draw.choice([1, 2, 3, 3]), draw.random() < 0.5
    shape = [*(draw.choice([1, 2, 5, 9, 14]) for _ in range(rank - 1)), draw.choice([1, 3, 16, 16, 37, 48, 50, 80])]
    radius = [draw.choice([0, 1, 2, 3]) for _ in range(rank - 1)] + [draw.choice([1, 2, 5])]
    kinds = {name: draw.choice(list(DTYPES)) for name in "uwcyz"}
    numbers = np.random.default_rng(draw.getrandbits(32))
    shapes = dict.fromkeys("uwcyz", shape)
    shapes[draw.choice("wc")] = [draw.choice([size, size, 1]) for size in shape][draw.choice([0, 0, 1]) :] or [1]
    data = {name: numbers.integers(0, 10, shapes[name]) for name in "uwcz"}
    (first, y), (second, z) = (
        random_sum(draw, name, np.broadcast_to(data[name], shape), radius, star, boundary) for name in "uw"
    )
    y, z = y + np.arange(y.size).reshape(shape) % 7, z + data["z"] + data["c"]
    if boundary == "skip":
        inside = np.zeros(shape, bool)
        inside[tuple(slice(most, max(most, size - most)) for most, size in zip(radius, shape))] = True
        y, z = np.where(inside, y, 77), np.where(inside, z, data["z"])
    shared = layout(draw, shape)

    def argument(role, name, start):
        placed = shared if name != "w" and shapes[name] == shape else layout(draw, shapes[name])
        return f'{role}("{name}", "{kinds[name]}", {{ {placed}, {start} }})'

    def array(name, values, suffix=""):
        return saved(heddle, name + suffix, values.astype(DTYPES[kinds[name]]))

    args = [argument("inout" if n == "z" else "input", n, f"fill = {array(n, data[n])}") for n in "uwcz"]
    args.append(argument("output", "y", "init = 77" if boundary == "skip" else ""))
    body = f"const int one = 1; y = {first} + (int)(i % 7); z = (int)z + {second} + (int)c;"
    rest = f"""radius = {lua(radius)}, neighbours = "{"star" if star else "box"}", boundary = "{boundary}",
      expect = {{ y = {array("y", y, "_after")}, z = {array("z", z, "_after")} }},"""
    return ", ".join(args), body, rest, rank, 16 // max(BYTES[kind] for kind in kinds.values())


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_random_cases_agree_with_numpy(heddle, backend, seed):
    draw = random.Random(seed)
    args, body, rest, rank, widest = random_case(heddle, draw, list(PADDING)[seed % 4])
    values = {
        "staging": ["global", "shared", "async"],
        "width": sorted({1, 2, widest}),
        "block_x": [1, 5, 32],
        "ahead": [1, 3],
        "block_order": ["rows", "columns", "diagonal", "grouped"],
    }
    values |= {"items": [1, 2, 3], "block_y": [1, 3]} if rank > 1 else {}
    values |= {"depth": [2, 5, 20], "unroll": [1, 2], "block_z": [1, draw.choice([2, 3])]} if rank > 2 else {}
    options = ["--backend", backend, "--search", "random", "--seed", seed]
    options += ["--warp", 32 << (seed + seed // 4) % 2] if backend == "emu" else []
    rules = 'rules = { rule("one plane", function(v) return v.staging == "global" or v.block_z == 1 end) }'
    for chosen, budget in [(f"{axes(values)}, {rules}", 10), ('"auto"', 1)]:
        path = spec(heddle, args, body, f"{rest} axes = {chosen}")
        assert_some_right_and_none_wrong(heddle.variants("check", path, *options, "--budget", budget))


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_whole_vectors_serve_rows_that_are_not_aligned(heddle, backend, seed):
    draw = random.Random(seed)
    boundary, kind, star = list(PADDING)[seed % 4], draw.choice(["u8", "f16", "i32"]), draw.random() < 0.5
    shape = [*[draw.choice([7, 10])] * (seed // 2 % 2), draw.choice([11, 17]), 2 * draw.randint(30, 60) + 1]
    radius = [draw.choice([1, 2]) for _ in shape]
    u = np.random.default_rng(seed).integers(0, 10, shape)
    text, y = random_sum(draw, "u", u, radius, star, boundary)
    y = y + np.arange(y.size).reshape(shape) % 7
    if boundary == "skip":
        y = np.pad(
            y[tuple(slice(most, -most) for most in radius)], [(most, most) for most in radius], constant_values=77
        )
    place = f"shape = {lua(shape)}"
    args = f'output("y", "{kind}", {{ {place}, {"init = 77" if boundary == "skip" else ""} }}), '
    args += f'input("u", "{kind}", {{ {place}, fill = {saved(heddle, "u", u.astype(DTYPES[kind]))} }})'
    values = {"width": [2, 16 // BYTES[kind]], "items": [1, 3], "block_x": [2, 32], "block_y": [1, 3]}
    values |= {"depth": [2, 5], "unroll": [1, 2], "block_z": [1, 2]} if len(shape) > 2 else {}
    rest = f"""radius = {lua(radius)}, neighbours = "{"star" if star else "box"}", boundary = "{boundary}",
      expect = {{ y = {saved(heddle, "y", y.astype(DTYPES[kind]))} }}, axes = {axes(values)},
      cases = {{ axis("offset", {{ {draw.randrange(20)} }}) }}"""
    path = spec(heddle, args, f"const int one = 1; y = {text} + (int)(i % 7);", rest)
    variants = heddle.variants("check", path, "--backend", backend, "--search", "random", "--budget", 4)
    assert [v["status"] for v in variants] == ["ok"] * 4


def pair(kind="f32", shape=(12, 16), fill="nil"):
    grid = f"shape = {lua(shape)}"
    return f'output("y", "{kind}", {{ {grid} }}), input("u", "{kind}", {{ {grid}, fill = {fill} }})'


LAPLACIAN = "y = (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1)) / 3 - u(0, 0) * 4 / 3;"
# The same, rounded in another order; and with one more point, of little weight.
REORDERED = (
    "y = (u(-1, 0) - u(0, 0)) / 3 + (u(1, 0) - u(0, 0)) / 3 + (u(0, -1) - u(0, 0)) / 3 + (u(0, 1) - u(0, 0)) / 3;"
)
WITH_A_POINT = REORDERED + " y += u(0, 1) / {};"


@pytest.mark.parametrize(("kind", "weight"), [("f32", 20000), ("f64", 1e12), ("bf16", 50), ("f16", 500)])
@pytest.mark.slow
def test_the_bound_allows_rounding_where_terms_cancel_but_no_other_point(heddle, backend, kind, weight):
    def status(body):
        # Only the variant's body is changed.
        functions = f'${{(problem.body.functions:gsub("y = %([^\\n]*", "{body}"))}}'
        altered = alter(heddle, "stencil/stencil.cu.in", "${problem.body.functions}", functions)
        path = spec(heddle, pair(kind, fill="uniform(1000, 1010)"), LAPLACIAN)
        return heddle.variants("check", path, "--backend", backend, *altered, status=None)[0]["status"]

    assert status(REORDERED) == "ok"
    assert status(WITH_A_POINT.format(weight)) == "wrong"


def test_a_blur_of_bytes_rounds_as_numpy_does(heddle, backend):
    u = np.random.default_rng(0).integers(0, 256, (24, 64), "u1")
    padded, side, middle = np.pad(u, ((1, 1), (0, 0)), "edge"), np.float32(0.1), np.float32(0.8)
    answer = saved(heddle, "y", (side * padded[:-2] + middle * u + side * padded[2:]).astype("u1"))
    args = f"""output("y", "u8", {{ shape = {{ 24, 64 }} }}),
      input("u", "u8", {{ shape = {{ 24, 64 }}, fill = {saved(heddle, "u", u)} }})"""
    body = "y = 0.1f * u(-1, 0) + 0.8f * u(0, 0) + 0.1f * u(1, 0);"  # a thread's rows share the outer products
    path = spec(heddle, args, body, f'radius = 1, boundary = "clamp", expect = {{ y = {answer} }}')
    variants = heddle.variants("check", path, "--backend", backend, *sets("items=1,8"))
    assert [variant["status"] for variant in variants] == ["ok"] * 2
    assert "--fmad=false" in heddle("gen", path, "--arch", "sm_90", "--emit", "plan").stdout
    assert {variant["status"] for variant in heddle.variants("build", path, "--arch", "sm_90,gfx942")} == {"built"}


def test_a_rim_that_is_skipped_must_stay_unwritten(heddle, backend):
    path = spec(heddle, pair(), LAPLACIAN, 'radius = 1, boundary = "skip"')
    assert heddle.variants("check", path, "--backend", backend, *sets("width=4"))[0]["status"] == "ok"
    altered = alter(heddle, "stencil/stencil.cu.in", "y >= ${rim[2]}", "y >= 0")
    assert heddle.variants("check", path, "--backend", backend, *altered, status=1)[0]["status"] == "wrong"


def test_a_grid_that_is_all_rim_is_right(heddle, backend):
    path = spec(heddle, pair(shape=(2, 9)), LAPLACIAN, 'radius = 1, boundary = "skip"')
    assert heddle.variants("check", path, "--backend", backend)[0]["status"] == "ok"


def test_broadcast_inputs_keep_whole_vectors(heddle, backend):
    args = pair() + ', input("row", "f16", { shape = { 12, 1 } }), input("column", "f32", { shape = { 16 } })'
    answer = (
        "(i >= 16 and i % 16 < 15 and at.row[i // 16 - 1] or 0) + at.column[i % 16] * (i < 176 and at.u[i + 16] or 0)"
    )
    rest = f'radius = 1, boundary = "zero", expect = {{ y = function(i, at) return {answer} end }}'
    path = spec(heddle, args, "y = row(-1, 1) + column * u(1, 0);", rest)
    variants = heddle.variants("check", path, "--backend", backend, *sets("width=4", "staging=global,shared"))
    assert [(v["status"], v["bytes"]) for v in variants] == [("ok", 2 * 192 * 4 + 12 * 2 + 16 * 4)] * 2


@pytest.mark.parametrize(
    "body",
    [
        "y = u(0, 1) / u(0, 0);",
        "y = table[u(0, 0) - 1] + u(0, 1);",
        "const auto at = [&](int k) { return table[k - 1]; }; y = at(u(0, 0)) + u(0, 1);",
        "y = u(0, u(0, 0));",
    ],
)
def test_a_body_sees_only_values_of_its_own_points(heddle, backend, body):
    args = """output("y", "f32", { shape = { 5, 6 } }), input("u", "i32", { shape = { 5, 6 }, fill = 1 }),
      input("table", "f32", { length = 1, lookup = true })"""
    path = spec(heddle, args, body, 'radius = 1, boundary = "zero"')
    tile = sets("items=4", "block_x=8", "block_y=2", "staging=shared")
    assert heddle.variants("check", path, "--backend", backend, *tile)[0]["status"] == "ok"


@pytest.mark.parametrize(("shape", "radius"), [((5, 70), 32), ((3, 4, 20), 8)])
def test_auto_serves_a_box_too_large_for_a_window(heddle, backend, shape, radius):
    u = np.random.default_rng(0).integers(0, 100, shape, "i4")
    y = np.pad(u, radius, "edge")[tuple(slice(2 * radius, None) for _ in shape)] - u
    args = f"""output("y", "i32", {{ shape = {lua(shape)} }}),
      input("u", "i32", {{ shape = {lua(shape)}, fill = {saved(heddle, "u", u)} }})"""
    body = f"y = u({', '.join([str(radius)] * len(shape))}) - u({', '.join('0' * len(shape))});"
    rest = f'radius = {radius}, boundary = "clamp", axes = "auto", expect = {{ y = {saved(heddle, "y", y)} }}'
    variants = heddle.variants("check", spec(heddle, args, body, rest), "--backend", backend)
    assert {variant["status"] for variant in variants} == {"ok"}


@pytest.mark.slow
def test_shipped_spec_is_right(heddle, backend):
    variants = heddle.variants("check", "stencil", "--backend", backend, "--budget", 1)
    assert {(v["status"], v["checked_by"]) for v in variants} == {("ok", "reference")}


@pytest.mark.slow
@pytest.mark.parametrize(("arch", "staging"), [("sm_90", "global,async"), ("gfx942", "global,shared")])
def test_a_loop_over_weights_keeps_its_window_in_registers(heddle, arch, staging):
    args = pair(shape=(64, 64)) + ', input("weights", "f32", { length = 49, lookup = true })'
    body = """y = 0;
      for (int a = -3; a <= 3; a++)
        for (int b = -3; b <= 3; b++)
          y += weights[a * 7 + b + 24] * u(a, b);"""
    path = spec(heddle, args, body, 'radius = 3, boundary = "wrap"')
    variants = heddle.variants("build", path, "--arch", arch, *sets(f"staging={staging}", "width=4"))
    assert {(v["status"], v["spill_bytes"]) for v in variants} == {("built", 0)}


def test_sizes_are_arguments(heddle):
    args = 'output("y", "f32", { shape = { v.side, 7, v.side } }), input("u", "f32", { shape = { v.side, 7, v.side } })'
    text = f"""return {{ template = "stencil", cases = {{ axis("side", {{ 4, 100 }}) }}, radius = 1, boundary = "zero",
      args = function(v) return {{ {args} }} end, body = "y = u(1, 1, 1);" }}"""
    variants = heddle.variants("gen", heddle.write("grid.lua", text), "--arch", "sm_90", *sets("width=4"))
    assert len(variants) == 2
    assert len({v["source_hash"] for v in variants}) == 1


STAR = 'radius = 1, boundary = "clamp", neighbours = "star"'
OTHER = ', input("w", "f32", { shape = { 12, 15 } })'


@pytest.mark.parametrize(
    ("args", "body", "rest", "message"),
    [
        (pair() + OTHER, "y = w(0, 0);", STAR, "the shapes of y, (12, 16), and of w, (12, 15), do not broadcast"),
        (pair().replace("12", "1", 1), "y = u;", STAR, "y has the shape (1, 16), and stencil writes it at each point"),
        (pair(shape=(2, 2, 2, 2)), "y = u;", STAR, "one to three dimensions"),
        (
            pair(),
            "y = u(0, -2);",
            STAR,
            "grid.lua:2: the body reads u(0, -2), and the offset -2 is beyond the radius of 1",
        ),
        (pair(), "y = u(1, 1);", STAR, "u(1, 1), which is off the star"),
        (pair(), "y = u(0, 1) - u;", STAR, "both with offsets and without: write u(0, 0) for the point itself"),
        (pair(), "y = u(0, -0.5f);", STAR, "u(0, -0.5), and an offset is a whole number"),
        (pair(), "y = u(1);", STAR, "u has 2 dimensions"),
        (pair(), "y = 0; for (int d = 0; d < 3; d++) y += u(d, 0);", STAR, "offset beyond the radius"),
        (pair(), "y = 0; for (int d = 0; d < 2; d++) y += u(d, d);", STAR, "offset off the star"),
        (pair().replace("input", "inout"), "y = u(0, 1);", STAR, "only an input has neighbours"),
        (pair(), "y = u;", 'boundary = "clamp"', "radius must be a whole number"),
        (pair(), "y = u;", 'radius = { 1 }, boundary = "clamp"', "or a list of 2"),
        (pair(), "y = u;", 'radius = 1, boundary = "mirror"', "one of clamp, wrap, zero, skip, not mirror"),
    ],
)
def test_errors(heddle, args, body, rest, message):
    done = heddle("check", spec(heddle, args, body, rest), "--backend", "emu", status=None)
    assert done.returncode != 0
    assert message in done.stdout + done.stderr
