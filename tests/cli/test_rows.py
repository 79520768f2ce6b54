"""The template rows: right against NumPy, strict with a lost warp, and clear about what it refuses."""

import math
import random
import re

import numpy as np
import pytest

from conftest import ROOT

SHIPPED = ["softmax", "rmsnorm", "layernorm", "column_sum"]
DTYPES = {"f16": "f2", "f32": "f4", "f64": "f8", "u8": "u1", "i8": "i1", "i16": "i2", "i32": "i4", "i64": "i8"}
FLOATS = ["f16", "bf16", "f32", "f64", "f8e5m2"]


def sets(**values):
    return [word for name, value in values.items() for word in ("--set", f"{name}={value}")]


def statuses(variants):
    return {variant["status"] for variant in variants}


def lua(values):
    return "{ " + ", ".join(map(str, values)) + " }"


def encoded(values, kind):
    """The bits of the nearest values of a type, and those values. NumPy lacks two, which are halves of ones it has."""
    if kind in DTYPES:
        stored = values.astype(DTYPES[kind])
        return stored, stored.astype("f8" if kind[0] == "f" else "i8")
    wide, whole, half = ("f4", "u4", "u2") if kind == "bf16" else ("f2", "u2", "u1")
    shift, bits = 8 * np.dtype(half).itemsize, values.astype(wide).view(whole)
    bits = (bits + (1 << shift - 1)) >> shift
    return bits.astype(half), (bits << shift).view(wide).astype("f8")


class Problem:
    """A spec of random shape, whose inputs and answers are files."""

    def __init__(self, heddle, seed):
        self.heddle, self.draw, self.numbers = heddle, random.Random(seed), np.random.default_rng(seed)
        self.shape = [self.draw.choice([1, 2, 3, 8, 13, 24]) for _ in range(self.draw.randint(1, 3))]
        self.along = self.draw.choice([len(self.shape) - 1, self.draw.randrange(len(self.shape))])
        self.shape[self.along] = self.draw.choice([1, 2, 7, 32, 33, 96, 211, 530])
        self.per_row = [1 if d == self.along else size for d, size in enumerate(self.shape)]
        self.per_element = [size if d == self.along else 1 for d, size in enumerate(self.shape)]
        self.args, self.answers, self.kinds = [], [], {}

    def strides(self, shape):
        order, strides, span = list(range(len(shape)))[::-1], [0] * len(shape), self.draw.choice([1, 1, 1, 2])
        if self.draw.random() < 0.3:
            self.draw.shuffle(order)
        for d in order:
            strides[d], span = span, span * shape[d] + self.draw.choice([0, 1, 8])
        return strides

    def buffer(self, role, name, kinds, shape, more=""):
        kind = self.kinds[name] = self.draw.choice(kinds)
        options, values = f"shape = {lua(shape)}{more}", None
        if self.draw.random() < 0.25 and not more:
            options += f", strides = {lua(self.strides(shape))}"
        if role != "output":
            drawn = self.numbers.normal(0.5, 1, shape) if kind in FLOATS else self.numbers.integers(1, 100, shape)
            bits, values = encoded(drawn, kind)
            self.heddle.write(f"{name}.bin", bits.tobytes())
            options += f', fill = file("{name}.bin")'
        self.args.append(f'{role}("{name}", "{kind}", {{ {options} }})')
        return values

    def answer(self, name, values):
        self.heddle.write(f"{name}_answer.bin", encoded(values, self.kinds[name])[0].tobytes())
        self.answers.append(f'{name} = file("{name}_answer.bin")')

    def total(self, combine, values):
        return combine(values, axis=self.along, keepdims=True)

    def axes(self, clusters):
        draw, staging = self.draw, self.draw.choice(["global", "global", "local", "local", "shared", "async"])
        threads = draw.choice([1, 4, 16, 64, 128] if staging == "global" else [16, 32, 64, 128])
        return {
            "staging": staging,
            "between": draw.choice(["recompute", "keep"]) if staging == "local" else "recompute",
            "layout": draw.choice(["coalesced", "warp", "linear"]),
            "width": f"{draw.choice([1, 2])},{draw.choice([4, 8])}",
            "items": draw.choice([1, 3]) if staging == "global" else 0,
            "threads": threads,
            "block": threads * draw.choice([1, 2, 4]),
            "split": draw.choice([1, 3]) if staging == "global" else 1,
            "waves": draw.choice([0, 0, 1]),
            "cluster": "1,2" if clusters else 1,
        }

    def write(self, body):
        return self.heddle.write(
            "problem.lua",
            f"""return {{ template = "rows", along = {self.along - self.draw.choice([0, len(self.shape)])},
              cases = {{ axis("offset", {{ {self.draw.choice([0, 0, 3])} }}) }},
              args = {lua(self.args)}, expect = {lua(self.answers)}, {body} }}""",
        )


def softmax(p):
    x = p.buffer("input", "x", FLOATS, p.shape)
    p.buffer("output", "y", ["bf16", "f16", "f32"], p.shape)
    p.buffer("output", "lse", ["f32", "bf16"], p.per_row)
    p.answer("y", np.exp(x) / p.total(np.sum, np.exp(x)))
    p.answer("lse", np.log(p.total(np.sum, np.exp(x))) + 9)
    return """body = { across("top", "max", "x"), across("total", "sum", "exp(x - top)"),
      "y = exp(x - top) / total; lse = top + log(total) + 9;" }"""


def standardise(p):
    x, scale = p.buffer("inout", "x", ["f16", "bf16", "f32"], p.shape), p.buffer("input", "scale", FLOATS, p.per_row)
    weight = p.buffer("input", "weight", FLOATS, p.per_element)
    centred = x - p.total(np.mean, x)
    p.answer("x", centred / np.sqrt(p.total(np.mean, centred**2) + 1) * weight * scale)
    return """locals = { centred = "f32" }, body = { across("total", "sum", "x"), across("count", "sum", "1"),
      "centred = x - total / count;", across("squares", "sum", "centred * centred"),
      "x = centred * rsqrtf(squares / count + 1) * weight * scale;" }"""


def whole_numbers(p):
    x = p.buffer("input", "x", ["u8", "i8", "i16", "i32", "i64"], p.shape)
    table = p.buffer("input", "table", ["i16", "i32"], [100], ", lookup = true")
    extra = p.buffer("input", "extra", ["u8", "i32"], p.shape)
    p.buffer("output", "y", ["i32", "i64"], p.shape)
    p.buffer("output", "first", ["i64"], p.per_row)
    index, least = np.arange(math.prod(p.shape)).reshape(p.shape), p.total(np.min, x)
    p.answer("y", p.total(np.sum, table[x]) - least + extra + index)
    p.answer("first", p.total(np.min, np.where(x == least, index, 1 << 30)))
    return """body = { across("least", "min", "x"), across("total", "sum", "table[x]"),
      across("place", "min", "x == least ? i : 1 << 30"), "y = total - least + extra + i;", "first = place;" }"""


def running_sums(p):
    x, sums = p.buffer("input", "x", FLOATS, p.shape), p.buffer("inout", "sums", ["f32"], p.per_row)
    p.answer("sums", sums / 2 + p.total(np.sum, x * x) + p.total(np.max, x))
    return """body = { across("total", "sum", "x * x"), across("top", "max", "x"), "sums = sums / 2 + total + top;" }"""


@pytest.mark.parametrize("seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 16))])
def test_random_problems_agree_with_numpy(heddle, backend, seed):
    problem = Problem(heddle, seed)
    spec = problem.write([softmax, standardise, whole_numbers, running_sums][seed % 4](problem))
    warp = ["--warp", problem.draw.choice([32, 64])] if backend == "emu" else []
    for _ in range(8):
        axes = sets(**problem.axes(clusters=backend == "cuda"))
        variants = heddle.variants("check", spec, "--backend", backend, *warp, *axes, status=None)
        if statuses(variants) != {"skipped"}:
            break
    assert statuses(variants) - {"skipped"} == {"ok"}, [variant.get("reason") for variant in variants]


@pytest.mark.parametrize(
    ("operation", "rows", "length", "axes"),
    [
        (softmax, 301, 17, {"threads": 1, "width": 1, "between": "keep"}),
        (standardise, 131, 27, {"threads": 2, "width": 4}),
        (whole_numbers, 129, 10, {"threads": 1, "width": 2}),
        (running_sums, 67, 3, {"threads": 4, "width": 1}),
    ],
)
def test_short_rows_in_tiles_agree_with_numpy(heddle, backend, operation, rows, length, axes):
    problem = Problem(heddle, length)
    problem.shape, problem.along, problem.per_row, problem.per_element = [rows, length], 1, [rows, 1], [1, length]
    problem.strides = lambda shape: [shape[1], 1]
    spec = problem.write(operation(problem))
    axes = sets(staging="local", block=64, tile=2, offset=0, **axes)
    assert statuses(heddle.variants("check", spec, "--backend", backend, *axes)) == {"ok"}


@pytest.mark.slow
@pytest.mark.parametrize("spec", SHIPPED)
def test_the_shipped_specs_are_right(heddle, backend, spec):
    variants = heddle.variants("check", spec, "--backend", backend, "--budget", 1)
    assert {(variant["status"], *variant.get("flags", [])) for variant in variants} == {("ok",)}


@pytest.mark.slow
@pytest.mark.parametrize("spec", SHIPPED[:3])
def test_the_shipped_specs_are_right_in_double(heddle, backend, spec):
    case = sets(type="f64", length=120)
    assert statuses(heddle.variants("check", spec, "--backend", backend, "--budget", 1, *case)) == {"ok"}


@pytest.mark.parametrize("arch", ["sm_90", "sm_75", "gfx942"])
@pytest.mark.slow
def test_every_suggestion_can_be_made(heddle, arch):
    for spec, case in [("softmax", sets(length="3,197,5001,4Mi")), ("column_sum", sets(columns="3,4099,1Mi"))]:
        lines = heddle("gen", spec, "--arch", arch, *case).stdout.splitlines()
        assert len(lines) > 30
        assert [line for line in lines if "skipped" in line] == []


def test_many_totals_of_narrow_columns_can_be_made(heddle):
    all_totals = " + ".join(f"s{k}" for k in range(20))
    totals = ", ".join(f'across("s{k}", "sum", "x == {k}")' for k in range(20))
    spec = heddle.write(
        "s.lua",
        f"""return {{ template = "rows", along = 0, axes = "auto",
          args = {{ output("y", "i64", {{ shape = {{ 4096 }} }}), input("x", "u8", {{ shape = {{ 4096, 4096 }} }}) }},
          body = {{ {totals}, "y = {all_totals};" }} }}""",
    )
    assert statuses(heddle.variants("gen", spec, "--arch", "sm_90")) == {"built"}


@pytest.mark.slow
@pytest.mark.parametrize(("arch", "cluster"), [("sm_90", 4), ("gfx942", 1)])
def test_builds_for_both_vendors(heddle, arch, cluster):
    axes = sets(length=4099, staging="local", between="keep", items=4, threads=128, block=128, load="default")
    assert statuses(heddle.variants("build", "layernorm", "--arch", arch, *axes, *sets(cluster=cluster))) == {"built"}


def spec_of(heddle, body, args='output("y", "f32", { shape = { 4, 6 } })', fields=""):
    return heddle.write(
        "s.lua",
        f"""return {{ template = "rows", {fields}
          args = {{ {args}, input("x", "f32", {{ shape = {{ 4, 6 }} }}) }}, body = {{ {body} }} }}""",
    )


LOST_WARPS = {
    "softmax": ("bf16", 'across("m", "max", "x"), across("s", "sum", "expf(x - m)"), "y = expf(x - m) / s;"'),
    "under a step": ("bf16", 'across("s", "sum", "x * x + 9"), "y = x * rsqrtf(sqrtf(s));"'),
    "sum": ("f32", 'across("s", "sum", "x"), "y = x + s;"'),
    "rounded": ("i32", 'across("s", "sum", "fabsf(x)"), "y = x / s * 4000000;"'),
}


@pytest.mark.slow
@pytest.mark.parametrize("operation", LOST_WARPS)
def test_one_lost_access_of_a_warp_is_wrong(heddle, backend, operation):
    kind, body = LOST_WARPS[operation]
    spec = heddle.write(
        "s.lua",
        f"""local all = {{ shape = {{ 12, 8192 }} }}
        return {{ template = "rows", args = {{ output("y", "{kind}", all), input("x", "f32", all) }},
          body = {{ {body} }}, axes = {{ axis("threads", {{ 1, 256 }}), axis("block", {{ 256 }}) }} }}""",
    )
    assert statuses(heddle.variants("check", spec, "--backend", backend)) == {"ok"}
    text, right = (ROOT / "templates/rows/passes.in").read_text(), "    return totals;\n"
    assert text.count(right) == 1
    lost = '    return ${pass.totals[1].combine == "sum" and "along / 32 == 7" or 0} ? totals.hd_none() : totals;\n'
    heddle.write("mine/templates/rows/passes.in", text.replace(right, lost))
    assert statuses(heddle.variants("check", spec, "--backend", backend, "--path", "mine", status=1)) == {"wrong"}


def test_a_layout_spans_the_threads_of_a_row(heddle, backend):
    even = 'rules = { rule("even", function(v) return v.block % 2 == 0 end) }'
    heddle.write("layouts/swap.lua", f'return {{ slot = "item * BLOCK + (thread ^ 1)", {even} }}')
    spec = spec_of(heddle, 'across("s", "sum", "x"), "y = x + s;"')
    variants = heddle.variants("check", spec, "--backend", backend, *sets(layout="warp,swap", threads="1,2"))
    others = [variant for variant in variants if variant["status"] != "ok"]
    assert len(variants) == 4
    assert [variant["reason"] for variant in others] == ["with BLOCK=1 and ITEMS=4, layout=swap breaks its rule: even"]


def test_a_body_may_mask_with_standard_constants(heddle):
    body = 'across("top", "max", "i % 6 < 2 ? x : -INFINITY"), "y = fminf(top, FLT_MAX) * (float)M_PI;"'
    expect = "expect = { y = function(i, at) return math.max(at.x[i - i % 6], at.x[i - i % 6 + 1]) * math.pi end },"
    spec = spec_of(heddle, body, fields=expect)
    assert statuses(heddle.variants("check", spec, "--backend", "emu")) == {"ok"}
    assert statuses(heddle.variants("build", spec, "--arch", "sm_90,gfx942")) == {"built"}


@pytest.mark.parametrize(
    ("combine", "expression", "answer"),
    [
        ("min", "x == top ? i + big : 1ll << 62", (1 << 40) + 5),
        ("sum", "(x > 4.5f) * (big + i)", (1 << 40) + 5),
        ("max", "(long long)(i >> 1) * 1000000007 * (x >= top)", 2000000014),
        ("max", "(long long)small * small", 10**10),
        ("max", "small * 100000ll", 10**10),
        ("max", "static_cast<int64_t>(small + 1) * (uint8_t)255 * 1001", 100001 * 255 * 1001),
        ("min", "x == top ? i + 100000000 : INT_MAX", 100000005),
        ("min", "x == top ? i + big : INT64_MAX", (1 << 40) + 5),
        ("max", "(unsigned long long)(small % 3 + (int)i) << 61", 6 << 61),
    ],
)
@pytest.mark.slow
def test_a_total_of_integers_loses_no_bits(heddle, combine, expression, answer):
    np.save(heddle.folder / "answer.npy", np.array([answer], "u8"))
    spec = heddle.write(
        "s.lua",
        f"""return {{ template = "rows", expect = {{ y = file("answer.npy") }},
          args = {{ output("y", "u64", {{ length = 1 }}), input("x", "f32", {{ length = 6, fill = iota(0, 1) }}),
            scalar("big", "i64", 1 << 40), scalar("small", "i32", 100000) }},
          body = {{ across("top", "max", "x"), across("total", "{combine}", "{expression}"), "y = total;" }} }}""",
    )
    assert statuses(heddle.variants("check", spec, "--backend", "emu")) == {"ok"}


@pytest.mark.slow
def test_the_example_of_the_manual_keeps_wide_accesses_on_odd_rows(heddle):
    spec = heddle.write("s.lua", re.search(r"```lua\n(.*?)```", (ROOT / "docs/rows.md").read_text(), re.DOTALL)[1])
    axes = sets(words=531, staging="local", between="keep", items=3, threads=32, block=32, load="default")
    (variant,) = heddle.variants("explain", spec, *axes)
    assert variant["status"] == "ok"
    assert variant["load_sectors_per_request"] > 8


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (['"y = s;", across("s", "sum", "x")'], "s is read before its across has ended"),
        (['across("s", "sum", "x"), across("s", "max", "x"), "y = s;"'], "two across stages are named s"),
        (['across("x", "sum", "1"), "y = x;"'], "cannot be named x: that is an across"),
        (['across("i", "sum", "x"), "y = x;"'], "an across cannot be named i"),
        (['across("s", "sum", "x")'], "the body never names y"),
        (['across("s", "sum", " "), "y = s;"'], "the across s has no expression"),
        (['"float t = x;", across("s", "sum", "t"), "y = s;"'], "stage 2 reads t, which ends with stage 1"),
        (['"y = x;"', 'output("y", "f32", { shape = { 6 } })'], "y, of shape (6), is written, so it must have the"),
        (['"y = x;"', 'output("y", "f32", { shape = { 5 } })'], "of y, (5), and of x, (4, 6), do not broadcast"),
        (['"y = x;"', 'output("y", "f32", { shape = { 4 } })'], "for each row of (4, 6) takes the shape (4, 1)"),
        (['"y = x;"', 'output("y", "f32", { shape = { 4, 6 } })', "along = 2,"], "along is 2, and the shape (4, 6)"),
    ],
)
def test_a_bad_spec_is_an_error_that_names_the_cause(heddle, spec, message):
    assert message in heddle("check", spec_of(heddle, *spec), "--backend", "emu", status=2).stderr


@pytest.mark.parametrize(
    ("axes", "reason"),
    [
        ({"threads": 48}, "a block of 256 is no multiple of 48"),
        ({"staging": "local", "threads": 2, "items": 2}, "holding the row takes 3 items, not 2"),
        ({"staging": "local", "split": 2}, "split needs staging=global"),
        ({"between": "keep"}, "between=keep needs staging=local"),
        ({"tile": 2}, "tile needs staging=local"),
        ({"tile": 1, "staging": "local", "block": 64}, "a tile of y needs a multiple of 4 rows, not 2"),
        ({"cluster": 2}, "has no clusters of 2 blocks"),
    ],
)
def test_a_variant_that_cannot_be_as_labelled_is_skipped(heddle, axes, reason):
    spec = spec_of(heddle, 'across("s", "sum", "x"), "y = x / s;"')
    (variant,) = heddle.variants("check", spec, "--backend", "emu", *sets(**axes), status=1)
    assert variant["status"] == "skipped"
    assert reason in variant["reason"]
