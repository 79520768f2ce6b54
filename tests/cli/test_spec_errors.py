"""A bad spec exits 2, with its file, its line and the cause."""

import pytest

GOOD = """return {
  about = "copy",
  template = "map",
  cases = { axis("n", { 100 }) },
  axes = { axis("width", { 1, 2 }), axis("layout", { "linear" }) },
  args = { output("y", "f32"), input("x", "f32") },
  body = "y = x;",
}
"""


def with_field(text):
    return GOOD.replace('  body = "y = x;",\n', f'  body = "y = x;",\n  {text},\n')


BAD = {
    "syntax": (GOOD.replace('"map",', '"map"'), 4, "expected"),
    "a no-break space": (GOOD.replace("axes =", "axes\u00a0="), 5, "only plain ASCII"),
    "unknown key": (GOOD.replace("axes =", "axis_ ="), 5, "did you mean 'axes'"),
    "misspelt template key": (GOOD.replace("template =", "tempalte ="), 3, "did you mean 'template'"),
    "unknown template": (GOOD.replace('"map"', '"mpa"'), 3, "did you mean 'map'"),
    "unknown axis": (GOOD.replace('"width"', '"widht"'), 5, "did you mean 'width'"),
    "unknown value": (
        GOOD.replace('axis("width", { 1, 2 })', 'axis("staging", { "locl" })'),
        5,
        "did you mean 'local'",
    ),
    "unknown layout": (GOOD.replace('"linear"', '"linaer"'), 5, "did you mean 'linear'"),
    "unknown type": (GOOD.replace('"x", "f32"', '"x", "f33"'), 6, "did you mean 'f32'"),
    "unknown option": (GOOD.replace('"x", "f32"', '"x", "f32", { fil = 1 }'), 6, "did you mean 'fill'"),
    "unknown global": (GOOD.replace("100", "Mo"), 4, "did you mean 'Mi'"),
    "unknown name in a rule": (with_field('rules = { rule("r", function(v) return v.blok > 1 end) }'), 8, "'block'"),
    "unknown output": (with_field("expect = { z = function() return 0 end }"), 8, "did you mean 'y'"),
    "unknown small case": (with_field("small = { m = { 1 } }"), 8, "did you mean 'n'"),
    "no values": (GOOD.replace("{ 1, 2 }", "{}"), 5, "empty"),
    "a gap": (GOOD.replace("{ 1, 2 }", "{ 1, nil, 2 }"), 5, "gaps"),
    "a value twice": (GOOD.replace("{ 1, 2 }", "{ 1, 2 / 2 }"), 5, "twice"),
    "a fraction": (GOOD.replace("100", "100.5"), 4, "whole number"),
    "no rows": (GOOD.replace("100", "0"), 4, "at least 1"),
    "too large": (GOOD.replace("100", "2 ^ 50"), 6, "limit"),
    "too many values": (GOOD.replace("{ 100 }", "range(1, 1e9)"), 4, "limit of 65535"),
    "empty space": (with_field('rules = { rule("never", function() return false end) }'), 8, '"never" removes 2'),
    "a fill that does not fit": (GOOD.replace('"x", "f32"', '"x", "u8", { fill = uniform(0, 256) }'), 6, "fit in u8"),
    "not a table": ("return 1\n", 1, "must return a table"),
    "an error": ('\nerror("mine")\n', 2, "mine"),
    "an error with no text": ("\nerror({})\n", 2, "no message"),
    "recursion": ("local function f()\n  return 1 + f() end\nf()", 2, "stack overflow"),
    "io": ('\nio.open("x", "w")', 2, "sandbox"),
    "os": ('\nos.execute("true")', 2, "sandbox"),
    "require": ('\nrequire("os")', 2, "sandbox"),
    "load": ('\nload("return 1")', 2, "sandbox"),
    "import from elsewhere": ('\nimport("../secret")', 2, "search path"),
    "finalizer": ("\nsetmetatable({}, { __gc = function() while true do end end })", 2, "__gc"),
    "one huge string": ('\nlocal s = ("x"):rep(2 ^ 30)', 2, "memory limit"),
    "runaway memory": ('local t = {}\nfor k = 1, 1e9 do t[k] = ("0123456789"):rep(999) .. k end', 2, "memory limit"),
    "too long": ("--" + "x" * 2**20 + "\n" + GOOD, 1, "limit"),
    "UTF-16": (GOOD.encode("utf-16"), 1, "UTF-8"),
}

ENDLESS = {
    "loop": "\nwhile true do end",
    "pcall": "\nwhile true do pcall(function() while true do end end) end",
    "pattern": '\nlocal _ = ("a"):rep(200):find(("a*"):rep(30) .. "b")',
    "rule": GOOD.replace('  about = "copy",', '  rules = { rule("r", function() while true do end end) },'),
}


@pytest.mark.parametrize(("text", "line", "cause"), BAD.values(), ids=BAD)
def test_a_bad_spec_is_refused(heddle, text, line, cause):
    message = heddle("gen", heddle.write("bad.lua", text), status=2).stderr
    assert f"{heddle.folder}/bad.lua:{line}: " in message
    assert cause in message


@pytest.mark.parametrize("name", [pytest.param(n, marks=[] if n == "pattern" else pytest.mark.slow) for n in ENDLESS])
def test_an_endless_spec_is_stopped(heddle, name):
    message = heddle("space", heddle.write("bad.lua", ENDLESS[name]).name, status=2, timeout=60).stderr
    assert "bad.lua:2: " in message and "time limit" in message


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("widht=1", "did you mean 'width'"),
        ("width=3", "power of two"),
        ("width", "NAME=VALUES"),
        ("width=1,,2", "empty"),
        ("n=64MB", "not a number"),
        ("n=8..1", "empty"),
        ("n=2^64", "does not fit"),
        ("n=1..2^40", "limit"),
        ("staging=locl", "did you mean 'local'"),
    ],
)
def test_a_bad_set_is_refused(heddle, setting, cause):
    message = heddle("space", heddle.write("good.lua", GOOD), "--set", setting, status=2).stderr
    assert "--set" in message and cause in message


def test_a_bad_spec_outranks_a_missing_gpu(heddle):
    assert "bad.lua:1" in heddle("run", heddle.write("bad.lua", "return {"), status=2).stderr


def test_an_error_in_expect_names_its_line(heddle):
    spec = heddle.write("bad.lua", with_field("expect = { y = function(i, at) return at.x[i + 1] end }"))
    message = heddle("check", spec, "--backend", "emu", status=2).stderr
    assert "bad.lua:8: at.x[100] is outside" in message


@pytest.mark.parametrize("convert", [lambda t: "\ufeff" + t, lambda t: t.replace("\n", "\r\n")], ids=["BOM", "CRLF"])
def test_a_spec_saved_on_windows_gives_the_same_variants(heddle, convert):
    plain = heddle.variants("gen", heddle.write("good.lua", GOOD))
    assert heddle.variants("gen", heddle.write("good.lua", convert(GOOD))) == plain
