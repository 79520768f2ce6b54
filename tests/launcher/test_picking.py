"""What the launcher decides with no driver: the signature, the sizes and the variant."""

import itertools
import math
import random
from operator import eq, ge, gt, le, lt, ne

import numpy as np
import pytest

import launcher_api as api
from launcher_api import UNKNOWN, Refused, array, describe, launch, variant, view

STEP = launch("kernel")


@pytest.fixture
def bundle(tmp_path):
    return lambda description: api.Bundle(api.encode(tmp_path, description))


def test_the_nearest_case_whose_conditions_hold_wins(bundle):
    made = bundle(
        describe(
            [array("y", "f32")],
            variant("last", STEP, conditions=[{"holds": ["~=", "m", 13], "why": "it is unlucky"}]),
            variant("small", STEP, tuned={"n": 16, "m": 64}, conditions=[["<=", "m", 128], ["~=", "m", 13]]),
            variant("tall", STEP, tuned={"n": 4096, "m": 64}, conditions=[["==", ["%", "m", 4], 0]], align={"y": 16}),
            variant("wide", STEP, tuned={"n": 16, "m": 8192}, conditions=[[">=", "m", 100]]),
            sizes=["n", "m"],
        )
    )
    expected = {(16, 64): "small", (255, 64): "small", (257, 64): "tall", (257, 63): "small", (16, 129): "wide"}
    expected |= {(1, 10**9): "wide", (10**9, 4): "tall", (4096, 131): "wide"}
    assert {sizes: made.pick("sm_90", sizes).id.decode() for sizes in expected} == expected
    assert made.pick("sm_90", [4096, 64], [0x1004]).id == b"small"
    pick = made.pick("sm_90", [5000, 60], [0x1000])
    assert (pick.id, pick.label, pick.sizes[:2], pick.time_us) == (b"tall", b"way=tall", [4096, 64], 2.5)
    with pytest.raises(Refused, match=r"NOT_SERVED: .* serves n=1 m=13: variant last needs m ~= 13 \(it is unlucky\)"):
        made.pick("sm_90", [1, 13])


def test_a_refusal_names_what_every_plan_lacks(bundle):
    even = ["==", ["%", "m", 2], 0]
    plans = [variant("one", STEP, conditions=needs) for needs in ([[">=", "n", 100], even], [even, ["<", "n", 100]])]
    made = bundle(describe([], *plans, sizes=["n", "m"]))
    for n in (5, 500):
        with pytest.raises(Refused, match="NOT_SERVED: .* variant one needs m % 2 == 0"):
            made.pick("sm_90", [n, 3])


@pytest.mark.slow
def test_picking_agrees_with_a_plain_model(bundle):
    draw, compare = random.Random(1), {"<": lt, "<=": le, ">": gt, ">=": ge, "==": eq, "~=": ne}

    def condition():
        size, op, limit = draw.choice("nm"), draw.choice(list(compare)), draw.choice([0, 1, 2, 4, 6, 8, 9, 7.5, 8.0])
        rest = draw.choice([0, 0, 1])
        return draw.choice(
            [
                ([op, size, limit], lambda v: compare[op](v[size], limit)),
                ([op, limit, size], lambda v: compare[op](limit, v[size])),
                ([op, ["%", size, limit or -4], rest], lambda v: compare[op](v[size] % (limit or -4), rest)),
                (["==", ["%", size, limit or 2], 0], lambda v: v[size] % (limit or 2) == 0),
            ]
        )

    for _ in range(20):
        cases = {(draw.randint(1, 999), draw.randint(1, 999)): [condition(), condition()] for _ in range(6)}
        winners = [
            variant(str(case), STEP, tuned=dict(zip("nm", case)), conditions=[spelt for spelt, _ in needs])
            for case, needs in cases.items()
        ]
        made = bundle(describe([], *winners, variant("general", STEP), sizes=["n", "m"]))
        for sizes in itertools.product(range(1, 13), repeat=2):
            fit = [case for case, needs in cases.items() if all(holds(dict(zip("nm", sizes))) for _, holds in needs)]
            best = min(fit, key=lambda case: math.dist(map(math.log2, case), map(math.log2, sizes)), default="general")
            assert made.pick("sm_90", sizes).id.decode() == str(best)


def test_an_arrays_base_is_what_must_be_aligned(bundle):
    made = bundle(describe([array("y", "f32", length="n", offset=1)], variant("only", STEP, align={"y": 16})))
    assert made.pick("sm_90", [4], [0x1004]).id == b"only"
    with pytest.raises(Refused, match="NOT_SERVED: .* y aligned to 16 bytes"):
        made.pick("sm_90", [4], [0x1000])


def test_a_tensor_map_leaves_what_it_cannot_describe_to_others(bundle):
    tiles = launch("kernel", {"tensor_map": "y", "sizes": ["n", 8], "strides": [["*", "n", 4]], "box": [4, 8]})
    made = bundle(describe([array("y", "f32")], variant("tiles", tiles), variant("plain", STEP)))
    picks = [made.pick("sm_90", [n], [address]).id for n, address in [(8, 16), (8, 8), (9, 16)]]
    assert picks == [b"tiles", b"plain", b"plain"]


def test_a_general_variant_serves_what_no_winner_does(bundle):
    pick = bundle(api.scale()).pick("sm_90", [1023])
    assert (pick.id, bool(pick.sizes), pick.measured) == (b"plain", False, False)


def test_a_tuned_size_gets_its_own_winner_beside_a_close_one(bundle):
    sizes = [2**40, 2**40 + 1, 2**40 + 2]
    made = bundle(describe([], *[variant(str(n), STEP, tuned={"n": n}) for n in sizes]))
    assert [int(made.pick("sm_90", [n]).id) for n in sizes] == sizes


@pytest.mark.parametrize(
    "value",
    [["*", "n", 2**62], ["+", "n", 2**63 - 2], ["//", 1, ["-", "n", 2]], ["/", "n", 4], ["sqrt", ["-", 1, "n"]]],
)
def test_a_value_that_overflows_or_is_not_whole_is_not_served(bundle, value):
    made = bundle(describe([], variant("only", launch("kernel", ("i64", ["if", ["==", "n", 2], value, 0])))))
    assert made.pick("sm_90", [1]).id == b"only"
    with pytest.raises(Refused, match="NOT_SERVED: .* an argument"):
        made.pick("sm_90", [2])


@pytest.mark.parametrize(
    ("gpu", "code", "measured"),
    [
        ("sm_80", "sm_80", True),
        ("sm_87", "sm_86", False),
        ("sm_100", "sm_100a", True),
        ("gfx90a:sramecc+:xnack-", "gfx90a:xnack-", True),
        ("gfx90a:sramecc+:xnack+", "gfx90a", True),
        *[(gpu, None, None) for gpu in ["sm_75", "sm_90", "sm_103", "gfx90", "gfx942:xnack+", "gfx942", ""]],
    ],
)
def test_code_runs_only_where_its_vendor_says(bundle, gpu, code, measured):
    held = ["sm_80", "sm_86", "sm_100a", "gfx90a", "gfx90a:xnack-", "gfx942:xnack-"]
    made = bundle(describe([], *[variant(arch, STEP, tuned={"n": 1}, arch=arch) for arch in held]))
    if code:
        pick = made.pick(gpu, [1])
        assert (pick.id.decode(), pick.measured) == (code, measured)
    else:
        with pytest.raises(Refused, match=f"NO_DEVICE: trial has no code for .*only for {', '.join(held)}"):
            made.pick(gpu, [1])


def test_a_scalar_must_fit_its_type(bundle):
    made = bundle(describe([], variant("only", STEP), scalars=[{"name": "k", "type": "i8", "default": 0}]))
    assert made.pick("sm_90", [1], None, [-128]).id == b"only"
    with pytest.raises(Refused, match="BAD_CALL: k is 128, which does not fit in i8"):
        made.pick("sm_90", [1], None, [128])


@pytest.mark.parametrize(
    ("kind", "fits", "too_large"),
    [("f16", 65519.0, 65520.0), ("bf16", 3.39e38, 3.4e38), ("f32", 3.4028235e38, 3.4028236e38)]
    + [("f8e4m3", 464.0, 465.0), ("f8e5m2", 61439.0, 61440.0)],
)
def test_a_finite_scalar_must_stay_finite(bundle, kind, fits, too_large):
    made = bundle(describe([], variant("only", STEP), scalars=[{"name": "a", "type": kind, "default": 0}]))
    for value in [fits, -fits, math.inf, math.nan]:
        assert made.pick("sm_90", [1], None, [value]).id == b"only"
    with pytest.raises(Refused, match=f"BAD_CALL: a is -.*, which does not fit in {kind}"):
        made.pick("sm_90", [1], None, [-too_large])


@pytest.fixture
def rows(bundle):
    """y has a rim around x, and w is flat. f32 has two operations."""

    def signature(kind, op):
        arrays = [
            array("y", kind, shape=[["+", "m", 2], ["*", "n", 3]]),
            array("x", kind, "input", shape=["m", ["*", "n", 2]], strides=[1, "m"]),
            array("w", "f32", "input", length=["*", "n", 6]),
        ]
        return {"choices": [{"name": "type", "value": kind}, {"name": "op", "value": op}], "arrays": arrays}

    signatures = [signature("f32", "sum"), signature("f32", "summary"), signature("bf16", "sum")]
    return bundle(describe([], variant("only", STEP), sizes=["m", "n"], signatures=signatures))


def views(kind="bf16", **changed):
    given = {"y": view(kind, [7, 12], at=0x1000), "x": view(kind, [5, 8], [1, 5], 0x2000), "w": view("f32", [2, 3, 4])}
    return [one for one in (given | changed).values() if one]


def test_arrays_give_the_signature_and_the_sizes(rows):
    assert rows.match(views(), [UNKNOWN] * 2) == ("type=bf16 op=sum", [5, 4])
    assert rows.match(views("f32"), [5, UNKNOWN], "op=sum") == ("type=f32 op=sum", [5, 4])
    assert rows.match(views(y=api.View(rank=UNKNOWN)), [UNKNOWN] * 2)[1] == [5, 4]
    with pytest.raises(Refused, match="BAD_CALL: 2 signatures of trial fit, so choose one"):
        rows.match(views("f32"), [UNKNOWN] * 2)
    with pytest.raises(Refused, match="BAD_CALL: trial has no signature with op=su; it has type=f32 op=sum, "):
        rows.signature("op=su")


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"w": view("f64", [24])}, "BAD_TYPE: .* No signature of trial takes these arrays"),
        ({"w": None}, "BAD_TYPE: trial takes 3 arrays, not 2: y, x, w"),
        ({"y": view("bf16", [84])}, r"y has the shape \(84\), and must have \(m \+ 2, n \* 3\)"),
        ({"y": view("bf16", [8, 12])}, r"which is \(7, 12\) at m=5 n=4"),
        ({"y": view("bf16", [0, 12])}, "with at least one element"),
        ({"x": view("bf16", [5, 8])}, r"x is contiguous, and must have the strides \(1, 5\)"),
        ({"w": view("f32", [24], [2])}, r"w has the strides \(2\), and must be contiguous"),
        ({"y": view("bf16", [7, 12], at=0x2000 + 78)}, "y and x overlap"),
    ],
)
def test_wrong_arrays_are_named(rows, changed, message):
    with pytest.raises(Refused, match=message):
        rows.match(views(**changed), [UNKNOWN] * 2)


def test_strides_give_the_sizes_that_no_shape_does(bundle):
    arrays = [array("y", shape=["m", "n"], strides=["pitch", 1]), array("x", length="n", strides=[["*", "step", 2]])]
    made = bundle(describe(arrays, variant("only", STEP), sizes=["m", "n", "pitch", "step"]))
    x = view("i64", [2, 4, 1], [24, 6, 99])
    assert made.match([view("i64", [3, 8], [20, 1]), x], [UNKNOWN] * 4)[1] == [3, 8, 20, 3]
    assert made.match([view("i64", [3, 8]), x], [UNKNOWN] * 4)[1] == [3, 8, 8, 3]
    for y in [view("i64", [1, 8], [20, 1]), view("i64", [3, 8], [-8, 1])]:
        with pytest.raises(Refused, match=r"size pitch: give it, .* y must be \(m, n\) with strides \(pitch, 1\)"):
            made.match([y, x], [UNKNOWN] * 4)


def test_arrays_with_gaps_may_interleave_but_not_share_an_element(bundle):
    sizes = [f"{size}_{name}" for name in "yx" for size in ["rows", "columns", "pitch", "step"]]
    arrays = [array(name, shape=sizes[k : k + 2], strides=sizes[k + 2 : k + 4]) for name, k in [("y", 0), ("x", 4)]]
    made, places = bundle(describe(arrays, variant("only", STEP), sizes=sizes)), np.arange(72).reshape(6, 12)

    def allowed(*parts):
        strides = [[stride // 8 for stride in part.strides] for part in parts]
        given = [view("i64", part.shape, strides[k], 8 * int(part[0, 0]) + 4096) for k, part in enumerate(parts)]
        try:
            return bool(made.match(given, [*parts[0].shape, *strides[0], *parts[1].shape, *strides[1]]))
        except Refused as refusal:
            assert "y and x overlap" in str(refusal)
            return False

    assert allowed(places[:, :5], places[:, 5:]) and allowed(places[:, ::2], places[:, 1::2])
    assert allowed(places[::2], places[1::2]) and allowed(places[:, :4], places[2:3, 4:])
    draw = random.Random(2)

    def some(count):
        start = draw.randrange(count)
        return slice(start, draw.randint(start + 1, count), draw.randint(1, 3))

    for _ in range(500):
        y, x = (places[some(6), some(12)] for _ in "yx")
        assert not (np.intersect1d(y, x).size and allowed(y, x)), (y, x)


def test_what_failed_to_open_is_refused_by_the_next_call():
    for name, arguments in [("signature", [b""]), ("match", [b"", None, api.SIZE(0), None]), ("load", [0])]:
        with pytest.raises(Refused, match="BAD_CALL: there is no bundle"):
            api.call(name, None, *arguments, makes=True)
    for name, arguments in [("solve", [None, None]), ("layout", [api.SIZE(0), None, None, None])]:
        with pytest.raises(Refused, match="BAD_CALL: there is no signature"):
            api.call(name, None, *arguments)


def test_a_size_that_the_arrays_leave_open_must_be_given(bundle):
    made = bundle(describe([array("y", length=["cdiv", "n", 32])], variant("only", STEP)))
    with pytest.raises(Refused, match="no single value for the size n"):
        made.match([view("i64", [3])], [UNKNOWN])
    assert made.match([view("i64", [3])], [70]) == ("", [70])


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (launch("kernel", {"texture": "y"}), "cannot hold a texture"),
        (launch("kernel", "z"), "'z', which is neither an array nor scratch"),
        (launch("kernel", module=4), "no module 4"),
        (launch("kernel", cluster=["n", 1, 1]), "a cluster may not depend on the sizes"),
        (launch("kernel", {"bytes": "00", "fields": [{"offset": 0, "type": "u16", "value": 1}]}), "outside"),
        (launch("kernel", {"grid_of": 3}), "an unknown step"),
        (launch("kernel", grid="rows"), "rows"),
        ({"op": "wait"}, "no step 'wait'"),
    ],
)
def test_the_encoder_refuses_what_could_not_run(bundle, step, message):
    with pytest.raises(Refused, match=message):
        bundle(describe([array("y")], variant("only", step)))
