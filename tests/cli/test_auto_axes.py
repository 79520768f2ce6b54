"""axes = "auto": a template's suggestions behave as any other space."""

import itertools

import pytest

TEMPLATE = """return {
  parameters = {
    parameter("n", nil, { case = true, least = 1 }),
    parameter("block", 64, { least = 1 }),
    parameter("items", 1, { least = 1 }),
    parameter("order", "up", { values = { "up", "down" } }),
  },
  suggest = function(v, job)
    local most = v.n // 1024 * job.args[1].element_bytes
    return { { block = { device.warp, 128 }, items = { 1, most } }, { order = "down" } }
  end,
  plan = function(v, job)
    local unit = render("counting.cu.in", { ITEMS = v.items, DOWN = v.order == "down" })
    local args = { job.args[1], scalar("n", "u32", v.n) }
    local grid = cdiv(v.n, v.block * v.items)
    return { steps = { launch(unit, "hd_count", { grid = grid, block = v.block, args = args }) } }
  end,
}"""

KERNEL = """extern "C" __global__ void hd_count(int *y, unsigned n)
{
    for (unsigned k = 0; k < ${ITEMS}; k++) {
        const unsigned i = (blockIdx.x * blockDim.x + threadIdx.x) * ${ITEMS} + ${DOWN and ITEMS - 1 .. " - k" or "k"};
        if (i < n)
            y[i] = i;
    }
}
"""

SPEC = """return {
  template = "counting",
  cases = { axis("n", { 1024, 4096 }) },
  small = { n = { 77 } },
  axes = "auto",
  args = { output("y", "i32") },
  expect = { y = function(i) return i end },
}"""


@pytest.fixture
def spec(heddle):
    heddle.write("counting.lua", TEMPLATE)
    heddle.write("counting.cu.in", KERNEL)
    return heddle.write("s.lua", SPEC)


def labels(variants):
    return sorted((v["case"]["n"], v["axes"]["block"], v["axes"]["items"], v["axes"]["order"]) for v in variants)


def suggested(warp=32):
    products = [itertools.product([n], [warp, 128], [1, n // 256], ["up"]) for n in (1024, 4096)]
    return sorted([*itertools.chain(*products), (1024, 64, 1, "down"), (4096, 64, 1, "down")])


@pytest.mark.parametrize(("arch", "warp"), [("sm_90", 32), ("gfx90a", 64)])
def test_each_case_has_its_own_suggestions_for_the_target(heddle, spec, arch, warp):
    assert labels(heddle.variants("gen", spec, "--arch", arch)) == suggested(warp)
    assert heddle.json("space", spec, "--arch", arch)["runs"][0]["valid"] == 10


def test_set_gives_an_axis_its_values_in_every_suggestion(heddle, spec):
    wanted = sorted({(n, block, items, order) for n, _, items, order in suggested() for block in (96, 128)})
    assert labels(heddle.variants("gen", spec, "--set", "block=96,128")) == wanted


def test_ids_are_those_of_a_list_of_axes(heddle, spec):
    automatic = {v["id"] for v in heddle.variants("gen", spec) if v["axes"]["order"] == "up" and v["case"]["n"] == 1024}
    heddle.write("s.lua", SPEC.replace('"auto"', '{ axis("items", { 1, 4 }), axis("block", { 32, 128 }) }'))
    assert {v["id"] for v in heddle.variants("gen", spec, "--set", "n=1024")} == automatic


def test_shards_split_the_suggestions_evenly(heddle, spec):
    parts = [labels(heddle.variants("gen", spec, "--shard", f"{k}/2")) for k in range(2)]
    assert len(parts[0]) == len(parts[1]) and sorted(parts[0] + parts[1]) == suggested()


def test_a_small_case_has_the_variants_of_the_full_ones(heddle, spec):
    variants = heddle.variants("check", spec, "--backend", "emu")
    assert labels(variants) == sorted({(77, *label[1:]) for label in suggested()})
    assert {variant["status"] for variant in variants} == {"ok"}
    winner = next(variant for variant in heddle.variants("gen", spec) if variant["axes"]["items"] == 16)
    (checked,) = heddle.variants("check", spec, "--backend", "emu", "--id", winner["id"])
    assert (checked["axes"], checked["status"]) == (winner["axes"], "ok")


def test_explain_traces_the_variants_of_the_full_cases(heddle, spec):
    traced = {label[1:] for label in labels(heddle.variants("explain", spec))}
    assert traced == {label[1:] for label in suggested()}


def test_a_suggested_variant_is_exported(heddle, spec):
    chosen = next(variant for variant in heddle.variants("gen", spec) if variant["axes"]["items"] == 16)
    heddle("export", spec, "--id", chosen["id"], "--to", "shipped")
    assert any("k < 16;" in path.read_text() for path in (heddle.folder / "shipped").glob("*.cu"))


def test_the_emulator_checks_a_sample_of_many_suggestions(heddle, spec):
    heddle.write("counting.lua", TEMPLATE.replace("{ device.warp, 128 }", "range(1, 100)"))
    assert [variant["status"] for variant in heddle.variants("check", spec, "--backend", "emu")] == ["ok"] * 16


def test_a_case_that_a_rule_removes_is_not_asked_about(heddle, spec):
    args = 'args = function(v) assert(v.n == 1024) return { output("y", "i32") } end'
    rules = 'rules = { rule("short", function(v) return v.n == 1024 end) }'
    heddle.write("s.lua", SPEC.replace('args = { output("y", "i32") }', f"{args}, {rules}"))
    assert labels(heddle.variants("gen", spec)) == suggested()[:5]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("suggest =", "metrics =", 's.lua:5: axes = "auto" needs a template that suggests variants'),
        ("{ order =", "{ ordre =", "counting.lua:8: unknown axis in a suggestion 'ordre'"),
        ('order = "down" }', 'order = "dwon" }', "counting.lua:8: unknown order 'dwon'"),
        ("{ 1, most }", "range(1, 600)", "over the limit of 1024"),
    ],
)
def test_bad_suggestions_are_refused(heddle, spec, old, new, cause):
    heddle.write("counting.lua", TEMPLATE.replace(old, new))
    assert cause in heddle("space", spec, status=2).stderr
