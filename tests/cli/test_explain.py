"""`heddle explain`: the figures of generated kernels, and the picture."""

import pytest

from conftest import ROOT

COPY = """return {
  about = "Copy", template = "map",
  cases = { axis("n", { 64 * Mi }), axis("stride", { 1 }), axis("offset", { 0 }) },
  small = { n = { 1, 4099 } },
  axes = { axis("layout", { "coalesced" }), axis("items", { 4 }), axis("block", { 128 }) },
  args = { output("to", "f32"), input("from", "f32") },
  body = "to = from;",
}"""


def sets(**values):
    return [word for name, value in values.items() for word in ("--set", f"{name}={value}")]


def figures(variants, field, *names):
    return {tuple({**v["case"], **v["axes"]}[name] for name in names): v.get(field) for v in variants}


@pytest.fixture
def copy(heddle):
    return heddle.write("copy.lua", COPY)


@pytest.mark.parametrize("size", [{}, {"n": 4099}], ids=["own size", "ragged size"])
def test_strides_and_offsets_give_whole_sectors(heddle, copy, size):
    variants = heddle.variants("explain", copy, *sets(stride="1,2,8", offset="0,1", **size))
    wanted = {(1, 0): 4, (1, 1): 5, (2, 0): 8, (2, 1): 8, (8, 0): 32, (8, 1): 32}
    for kind in "load", "store":
        assert figures(variants, f"{kind}_sectors_per_request", "stride", "offset") == wanted
        used = figures(variants, f"{kind}_efficiency", "stride", "offset")
        assert used == pytest.approx({case: 4 / sectors for case, sectors in wanted.items()})
    assert all(v["status"] == "ok" and "time_us" not in v and "bank_conflicts" not in v for v in variants)


def test_a_users_layout_is_traced(heddle, copy):
    heddle.write(
        "layouts/pairs.lua", 'return { about = "Pairs", slot = "item / 2 * 2 * BLOCK + thread * 2 + item % 2" }'
    )
    variants = heddle.variants("explain", copy, *sets(layout="coalesced,linear,pairs"))
    assert figures(variants, "load_sectors_per_request", "layout") == {
        ("coalesced",): 4,
        ("linear",): 16,
        ("pairs",): 8,
    }


def test_padding_and_swizzling_cure_a_transposes_conflicts(heddle):
    one = sets(tile_rows=32, tile_columns=32, items=4, width=1, block_order="rows")
    variants = heddle.variants("explain", "transpose", *one, *sets(method="naive,shared,padded,swizzled"))
    conflicts = figures(variants, "load_bank_conflicts", "method")
    assert conflicts == {("naive",): None, ("shared",): 31, ("padded",): 0, ("swizzled",): 0}
    assert sorted(figures(variants, "store_sectors_per_request", "method").values()) == [4, 4, 4, 32]


def test_a_filter_idles_lanes_without_merging_requests(heddle):
    spec = COPY.replace('"map"', '"reduce", combine = "sum"').replace('output("to", "f32")', 'output("total", "f32")')
    spec = spec.replace('"to = from;"', '{ "keep = i % 4 == i / 128 % 4;", "value = from;" }')
    heddle.write("filter.lua", spec)
    for variant in heddle.variants("explain", "filter.lua", *sets(staging="global", finish="atomic,two_pass")):
        assert (variant["load_sectors_per_request"], variant["load_efficiency"]) == (4, 0.25)


def test_one_variant_is_drawn(heddle, copy):
    shown = heddle("explain", copy, *sets(stride=2)).stdout
    assert "Load from from, 4 bytes a lane: 8 sectors, 50% used\n        0 | 0  .  1  .  2  .  3  . | 4 " in shown
    assert "Store to to" in shown
    assert "--id" in heddle("explain", copy, *sets(stride="1,2")).stdout

    (variant,) = heddle.variants("explain", copy, *sets(stride=2))
    first = variant["access_picture"]["requests"][0]
    assert (first["kind"], first["buffer"], first["offsets"]) == ("load", "from", list(range(0, 256, 8)))


def test_ids_of_other_commands_are_understood(heddle, copy):
    both = sets(stride="1,8")
    for command in ["gen"], ["check", "--backend", "emu"], ["explain"]:
        chosen = next(v for v in heddle.variants(*command, copy, *both) if v["case"]["stride"] == 8)
        (variant,) = heddle.variants("explain", copy, *both, "--id", chosen["id"][:8])
        assert variant["load_sectors_per_request"] == 32
    assert "ffffffff" in heddle("explain", copy, "--id", "ffffffff", status=2).stderr


def test_wide_warps_touch_twice_the_sectors(heddle, copy):
    (variant,) = heddle.variants("explain", copy, "--warp", 64)
    assert variant["load_sectors_per_request"] == 8


PLAIN = """return {
  about = "Plain", source = "plain.cu", entry = "k", cases = { axis("n", { 1024 }) }, axes = { axis("STEP", { 1, 4 }) },
  args = { output("y", "f32"), input("x", "f32", { length = 4096 }) }, launch = { grid = 8, block = 128 },
}"""


def test_plain_source_is_traced_and_its_faults_are_told(heddle):
    heddle.write("plain.lua", PLAIN)
    kernel = "__global__ void k(float *y, const float *x) { int i = blockIdx.x * 128 + threadIdx.x; y[i] = x[%s]; }"
    heddle.write("plain.cu", kernel % "i * STEP")
    assert figures(heddle.variants("explain", "plain.lua"), "load_sectors_per_request", "STEP") == {(1,): 4, (4,): 16}
    heddle.write("plain.cu", kernel % "i - STEP * 1000000")
    assert "before the start of a buffer" in heddle("explain", "plain.lua", status=1).stdout


def test_lanes_that_skip_a_load_do_not_join_it_in_the_loops_next_turn(heddle):
    """Half the lanes load in each turn. Those of two turns together would use whole sectors."""
    heddle.write("plain.lua", PLAIN)
    kernel = """__device__ void add(float &sum, const float *x, int i, int t) { if ((i + t) % 2) sum += x[i]; }
    __global__ void k(float *y, const float *x) {
        int i = blockIdx.x * 128 + threadIdx.x, t = 0;
        float sum = 0;
        if (STEP == 1)
            do add(sum, x, i, t); while (++t < 4);
        while (t < 4) { if ((i + t++) % 2) continue; sum += x[i]; }
        y[i] = sum;
    }"""
    heddle.write("plain.cu", kernel)
    assert figures(heddle.variants("explain", "plain.lua"), "load_efficiency", "STEP") == {(1,): 0.5, (4,): 0.5}


def test_a_missing_compiler_says_what_to_install(heddle, copy):
    assert "install g++" in heddle("explain", copy, env={"CXX": "no-such-compiler"}, status=3).stderr


ROWS = """return {
  about = "Rows", template = "map",
  cases = { axis("rows", { 4096 }), axis("columns", { 8192, 8193 }) }, small = { rows = { 3 }, columns = { 1, 70 } },
  axes = { axis("layout", { "coalesced" }), axis("items", { 1 }), axis("block", { 128 }) },
  args = function(v)
    local shape = { v.rows, 128 }
    local padded = { shape = shape, strides = { v.columns + 128, 1 } }
    return { output("to", "f32", { shape = shape }), input("from", "f32", padded) }
  end,
  body = "to = from;",
}"""


def test_a_stand_in_size_keeps_the_real_alignment(heddle):
    """Seven rows in eight start inside a sector where their pitch is odd."""
    aligned, odd = heddle.variants("explain", heddle.write("rows.lua", ROWS))
    assert [variant["case"]["columns"] % 32 for variant in (aligned, odd)] == [0, 1]
    assert aligned["load_sectors_per_request"] == 4
    assert odd["load_sectors_per_request"] == pytest.approx(4 + 7 / 8, abs=0.03)


@pytest.mark.parametrize(
    ("real", "traced"),
    [("32, 8192", [256, 32]), ("8, 16, 32, 64, 8192, 8193", [256, 257, 8, 16]), ("1, 70, 8192", [1, 70])],
    ids=["aligned", "many", "a list"],
)
def test_a_case_that_is_small_already_leaves_the_others_their_alignment(heddle, real, traced):
    variants = heddle.variants("explain", heddle.write("rows.lua", ROWS.replace("8192, 8193", real)))
    assert [v["case"]["columns"] for v in variants] == traced
    assert all((v["load_sectors_per_request"] == 4) == (v["case"]["columns"] % 8 == 0) for v in variants)


CUBE = """return {
  about = "Cube", template = "stencil", cases = { axis("side", { 512 }) }, small = { side = { 2, 11 } },
  axes = { axis("staging", { "global" }), axis("width", { 1 }), axis("block_x", { 32 }), axis("block_y", { 4 }) },
  args = function(v)
    local grid = { shape = { v.side, v.side, v.side } }
    return { output("after", "f32", grid), input("u", "f32", grid) }
  end,
  radius = 1, neighbours = "star", boundary = "clamp",
  body = "after = u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) + u(0, 0, 1) - 6 * u(0, 0, 0);",
}"""


def test_a_shape_that_comes_from_a_division_keeps_its_alignment(heddle):
    """The real rows have 1 Mi elements. Those of the first stand-in, 65,536, would have 21,845."""
    matrix = "{ shape = { 3, v.n // 3 } }"
    spec = f"""return {{
      template = "map", cases = {{ axis("n", {{ 3 * Mi }}) }}, small = {{ n = {{ 30 }} }}, body = "y = x + row;",
      args = function(v)
        return {{ output("y", "f32", {matrix}), input("x", "f32", {matrix}),
          input("row", "f32", {{ shape = {{ v.n // 3 }} }}) }}
      end,
    }}"""
    (variant,) = heddle.variants("explain", heddle.write("thirds.lua", spec))
    assert (variant["traced_case"], variant["load_sectors_per_request"]) == ({"n": 65568}, 4)


def test_a_ragged_end_weighs_no_more_than_in_the_real_row(heddle):
    """With 64 tokens given outright it is 14.55, and in rows of 259 it would be 6."""
    values = ["width=8", "items=2", "block=512", "traversal=tiled", "staging=local"]
    spec = heddle.write("ragged.lua", (ROOT / "specs/bias_gelu.lua").read_text().replace("4096, 4099", "4099"))
    (variant,) = heddle.variants("explain", spec, "--budget", 1, *(f"--set={each}" for each in values))
    assert variant["traced_case"] == {"tokens": 256, "hidden": 4099}
    assert variant["load_sectors_per_request"] == pytest.approx(14.55, abs=0.3)


def test_a_stencil_is_traced_on_rows_that_have_a_middle(heddle):
    """Two of its seven loads take a fifth sector, but at the row's ends."""
    (variant,) = heddle.variants("explain", heddle.write("cube.lua", CUBE))
    assert variant["traced_case"] == {"side": 128}
    assert variant["load_sectors_per_request"] == pytest.approx(4 + 2 / 7 * 3 / 4, abs=0.05)
