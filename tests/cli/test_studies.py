"""The memory studies: each is right as shipped, builds for both vendors, and is caught when sabotaged."""

import struct
from pathlib import Path

import pytest

TEMPLATES = Path(__file__).parent.parent.parent / "templates"
STUDIES = ["particles", "gather", "scatter", "banks", "transfer", "latency", "footprint"]


def sets(**values):
    return [word for name, value in values.items() for word in ("--set", f"{name}={value}")]


def statuses(variants):
    return {variant["status"] for variant in variants}


@pytest.mark.parametrize("spec", STUDIES)
def test_every_variant_is_right(heddle, backend, spec):
    variants = heddle.variants("check", spec, "--backend", backend)
    assert {(variant["status"], variant["checked_by"]) for variant in variants} == {("ok", "reference")}


@pytest.mark.slow
@pytest.mark.parametrize("spec", STUDIES)
def test_every_variant_is_right_with_wide_warps(heddle, spec):
    assert statuses(heddle.variants("check", spec, "--backend", "emu", "--warp", 64)) == {"ok"}


@pytest.mark.slow
@pytest.mark.parametrize("arch", ["sm_75", "gfx90a"])
@pytest.mark.parametrize("spec", STUDIES)
def test_builds_for_both_vendors(heddle, spec, arch):
    fewer = {"latency": sets(footprint="4Ki", order="random"), "transfer": sets(direction="round_trip")}.get(spec, [])
    assert statuses(heddle.variants("build", spec, "--arch", arch, *fewer)) == {"built"}


ONE_CHASE = sets(footprint=4740, order="random", path="l1")
SABOTAGE = {
    "a chain of two cycles": ("latency", "latency/link.cu.in", "(rank + 1) % nodes", "(rank + 2) % nodes", []),
    "a broken link that the chase never reaches": (
        "latency",
        "latency/link.cu.in",
        "(rank + 1) % nodes",
        "rank == 7000 ? 0 : (rank + 1) % nodes",
        sets(footprint="1Mi"),
    ),
    "a load left out": ("latency", "latency/chase.cu.in", "k = 0; k < Loads", "k = 1; k < Loads", []),
    "a trace out of step": ("latency", "latency/chase.cu.in", "= trace_words[k]", "= trace_words[0]", sets(trace=5)),
    "a dropped chunk": ("transfer", "transfer/template.lua", "for k = 0, chunks - 1", "for k = 1, chunks - 1", []),
    "a short chunk": ("transfer", "transfer/template.lua", "(last - first) * size,", "(last - first) * size - 1,", []),
    "a lazy kernel": ("transfer", "transfer/stir.cu.in", "round = 0", "round = 1", sets(direction="round_trip")),
    "a dropped tail": ("footprint", "footprint/read.cu.in", "k < reads; k", "k + 1 < reads; k", []),
    "padding left out": ("banks", "banks/read.cu.in", "row * (ROW + PADDING)", "row * ROW", []),
    "an ignored index": ("gather", "indexed/move.cu.in", 'GATHER and "places[item]"', 'GATHER and "first"', []),
    "an index that repeats": ("scatter", "indexed/shuffle.cu.in", "index[i] = target", "index[i] = target & ~1u", []),
    "a record left out": ("particles", "records/update.cu.in", "hd_k >= hd_n", "hd_k + 1 >= hd_n", []),
    "misplaced fields": ("particles", "records/arrangement.lua", "aosoa = v.group", "aosoa = v.group * 2", []),
}
FEW = {
    "latency": ONE_CHASE,
    "transfer": sets(bytes=4108, memory="pinned", mode="async", streams=4),
    "footprint": sets(footprint=4112, load="default"),
    "banks": sets(stride=2, padding=1),
    "gather": sets(n=4099, order="random", items=1, load="default"),
    "scatter": sets(n=4099, order="random", items=1, store="default"),
    "particles": sets(n=1027, record="aosoa", width=2, block=128),
}


@pytest.mark.parametrize("fault", SABOTAGE)
@pytest.mark.slow
def test_a_sabotaged_copy_is_wrong(heddle, backend, fault):
    spec, file, right, wrong, more = SABOTAGE[fault]
    text = (TEMPLATES / file).read_text()
    assert text.count(right) == 1
    heddle.write(f"mine/templates/{file}", text.replace(right, wrong))
    variants = heddle.variants("check", spec, "--backend", backend, "--path", "mine", *FEW[spec], *more, status=1)
    assert statuses(variants) == {"wrong"}


@pytest.mark.parametrize("order", ["sequential", "random"])
def test_the_trace_goes_round_every_node(heddle, backend, order):
    options = sets(footprint=37 * 64 + 8, stride=64, order=order, path="l2", trace=74)
    metrics = heddle.variants("run", "latency", "--backend", backend, *options)[0]["metrics"]
    lap = metrics["trace_index"][:37]
    assert metrics["trace_index"] == lap + lap
    assert sorted(lap) == [16 * node for node in range(37)]
    neighbours = sum(after == before + 16 for before, after in zip(lap, lap[1:]))
    assert neighbours >= 35 if order == "sequential" else neighbours < 6
    if backend == "emu":
        assert set(metrics) == {"trace_index"}
    else:
        assert sum(metrics["trace_cycles"]) / 74 == pytest.approx(metrics["cycles"], rel=0.15)


@pytest.mark.parametrize(
    ("spec", "options", "reason"),
    [
        ("latency", sets(path="constant", footprint="65540"), "64 KiB"),
        ("latency", sets(path="shared", footprint="227Ki"), "shared memory"),
        ("latency", sets(footprint=64), "smaller than one stride"),
        ("latency", [*sets(path="texture"), "--arch", "gfx942"], "no textures"),
        ("footprint", [*sets(load="texture"), "--arch", "gfx942"], "no textures"),
        ("banks", sets(stride=512), "shared memory"),
        ("transfer", sets(bytes=3, streams=4), "more chunks"),
        ("particles", sets(width=8), "widest access"),
        ("particles", sets(record="aosoa", group=2, width=4), "end of a group"),
    ],
)
def test_what_cannot_be_done_is_skipped(heddle, spec, options, reason):
    variants = heddle.variants("gen", spec, *options)
    assert {(variant["status"], reason in variant["reason"]) for variant in variants} == {("skipped", True)}


@pytest.mark.parametrize(("values", "message"), [({"stride": 6}, "multiple of 4"), ({"trace": "yes"}, "trace must")])
def test_bad_values_are_refused(heddle, values, message):
    assert message in heddle("gen", "latency", *sets(**values), status=2).stderr


def test_particles_move_the_same_bytes_in_every_arrangement(heddle):
    assert {variant["bytes"] for variant in heddle.variants("gen", "particles", *sets(n=1000))} == {48 * 1000}


def test_a_users_own_records(heddle, backend):
    heddle.write(
        "orders.lua",
        """return {
          template = "records",
          cases = { axis("n", { 1, 1031 }) },
          axes = { axis("record", { "aos", "soa", "aosoa" }), axis("width", { 1, 2 }), axis("group", { 4 }),
                   axis("items", { 3 }), axis("bonus", { 7 }) },
          args = { inout("flags", "u8"), input("price", "f64"), input("note", "u16"), output("total", "f64"),
                   input("count", "i32", { fill = uniform(1, 9) }), inout("weight", "f16"), scalar("cap", "i32", 5) },
          locals = { many = "i32" },
          body = { "many = count > cap;", "total = price * (count + bonus); flags ^= many + (i & 2); weight *= 2;" },
        }""",
    )
    variants = heddle.variants("check", "orders.lua", "--backend", backend)
    assert statuses(variants) == {"ok"}
    assert {variant["bytes"] // variant["case"]["n"] for variant in variants} == {2 + 8 + 8 + 4 + 4}


def test_the_manuals_record_example(heddle):
    heddle.write("accounts.lua", (TEMPLATES.parent / "docs/studies.md").read_text().split("```lua")[1].split("```")[0])
    assert statuses(heddle.variants("check", "accounts.lua", "--backend", "emu", *sets(width=4))) == {"ok"}


INDEXED = """return {
  template = "gather",
  cases = { axis("n", { 1000 }), axis("order", { "%s" }), axis("window", { %d }) },
  args = { output("to", "u64", { read = true }), input("from", "u64", { fill = iota() }), input("index", "i32", %s) },
  metrics = function(v, out) return { taken = table.move(out.to, 0, v.n - 1, 1, {}) } end,
}"""


@pytest.mark.parametrize(("order", "window", "span"), [("sequential", 0, 1), ("window", 96, 96), ("random", 0, 1000)])
def test_an_index_is_shuffled_within_its_windows(heddle, order, window, span):
    heddle.write("taken.lua", INDEXED % (order, window, "{}"))
    taken = heddle.variants("check", "taken.lua", "--backend", "emu")[0]["metrics"]["taken"]
    assert sorted(taken) == list(range(1000))
    assert all(source // span == i // span for i, source in enumerate(taken))
    assert sum(abs(source - i) for i, source in enumerate(taken)) / 1000 == pytest.approx((span - 1) / 3, rel=0.15)


def test_an_index_from_a_file(heddle):
    index = [i * i % 1000 for i in range(1000)]
    heddle.write("index.bin", struct.pack("<1000i", *index))
    heddle.write("taken.lua", INDEXED % ("given", 0, '{ fill = "index.bin" }'))
    assert heddle.variants("check", "taken.lua", "--backend", "emu")[0]["metrics"]["taken"] == index
