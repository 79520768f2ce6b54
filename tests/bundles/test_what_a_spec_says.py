"""A bundle of a shipped template keeps to its spec at other sizes: the rules, `expect`, and the scalars' formulas."""
# ruff: noqa: F811

import contextlib
import json
import math
from pathlib import Path

import numpy as np
import pytest
from calling import junk, numbers, package, target  # noqa: F401

pytestmark = pytest.mark.slow


def mapping(heddle, body="y = x;", scalars="", cases="", fields="", type_name="f32"):
    return heddle.write(
        "mine.lua",
        f"""return {{ template = "map", cases = {{ axis("n", {{ 4096 }}), {cases} }},
          axes = {{ axis("width", {{ 2 }}) }},
          args = function(v) return {{ output("y", "{type_name}"), input("x", "{type_name}"), {scalars} }} end,
          body = "{body}", {fields} }}""",
    )


@pytest.mark.parametrize("test", ["v.n % 2 == 0", "v.width > 1 and v.n % 2 == 0"])
def test_a_rule_binds_the_general_variant(target, test):
    kernel, _ = target.first(
        mapping(target.heddle, fields=f'rules = {{ rule("pairs", function(v) return {test} end) }}')
    )
    y, x = junk(38), numbers(38)
    assert target.call(kernel, y, x, misaligned=True).tuned_sizes is None
    np.testing.assert_array_equal(y, x)
    assert target.serving(kernel, n=1 << 33)
    with pytest.raises(package.NotServedError, match="n % 2 == 0"):
        target.call(kernel, junk(37), numbers(37))


def test_a_body_with_the_tuned_size_in_it_serves_that_alone(target):
    expect = "expect = { y = function(i, at, v) return at.x[i] / v.n end }"
    kernel, notes = target.first(mapping(target.heddle, "y = x / 4096;", fields=expect))
    assert "only n == 4096" in notes and "disagrees with `expect`" in notes
    y, x = junk(4096), numbers(4096)
    target.call(kernel, y, x)
    np.testing.assert_array_equal(y, x / 4096)
    for n in (8, 37, 8192):
        with pytest.raises(package.NotServedError):
            target.call(kernel, junk(n), numbers(n))


FORMULAS = {
    "math.ceil(math.log(v.n, 2))": lambda n: (n - 1).bit_length(),
    "math.floor(math.log(v.n << 20, 2))": lambda n: n.bit_length() + 19,
    "math.fmod(v.n, 7)": lambda n: n % 7,
    "(math.modf(v.n / 3))": lambda n: n // 3,
    "cdiv(v.n / 4, 16)": lambda n: math.ceil(n / 64),
    "v.n / 2 % 4": lambda n: n / 2 % 4,
    "(function() local c = 0; for _ = 1, math.modf(2.5) do c = c + 1 end return c end)()": lambda n: 2,
}


def test_scalars_follow_their_formulas(target):
    scalars = "".join(f'scalar("s{k}", "f64", {formula}), ' for k, formula in enumerate(FORMULAS))
    body = "y = x * zero;" + "".join(f" if (i == {k}) y = s{k};" for k in range(len(FORMULAS)))
    kernel, notes = target.first(mapping(target.heddle, body, scalars + 'scalar("zero", "f64", -0.0)', type_name="f64"))
    assert not notes
    for n in (9, 511, 512, 513, 4096):
        y = junk(n, "f8")
        target.call(kernel, y, numbers(n, "f8"))
        assert y[: len(FORMULAS)].tolist() == [formula(n) for formula in FORMULAS.values()]
        assert np.signbit(y[-1])


def total_up_to(last):
    """`last` may be followed by a step."""
    return f"(function() local total = 0; for k = 1, {last} do total = total + k end return total end)()"


@pytest.mark.parametrize(
    ("scalar", "value", "note"),
    [
        ('"i64", v.n * 0x1E3779B97F4A7C15', 4096 * 0x1E3779B97F4A7C15 % 2**64, "an integer in it overflows"),
        ('"i64", v.n * (1 << 51)', -(2**63), "an integer in it overflows"),
        ('"f64", 10 * math.cos(2 * math.pi / v.n)', 9, "only n=4096"),
        (f'"i64", {total_up_to("v.n")}', 4096 * 4097 // 2, "only n=4096"),
        (f'"i64", {total_up_to("v.n, 16")}', sum(range(1, 4097, 16)), "only n=4096"),
        ('"i64", v.n < 100 and getmetatable(v.n) and 1 or 2', 2, "cannot be traced"),
    ],
    ids=["wraps", "just wraps", "cosine", "loop", "loop in steps", "small sizes"],
)
def test_a_scalar_that_no_formula_follows_leaves_the_tuned_size_and_a_note(target, scalar, value, note):
    kernel, notes = target.first(
        mapping(target.heddle, "y = x + (int64_t)s;", f'scalar("s", {scalar})', type_name="i64")
    )
    assert note in notes
    y, x = junk(4096, "i8"), numbers(4096, "i8")
    target.call(kernel, y, x)
    np.testing.assert_array_equal(y, x + value)
    with pytest.raises((package.NotServedError, package.ArgumentError), match=r"needs n == 4096|must have \(4096\)"):
        target.call(kernel, junk(37, "i8"), numbers(37, "i8"))


def test_a_loop_that_would_take_too_long_at_a_far_size_does_not_end_the_export(target):
    steps = "(function() local at = 0; while at < v.n do at = at + 1024 end return at end)()"
    scalars = f'scalar("a", "f32", {steps}), scalar("b", "f32", {total_up_to("v.n // 1000")})'
    kernel, _ = target.first(mapping(target.heddle, "y = x + a + b;", scalars))
    y, x = junk(3001), numbers(3001)
    target.call(kernel, y, x)
    np.testing.assert_array_equal(y, x + 3072 + 6)


@pytest.mark.parametrize("backend", ["emu"], indirect=True)
def test_sizes_that_a_short_loop_leaves_out_are_told_of(target):
    kernel, notes = target.first(
        mapping(target.heddle, "y = x + s;", f'scalar("s", "f32", {total_up_to("v.n // 100")})')
    )
    assert "serves only some ranges of sizes" in notes
    with pytest.raises(package.NotServedError):
        target.call(kernel, junk(19999), numbers(19999))


@pytest.mark.parametrize("backend", ["emu"], indirect=True)
def test_a_long_loop_that_no_size_changes_leaves_the_general_variant(target):
    kernel, notes = target.first(
        mapping(target.heddle, "y = x + s;", f'scalar("s", "f32", {total_up_to(1100000)} % 7)')
    )
    y, x = junk(38), numbers(38)
    assert target.call(kernel, y, x, misaligned=True).tuned_sizes is None and not notes
    np.testing.assert_array_equal(y, x + sum(range(1100001)) % 7)


@pytest.mark.parametrize("backend", ["emu"], indirect=True)
def test_each_value_of_a_number_that_is_a_choice_has_a_general_variant(target, clocked):
    spec = mapping(clocked, cases='axis("top", { 3, 9 })')
    spec.write_text(spec.read_text().replace('"x", "f32"', '"x", "f32", { fill = uniform(1, v.top) }'))
    clocked("run", spec, "--samples=3")
    exported = clocked.json("export", spec, "--arch=emu", "--only=bundle")["export"]
    kernel = package.load(clocked.folder / exported["bundle"])
    for top in (3, 9):
        y, x = junk(37), numbers(37)
        target.call(kernel, y, x, misaligned=True, top=top)
        np.testing.assert_array_equal(y, x)


SKIPPING = """return { template = "stencil", radius = 1, boundary = "skip", cases = { axis("n", { 4096 }) }, axes = {},
  args = function(v) return { output("y", "f32", { shape = { v.n } }), input("u", "f32", { shape = { v.n } }) } end,
  body = "y = u(-1) + u(1);" }"""


def test_a_rim_stays_as_it_was_where_it_is_the_whole_grid(target):
    kernel, _ = target.first(target.heddle.write("skipping.lua", SKIPPING))
    for n in (1, 2, 3, 40):
        y, u, expected = junk(n), numbers(n), junk(n)
        expected[1:-1] = u[:-2] + u[2:]
        target.call(kernel, y, u)
        np.testing.assert_array_equal(y, expected)


TABLE = """return { template = "reduce", cases = { axis("n", { 4096 }) }, axes = {}, body = "%s",
  args = function(v) return { output("y", "f32"), input("x", "f32"),
    input("t", "f32", { lookup = true, length = 8 }) } end }"""


@pytest.mark.parametrize(
    ("body", "served"),
    [
        ("const float4 w = ((const float4 *)t)[i % 2]; value = x * (w.x + w.y + w.z + w.w);", False),
        ("const float *w = t + i % 2 * 4; value = x * (w[0] + w[1] + w[2] + w[3]);", True),
    ],
    ids=["cast", "no cast"],
)
def test_a_table_that_the_body_casts_must_be_aligned_in_the_general_variant(target, body, served):
    kernel, _ = target.first(target.heddle.write("table.lua", TABLE.replace("%s", body)))
    y, x, t = junk(1), numbers(38), numbers(8)
    with contextlib.nullcontext() if served else pytest.raises(package.NotServedError, match="t aligned to 16"):
        target.call(kernel, y, x, t, misaligned=True)
    assert y[0] == ((x.reshape(-1, 2) * t.reshape(2, 4).sum(1)).sum() if served else 77)


@pytest.mark.parametrize("backend", ["emu"], indirect=True)
def test_a_case_that_was_set_to_a_long_fraction_is_exported_and_called(target, clocked):
    spec = mapping(clocked, "y = x * s;", 'scalar("s", "f64", v.p)', 'axis("p", { 0.5 })', type_name="f64")
    clocked("run", spec, "--samples=3", f"--set=p={1 / 7}")
    exported = clocked.json("export", spec, "--arch=emu", "--only=bundle", f"--set=p={1 / 7}")["export"]
    y, x = junk(37, "f8"), numbers(37, "f8")
    target.call(package.load(clocked.folder / exported["bundle"]), y, x, p=1 / 7)
    np.testing.assert_array_equal(y, x * (1 / 7))


@pytest.mark.parametrize("backend", ["emu"], indirect=True)
def test_reals_that_agree_to_14_digits_are_two_choices(target, clocked):
    spec = mapping(clocked, "y = x * s;", 'scalar("s", "f64", v.p)', 'axis("p", { 0.1 + 0.2, 0.3 })', type_name="f64")
    values = [0.1 + 0.2, 0.3]
    clocked("run", spec, "--samples=3", f"--set=p={values[0]},{values[1]}", "--t4=t4.json")
    written = json.loads((clocked.folder / "t4.json").read_text())["results"]
    assert {each["configuration"]["p"] for each in written} == set(values)
    exported = clocked.json("export", spec, "--arch=emu", "--only=bundle")["export"]
    kernel = package.load(clocked.folder / exported["bundle"])
    for p in values:
        y = junk(5, "f8")
        target.call(kernel, y, np.ones(5), p=p)
        assert y.tolist() == [p] * 5


def test_rows_that_were_tuned_at_one_column_serve_more(target):
    kernel, notes = target.first(Path(__file__).with_name("specs") / "column_totals.lua", "columns=1")
    y, x = junk((1, 5)), numbers((9, 5))
    target.call(kernel, y, x)
    assert not notes and (y == x.sum(0)).all()
