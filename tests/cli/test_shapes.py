"""Shapes, strides, lookup tables, stages and fills, as a template and a plan get them."""

import json
import random

import numpy as np
import pytest

# It reports through `print`, and plans one memset.
SHOWING = """
local function list(numbers) return "[" .. table.concat(numbers, ",") .. "]" end
local function domain_text(domain)
  local strides = {}
  for name, own in pairs(domain.strides) do strides[#strides + 1] = ('"%s":%s'):format(name, list(own)) end
  return ('{"shape":%s,"apart":%d,"index":"%s","strides":{%s}}'):format(
    list(domain.shape), domain.apart or 0, domain.index, table.concat(strides, ","))
end
return {
  takes = { "shapes", "lookup", "across" },
  fields = { "along", "body" },
  plan = function(v, job)
    local arrays = job.arrays()
    local apart = job.along and shapes.dimension(job.place("along"), "along", job.along, (shapes.broadcast(arrays)))
    print(domain_text(shapes.domain(arrays, apart)))
    for _, s in ipairs(job.stages) do
      if s.kind then print(('["%s","%s","%s","%s"]'):format(s.name, s.combine, s.expression, s.type)) end
    end
    return { steps = { set({ to = job.args[1], bytes = 1 }) } }
  end,
}
"""


def spec_of(heddle, args, more="", template="showing"):
    heddle.write("showing.lua", SHOWING)
    return heddle.write(
        "s.lua", f'return {{ template = "{template}",\nargs = function(v) return {{ {args} }} end,\n{more} }}'
    )


def shown(heddle, *arguments):
    return [json.loads(line) for line in heddle(*arguments).stderr.splitlines() if line[:1] in ("{", "[")]


def buffers_of(heddle, spec):
    (variant,) = heddle.variants("gen", spec)
    plan = json.loads(heddle("gen", spec, "--id", variant["id"], "--emit", "plan").stdout)
    return {buffer["name"]: buffer for buffer in plan["data"]["buffers"]}


def lua(numbers):
    return "{ " + ", ".join(map(str, numbers)) + " }"


def places(shape, strides):
    return np.tensordot(strides, np.indices(shape), 1)


def random_array(rng, whole):
    shape = [rng.choice([1, size, size, size]) for size in whole[rng.randrange(len(whole)) :]]
    order, strides, step = list(reversed(range(len(shape)))), [0] * len(shape), 1
    if rng.random() < 0.2:
        rng.shuffle(order)
    for d in order:
        strides[d], step = step, step * shape[d] + (rng.random() < 0.15)
    return shape, strides


def test_a_domain_visits_the_elements_that_numpy_broadcasts(heddle):
    rng, trials = random.Random(1), []
    for _ in range(200):
        whole = [rng.randint(1, 4) for _ in range(rng.randint(1, 5))]
        trials.append([random_array(rng, whole) for _ in "abc"])
    options = lua(lua(f"{{ shape = {lua(shape)}, strides = {lua(strides)} }}" for shape, strides in t) for t in trials)
    three = 'function(o) return inout("a", "u8", o[1]), input("b", "u8", o[2]), input("c", "u8", o[3]) end'
    args = f"({three})(({options})[v.k])"
    domains = shown(heddle, "gen", spec_of(heddle, args, 'cases = { axis("k", range(1, 200)) }'))
    for arrays, domain in zip(trials, domains, strict=True):
        expected = np.broadcast_arrays(*(places(*array) for array in arrays))
        for name, wanted in zip("abc", expected, strict=True):
            assert places(domain["shape"], domain["strides"][name]).ravel().tolist() == wanted.ravel().tolist()


BIASED = 'output("y", "u8", { shape = { v.a, 8, v.b } }), input("bias", "u8", { shape = { v.b } })'


@pytest.mark.parametrize(
    ("along", "shape", "apart", "bias"),
    [("nil", [32, 100], 0, [0, 1]), (-1, [32, 100], 2, [0, 1]), (1, [4, 8, 100], 2, [0, 0, 1])],
)
def test_dimensions_merge_but_for_the_one_kept_apart(heddle, along, shape, apart, bias):
    (domain,) = shown(
        heddle, "gen", spec_of(heddle, BIASED, f'cases = {{ axis("a", 4), axis("b", 100) }}, along = {along}')
    )
    assert (domain["shape"], domain["apart"], domain["strides"]["bias"], domain["index"]) == (shape, apart, bias, "u32")


def test_a_small_case_has_the_dimensions_and_the_index_of_the_full_one(heddle):
    spec = spec_of(heddle, BIASED, 'cases = { axis("a", Mi), axis("b", 4096) }, small = { a = 2, b = 1 }')
    domain = shown(heddle, "check", spec, "--backend", "emu")[0]
    assert domain == {"shape": [16, 1], "apart": 0, "index": "u64", "strides": {"y": [1, 1], "bias": [0, 1]}}


def test_the_case_stride_spreads_the_same_arrays_under_small(heddle):
    args = 'output("y", "u8", { shape = { v.n, 6 } }), input("x", "u8", { length = 6 })'
    spec = spec_of(heddle, args, 'cases = { axis("n", 100), axis("stride", 2) }, small = { n = 2 }')
    assert shown(heddle, "check", spec, "--backend", "emu")[0]["strides"] == {"y": [12, 2], "x": [0, 1]}


def test_only_an_array_with_gaps_or_another_order_has_a_shape_in_the_plan(heddle):
    args = """output("y", "f32", { shape = { 3, 5 }, strides = { 8, 1 } }), input("x", "f32", { shape = { 3, 5 } }),
        input("z", "f32", { shape = { 1, 5 }, strides = { 64, 1 } }), input("t", "u8", { length = 7, lookup = true })"""
    buffers = buffers_of(heddle, spec_of(heddle, args))
    assert {name: (b["count"], b.get("shape"), b.get("strides")) for name, b in buffers.items()} == {
        "y": (15, [3, 5], [8, 1]),
        "x": (15, None, None),
        "z": (5, None, None),
        "t": (7, None, None),
    }


def test_across_reaches_the_template(heddle):
    body = 'body = { across("top", "max", "y"), "y = top;", across("total", "sum", "y * y", { type = "f64" }) }'
    stages = shown(heddle, "gen", spec_of(heddle, 'inout("y", "f32", { length = 4 })', body))[1:]
    assert stages == [["top", "max", "y", "nil"], ["total", "sum", "y * y", "f64"]]


def test_fills_reach_the_plan(heddle):
    args = """output("y", "u8"), input("x", "f32", { fill = normal(3, 0.5) }),
        input("k", "u8", { fill = zipf(256, 1.5) }),
        input("again", "f32", { fill = same_as("twin") }), input("twin", "f32", { fill = same_as("x") })"""
    buffers = buffers_of(heddle, spec_of(heddle, args, 'cases = { axis("n", 9) }'))
    first = {name: buffers[name]["fills"][0] for name in "xk"}
    assert [(fill["kind"], fill["lo"], fill["hi"]) for fill in first.values()] == [
        ("normal", 3, 0.5),
        ("zipf", 256, 1.5),
    ]
    assert (
        len(buffers["x"]["fills"]) == 2
        and buffers["again"]["fills"] == buffers["twin"]["fills"] == buffers["x"]["fills"]
    )


BAD = {
    "shapes": ('input("x", "u8", { shape = { 3, 4 } })', "y, (3, 5), and of x, (3, 4), do not broadcast"),
    "overlap": ('input("x", "u8", { shape = { 3, 5 }, strides = { 4, 1 } })', "overlap"),
    "zero stride": ('input("x", "u8", { shape = { 3, 5 }, strides = { 0, 1 } })', "give it a size of 1"),
    "too few strides": ('input("x", "u8", { shape = { 3, 5 }, strides = { 1 } })', "each dimension needs one"),
    "strides alone": ('input("x", "u8", { strides = { 1 } })', "needs a shape"),
    "length too": ('input("x", "u8", { shape = { 5 }, length = 5 })', "cannot also have a length"),
    "no elements": ('input("x", "u8", { shape = { 0, 5 } })', "at least 1"),
    "a count that wraps": ('input("x", "u8", { shape = { 2 ^ 32, 2 ^ 32 } })', "16 TiB"),
    "nine dimensions": ('input("x", "u8", { shape = { 1, 1, 1, 1, 1, 1, 1, 1, 1 } })', "limit of 8"),
    "keys past the type": ('input("x", "u8", { length = 5, fill = zipf(257, 1) })', "does not fit in u8"),
    "negative deviation": ('input("x", "f32", { length = 5, fill = normal(0, -1) })', "at least 0"),
    "same as nothing": ('input("x", "u8", { length = 5, fill = same_as("yy") })', "unknown buffer 'yy'"),
    "same as poison": ('input("x", "u8", { length = 5, fill = same_as("y") })', "no buffer with a fill"),
    "same as itself": ('input("x", "u8", { length = 5, fill = same_as("x") })', "circle"),
    "same as another type": (
        'input("x", "u8", { length = 5, fill = same_as("z") }), input("z", "i8", { length = 5 })',
        "which is i8",
    ),
}


@pytest.mark.parametrize(("argument", "cause"), BAD.values(), ids=BAD)
def test_a_bad_array_is_refused(heddle, argument, cause):
    message = heddle("gen", spec_of(heddle, 'output("y", "u8", { shape = { 3, 5 } }), ' + argument), status=2).stderr
    assert "s.lua:2: " in message and cause in message


def test_a_dimension_outside_the_shape_is_refused(heddle):
    spec = spec_of(heddle, 'output("y", "u8", { shape = { 3, 5 } })', "along = -3")
    assert "s.lua:3: along is -3, and the shape (3, 5)" in heddle("gen", spec, status=2).stderr


@pytest.mark.parametrize(
    ("options", "body", "feature"),
    [
        ("shape = { 2, 2 }, strides = { 1, 2 }", "nil", "shapes"),
        ("lookup = true", "nil", "lookup"),
        ("", 'across("a", "sum", "x")', "across"),
    ],
)
def test_a_template_gets_only_what_it_takes(heddle, options, body, feature):
    heddle.write("bare.lua", SHOWING.replace('takes = { "shapes", "lookup", "across" },', ""))
    spec = spec_of(heddle, f'input("x", "u8", {{ {options} }})', f"body = {body}", template="bare")
    assert f'its `takes` lacks "{feature}"' in heddle("gen", spec, status=2).stderr
