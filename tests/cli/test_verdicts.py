"""No idle or wrong kernel wins: every launch and every element is judged, and the check is itself tested."""

import re
import signal
import struct

import pytest

from own_kernels import RIGHT, by_mode, twice, wait_until

TWICE = "{ y = function(i, at) return 2 * at.x[i] end }"
IN_PLACE = {
    "args": 'function(v) return { inout("y", TYPE), input("x", TYPE), scalar("n", "u64", v.n) } end',
    "reference": None,
    "expect": "{ y = function(i, at) return at.y[i] + at.x[i] end }",
    "cases": '{ axis("n", { Mi + 4099 }) }',
}
ADD = "if (i < n) y[i] += x[i];"
FIRST_AS_REFERENCE = '{ entry = "twice", launch = function(v) return { grid = cdiv(v.n, 64), block = 64 } end }'


def statuses(variants):
    return [variant["status"] for variant in by_mode(variants)]


def flagged(variants, flag):
    return [flag in variant.get("flags", []) for variant in variants]


@pytest.mark.parametrize("cache", ["cold", "hot"])
@pytest.mark.parametrize(
    ("memory", "test", "keep"),
    [
        ("", "y[0] == 2 * x[0]", ""),
        ("", "notes[0] == 5", "notes[0] = 5;"),
        ("__device__ int done;", "done", "done = 1;"),
    ],
    ids=["output", "scratch", "variable"],
)
def test_no_timed_launch_finds_what_an_earlier_one_left(clocked, memory, test, keep, cache):
    clocked.write(
        "k.cu",
        f"""{memory}
        __global__ void k(float *y, const float *x, int *notes) {{
            printf({test} ? "found\\n" : "fresh\\n");
            y[0] = 2 * x[0]; {keep} }}""",
    )
    spec = clocked.write(
        "k.lua",
        f"""return {{ source = "k.cu", entry = "k", cases = {{ axis("n", {{ 1 }}) }},
          launch = {{ grid = 1, block = 1 }},
          args = {{ output("y", "f32"), input("x", "f32"), scratch("notes", "i32") }}, expect = {TWICE} }}""",
    )
    seen = clocked("run", spec, "--samples", 4, "--cache", cache).stderr.split()
    timed = ["fresh"] * (8 if cache == "hot" else 4)
    assert seen == ["fresh", *(["found"] * 4 if memory else []), *timed]


def test_a_launch_that_is_wrong_between_right_ones_is_caught(clocked):
    spec = twice(
        clocked, [RIGHT, f"{RIGHT} if (i == 999 && ++launches == 3) y[5] = 0;"], before="__device__ int launches;"
    )
    right, wrong = by_mode(clocked.variants("run", spec, "--samples", 4, status=1))
    assert (right["status"], wrong["status"]) == ("ok", "wrong")
    assert wrong["reason"].startswith("y[5]")


@pytest.mark.parametrize("wrong_first", [False, True])
def test_between_the_samples_of_expect_every_element_is_judged(heddle, backend, wrong_first):
    faults = [f"if (blockIdx.x != 777) {ADD}", f"{ADD} if (i == 123457) y[i] += 1;"]
    bodies = [*faults, ADD] if wrong_first else [ADD, *faults]
    variants = by_mode(
        heddle.variants("check", twice(heddle, bodies, **IN_PLACE), "--backend", backend, "--jobs", 1, status=1)
    )
    found = [variant.get("mismatch", {}).get("index") for variant in variants]
    assert found == ([777 * 64, 123457, None] if wrong_first else [None, 777 * 64, 123457])


@pytest.mark.slow
def test_variants_are_compared_across_devices_and_resumed_runs(clocked):
    spec = twice(clocked, [f"{ADD} if (i == 123457) y[i] += 1;", ADD], **IN_PLACE)
    assert statuses(clocked.variants("check", spec, "--device", "0,1", status=1)) == ["wrong", "ok"]
    assert statuses(clocked.variants("run", spec, "--set", "MODE=0", "--samples", 1)) == ["ok"]
    assert statuses(clocked.variants("run", spec, "--resume", "--samples", 1, status=1)) == ["wrong", "ok"]
    assert statuses(clocked.variants("report")) == ["wrong", "ok"]
    clocked("run", spec, "--set", "MODE=0", "--samples", 1)
    assert statuses(clocked.variants("report")) == ["wrong", "ok"]


@pytest.mark.slow
def test_a_dropped_warp_is_found_among_elements_that_rightly_stay(heddle, backend):
    fields = {**IN_PLACE, "expect": "{ y = function(i, at) return math.max(at.y[i], 0) end }"}
    spec = twice(heddle, ["if (i < n && i / 32 != 4321) y[i] = fmaxf(y[i], 0);"], **fields)
    (variant,) = heddle.variants("check", spec, "--backend", backend, "--set", "n=4Mi", status=1)
    assert variant["mismatch"]["index"] // 32 == 4321


def test_a_change_to_an_input_that_a_second_launch_undoes_is_caught(heddle, backend):
    absolute = "if (i < n) y[i] = fabsf(x[i]);"
    spec = twice(heddle, [absolute, f"{absolute} if (i == 9) x[i] = -x[i];"], reference=FIRST_AS_REFERENCE)
    right, wrong = by_mode(heddle.variants("check", spec, "--backend", backend, status=1))
    assert right["status"] == "ok" and wrong["reason"].startswith("an input was changed: x[9]")


def test_a_variant_that_once_ran_alone_is_still_flagged_for_another_answer(clocked):
    expect = "{ y = function(i, at, v) return (2 + v.MODE) * at.x[i] end }"
    spec = twice(clocked, [RIGHT, "if (i < n) y[i] = 3 * x[i];"], reference=None, expect=expect)
    alone = ("run", spec, "--set", "MODE=1", "--samples", 1)
    assert flagged(clocked.variants(*alone), "different-answer") == [False]
    resumed = clocked.variants("run", spec, "--resume", "--samples", 1)
    assert flagged(by_mode(resumed), "different-answer") == [False, True]
    clocked(*alone)
    assert flagged(by_mode(clocked.variants("report")), "different-answer") == [False, True]


def test_a_body_with_another_answer_is_flagged_and_never_wins(clocked):
    spec = clocked.write(
        "forms.lua",
        """local forms = { plain = "y = x * x + 2 * x + 1;", nested = "y = (x + 2) * x + 1;", other = "y = x;" }
        return { template = "map", cases = { axis("n", { 300 }) }, body = function(v) return forms[v.form] end,
          axes = { axis("form", { "plain", "nested", "other" }) },
          args = { output("y", "f32"), input("x", "f32") } }""",
    )
    variants = {variant["axes"]["form"]: variant for variant in clocked.variants("run", spec)}
    assert flagged(map(variants.get, ["plain", "nested", "other"]), "different-answer") == [False, False, True]
    assert not variants["other"]["tied"] and "make form a case" in variants["other"]["reason"]
    alone = clocked.variants("check", spec, "--id", variants["other"]["id"])
    assert flagged(alone, "different-answer") == [True]


@pytest.mark.parametrize("expect", [None, "{ y = function(i, at, v) return (2 + v.MODE // 2) * at.x[i] end }"])
def test_a_macro_with_another_answer_is_flagged(heddle, backend, expect):
    spec = twice(heddle, [RIGHT, RIGHT + ";", "if (i < n) y[i] = 3 * x[i];"], reference=None, expect=expect)
    variants = by_mode(heddle.variants("check", spec, "--backend", backend))
    assert flagged(variants, "different-answer") == [False, False, True]


def test_a_first_variant_that_fails_gives_way_as_the_standard(heddle):
    spec = twice(heddle, ["__trap();", RIGHT, "if (i < n) y[i] = x[i];"], reference=None)
    variants = by_mode(heddle.variants("run", spec, "--backend", "emu", "--jobs", 1))
    assert statuses(variants) == ["crashed", "unchecked", "unchecked"]
    assert flagged(variants, "different-answer") == [False, False, True]


@pytest.mark.parametrize(
    ("body", "fields", "words"),
    [
        ("y[i] = 1e-4f * x[i];", {"tolerance": "1e-3"}, "zeros"),
        ("y[i] = 0;", {}, "zeros"),
        ("y[i] = expf(200 + x[i]);", {}, "infinite"),
        ("y[i] += 1e-7f * x[i];", {"args": IN_PLACE["args"]}, "as it began"),
        ("y[i] = 1e-4f * x[i];", {}, None),
    ],
)
def test_a_check_that_idleness_would_pass_is_flagged(heddle, backend, body, fields, words):
    spec = twice(heddle, [f"if (i < n) {body}"], reference=FIRST_AS_REFERENCE, **fields)
    (variant,) = heddle.variants("check", spec, "--backend", backend)
    assert flagged([variant], "weak-check") == [bool(words)]
    assert words in variant["reason"] if words else "reason" not in variant


@pytest.mark.parametrize("scale", ["1", "1e-5f"])
def test_a_near_miss_names_the_tolerance_that_accepts_it(heddle, backend, scale):
    bodies = [f"if (i < n) y[i] = {scale} * x[i] * {factor};" for factor in ("1", "1.0003f", "1.5f")]
    spec = twice(heddle, bodies, reference=FIRST_AS_REFERENCE)
    _, near, far = by_mode(heddle.variants("check", spec, "--backend", backend, status=1))
    assert "off by 0.0003 at most" in near["reason"] and "tolerance" not in far["reason"]
    advice = re.search(r"tolerance = (.*) would accept it", near["reason"])[1]
    spec = twice(heddle, bodies, reference=FIRST_AS_REFERENCE, tolerance=advice)
    variants = heddle.variants("check", spec, "--backend", backend, status=1)
    assert statuses(variants) == ["ok", "ok", "wrong"] and not any(flagged(variants, "weak-check"))


def test_a_saved_answer_is_compared_in_full(heddle, backend):
    heddle.write("y.bin", struct.pack("<1000f", *range(0, 2000, 2)))
    x = 'input("x", TYPE, { fill = iota() })'
    spec = twice(
        heddle,
        [RIGHT, f"{RIGHT} if (i == 700) y[i] = 0;"],
        reference=None,
        expect='{ y = file("y.bin") }',
        args=f'function(v) return {{ output("y", TYPE), {x}, scalar("n", "u64", v.n) }} end',
    )
    right, wrong = by_mode(heddle.variants("check", spec, "--backend", backend, status=1))
    assert (right["status"], wrong["mismatch"]["index"], wrong["mismatch"]["expected"]) == ("ok", 700, 1400)


def test_a_saved_answer_of_bytes_shows_an_element_that_is_its_poison_by_chance(heddle, backend):
    fields = {"types": ("u8", "unsigned char"), "reference": None, "expect": '{ y = file("y.bin") }'}
    heddle.write("y.bin", bytes(1000))
    spec = twice(heddle, ["if (i < n && i != 700) y[i] = 0;"], **fields)
    seen = set()
    for _ in range(2):  # the answer becomes the poison that gave the fault away
        (variant,) = heddle.variants("check", spec, "--backend", backend, status=1)
        seen.add(variant["mismatch"]["got"])
        heddle.write("y.bin", bytes(700) + bytes([variant["mismatch"]["got"]]) + bytes(299))
    assert len(seen) == 2


def test_a_write_into_the_padding_of_a_shape_is_caught(heddle, backend):
    padded = "{ shape = { 10, 100 }, strides = { 128, 1 } }"
    right = "if (i < n) y[i / 100 * 128 + i % 100] = 2 * x[i];"
    spec = twice(
        heddle,
        [right, f"{right} if (i == 0) y[228] = 1;"],
        reference=None,
        expect=TWICE,
        args=f'function(v) return {{ output("y", TYPE, {padded}), input("x", TYPE), scalar("n", "u64", v.n) }} end',
    )
    right, wrong = by_mode(heddle.variants("check", spec, "--backend", backend, status=1))
    assert (right["status"], wrong["cause"], wrong["mismatch"]["index"]) == ("ok", "out-of-bounds", 228)


SLOW = """{ y = function(i, at, v) if v.n > 8 then print("at", i) end
  local sum = 0 for _ = 1, 20000 do sum = sum + at.x[i] end return 2 * at.x[i] end }"""


def test_beside_a_reference_a_slow_expect_gets_only_a_sample(heddle):
    done = heddle("check", twice(heddle, expect=SLOW), "--backend", "emu", "--set", "n=100000")
    assert 0 < done.stderr.count("at\t") < 50000


def test_ctrl_c_ends_a_slow_expect(heddle):
    with open(heddle.folder / "log", "w") as log:
        spec = twice(heddle, expect=SLOW, reference=None)
        process = heddle.start("check", spec, "--backend", "emu", "--set", "n=100000", stderr=log)
        assert wait_until(lambda: "at\t" in (heddle.folder / "log").read_text())
        process.send_signal(signal.SIGINT)
        before = (heddle.folder / "log").read_text().count("at\t")
        process.communicate(timeout=60)
    assert process.returncode == 130
    assert (heddle.folder / "log").read_text().count("at\t") <= before + 2
