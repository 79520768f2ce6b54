"""What findings and tables must not claim: of mixed kernel times, noise, failures and other leading figures."""

import csv
import io

import pytest

import synthetic as made

CLOCKED = {**made.DEVICE, "clock_mhz": 1980}


def report(heddle, variants, *options, **fields):
    heddle.write("in.json", made.document(made.run(variants) | fields))
    return " ".join(heddle("report", "in.json", *options).stdout.split())


def short(a, time_us, kernel_us=None, spread=0.1, **fields):
    if kernel_us:
        fields |= {"kernel_us": kernel_us, "kernel_interval_us": [kernel_us * 0.995, kernel_us * 1.005]}
    return made.variant({"a": a}, time_us, spread=spread, bytes=4096, **fields)


@pytest.mark.parametrize("unrecorded_us", [3.4, 3.6, 3.8])
def test_a_variant_without_a_kernel_time_does_not_hide_the_fastest_kernel(heddle, unrecorded_us):
    report(heddle, [short(1, 3.5, 1.4), short(2, unrecorded_us), short(3, 3.7, 1.1)])
    ranked = [(v["axes"]["a"], v["tied"]) for v in heddle.variants("report", "in.json")]
    assert ranked == [(3, True), (2, True), (1, False)]


def test_a_variant_without_a_kernel_time_wins_if_its_events_are_clearly_shorter(heddle):
    report(heddle, [short(1, 7, 1.4), short(2, 4)])
    assert [v["axes"]["a"] for v in heddle.variants("report", "in.json")] == [2, 1]


def test_ratios_keep_rising_past_the_last_kernel_time(heddle):
    text = report(heddle, [short(1, 3.7, 1.1), short(2, 49, 46.4), short(3, 51)])
    assert "42.2x" in text and "The slowest takes 44.0x" in text and "44.0x as long with a=3" in text


def test_noisy_events_are_no_remark_on_a_kernel_time(heddle):
    assert "noisy" not in report(heddle, [short(a, 3 + a, a, flags=["noisy"]) for a in (1, 2)])
    assert all(v["flags"] == ["noisy"] for v in heddle.variants("report", "in.json"))


def around_a_winner(*others):
    return [made.variant({"a": 1, "b": 1}, 700), made.variant({"a": 1, "b": 2}, 2000), *others]


def test_a_cost_that_noise_hides_is_not_called_nothing(heddle):
    noisy = [made.variant({"a": 2, "b": 1}, 945, spread=0.3), made.variant({"a": 1, "b": 3}, 910, spread=0.3)]
    text = report(heddle, around_a_winner(*noisy))
    assert "(1.30x with 3). Changing a gives up to 1.35x, which is within the noise." in text and "nothing" not in text


def test_a_value_that_ties_is_named_with_its_axis(heddle):
    assert "with b=2 (b=3 is as fast)" in report(heddle, around_a_winner(made.variant({"a": 1, "b": 3}, 701)))


@pytest.mark.parametrize(
    ("third", "valid", "ending"),
    [
        (made.variant({"a": 3, "b": 1}, 702), 4, "nothing."),
        (made.variant({"a": 3, "b": 1}, None, status="timeout"), 4, "nothing, as far as that was timed."),
        (made.variant({"a": 3, "b": 2}, 2000), 50, "nothing, as far as that was timed."),
        (made.variant({"a": 2, "b": 2}, 2000), 50, "nothing, as far as that was timed."),
        (made.variant({"a": 3, "b": 1}, 5000, status="unchecked"), 4, "nothing, as far as that was timed."),
    ],
    ids=["whole", "failed", "searched", "a value never tried", "unchecked"],
)
def test_an_axis_is_free_only_as_far_as_it_was_timed(heddle, third, valid, ending):
    text = report(heddle, around_a_winner(made.variant({"a": 2, "b": 1}, 701), third), valid=valid)
    assert f"Changing a costs next to {ending}" in text


@pytest.mark.parametrize(
    ("sizes", "words"), [((1, 2), "- n=1: The fastest"), ((1, 2, 3), "every case that has a time")]
)
def test_nothing_is_claimed_of_a_case_that_failed(heddle, sizes, words):
    variants = [made.variant({"a": a}, 700 * a, {"n": n}) for n in sizes for a in (1, 2)]
    assert words in report(heddle, [v | {"status": "wrong"} if v["case"]["n"] == 2 else v for v in variants])


def test_a_share_of_bandwidth_is_not_said_of_another_figure(heddle):
    variants = [made.variant({"a": a}, 700 * a, {"n": n}, metrics={"error": n / a}) for n in (1, 2) for a in (1, 2)]
    measures = [{"metric": "error", "unit": "ulp", "better": "lower"}]
    text = report(heddle, variants, measures=measures)
    assert "The winner's error rises" in text and "The bandwidth is 91.5% of DRAM's peak" in text
    assert "1.000 ulp (moving bytes at 91.5% of DRAM's peak)" in report(heddle, variants[:2], measures=measures)


def test_a_trend_of_flops_is_held_against_arithmetic_and_not_the_cache(heddle):
    fields = {"bytes": 2**20, "flags": ["fits-cache"]}
    variants = [made.variant({}, 29897, {"n": n}, flops=n * 5e11, **fields) for n in (1, 2)]
    text = report(heddle, variants, device=CLOCKED)
    assert "That is 25.0% to 50.0% of the f32 peak" in text and "Caution" not in text


def test_a_trend_of_times_has_units_of_their_size(heddle):
    variants = [made.variant({}, 700 * n, {"n": n}, bytes=0) for n in (1, 10, 4000)]
    assert "700.0 us at n=1; 7.000 ms at 10; 2.800 s at 4000" in report(heddle, variants)


def test_a_switch_that_cannot_change_alone_is_told_by_its_other_value(heddle):
    variants = [made.variant({"a": a, "on": a >= 5}, 1050 if a >= 5 else 700) for a in range(10)]
    assert "1.50x as long with on=true" in report(heddle, variants)


@pytest.mark.parametrize(("time_us", "fields"), [(4, {"bytes": 4096}), (9000, {"flops": 1e12}), (400, {})])
def test_csv_has_the_share_of_drams_peak_where_tables_give_none(heddle, time_us, fields):
    report(heddle, [made.variant({}, time_us, **fields)])
    (row,) = csv.DictReader(io.StringIO(heddle("report", "in.json", "--csv", "-").stdout))
    assert float(row["peak_share"]) == pytest.approx(float(row["gbps"]) / 3352, rel=1e-3)


@pytest.mark.parametrize("backend", ["cuda", "hip"])
def test_counters_are_suggested_only_where_they_exist(heddle, backend):
    a, b = (made.variant({"a": a}, 700 * a) for a in (1, 2))
    text = report(heddle, [a, b], "--id", a["id"], "--id", b["id"], device={**made.DEVICE, "backend": backend})
    assert (f"--id {a['id'][:8]} --counters" in text, "counters" in text) == (backend == "cuda",) * 2


def test_an_axis_is_not_free_in_a_case_where_it_never_changed_alone(heddle):
    other_case = [made.variant({"a": a, "b": a}, 700 * a, {"n": 1}) for a in (1, 2)]
    text = report(heddle, around_a_winner(made.variant({"a": 2, "b": 1}, 701), *other_case))
    assert "Changing a costs next to nothing, as far as that was timed." in text


def test_a_run_that_could_get_no_counters_is_not_told_to_ask_for_them(heddle):
    assert "--counters" in report(heddle, around_a_winner())
    assert "--counters" not in report(heddle, around_a_winner(), warnings=["no counters: cannot load CUPTI"])


SQUARE = made.combinations({"a": [1, 2, 3, 4], "b": [1, 2, 3, 4]})


def alike_but(times_us, case=None):
    return [made.variant(v, times_us.get((v["a"], v["b"]), 700), case) for v in SQUARE]


def test_an_outlier_is_not_called_fast_for_lying_beside_a_worse_one(heddle):
    other_case = [made.variant(v, 700 * v["a"], {"n": 2}) for v in SQUARE]
    text = report(heddle, alike_but({(1, 1): 980, (1, 2): 1400}, {"n": 1}) + other_case)
    assert "(a=1 b=2, at n=1) takes 2.00x as long as the rest of its case, which tie." in text and "(1.40x)." in text


@pytest.mark.parametrize(("slow_us", "words"), [(800, "(1.14x as long)."), (1400, "(1.40x as fast).")])
def test_outliers_on_both_sides_say_which_side(heddle, slow_us, words):
    assert words in report(heddle, alike_but({(2, 2): 500, (3, 3): slow_us}))


@pytest.mark.parametrize(("odd", "words"), [("slow", "outliers aside, the 15 such"), ("fast", "the 16 such")])
def test_a_traps_count_says_when_it_leaves_an_outlier_out(heddle, odd, words):
    variants = [
        made.variant(v | {"m": m}, base_us * (9 if (m, v["a"], v["b"]) == (odd, 2, 2) else 1))
        for m, base_us in (("fast", 700), ("slow", 1400))
        for v in SQUARE
    ]
    assert f"m=slow is a trap: {words}" in report(heddle, variants)


def test_a_long_kernel_that_starts_too_many_blocks_is_not_called_short(heddle):
    text = report(heddle, [made.variant({}, 2000 * n, {"n": n}, limiter="launch") for n in (1, 2)])
    assert "The limiter is launch" in text and "takes only" not in text and "DRAM's peak" not in text


def test_a_trend_names_the_case_that_changes_in_step(heddle):
    cases = [(1, "f32", 700), (2, "f32", 700), (4, "f16", 1400)]
    variants = [made.variant({}, time_us, {"n": n, "type": kind}) for n, kind, time_us in cases]
    assert "falls with n (type changes with it): " in report(heddle, variants)


def test_a_span_of_cases_does_not_take_in_one_that_failed(heddle):
    variants = [made.variant({}, 700, {"n": n}, status="timeout" if n == 3 else "ok") for n in range(1, 8)]
    assert "3,068 GB/s at 1, 2 and 4 to 7." in report(heddle, variants)


@pytest.mark.parametrize(("spread", "words"), [(0.02, "falls with"), (0.2, "does not clearly depend on")])
def test_a_trend_has_a_direction_only_beyond_the_noise(heddle, spread, words):
    assert f"bandwidth {words} n" in report(heddle, [made.variant({}, 640 + 60 * n, {"n": n}, spread) for n in (1, 2)])


@pytest.mark.parametrize("errors", [(0, 1, 2), (2, 1, 0)])
def test_a_leading_metric_may_be_zero(heddle, errors):
    variants = [made.variant({}, 700, {"n": n}, metrics={"error": error}) for n, error in enumerate(errors)]
    text = report(heddle, variants, measures=[{"metric": "error", "unit": "ulp", "better": "lower"}])
    assert f"The cases go from 0 ulp (moving bytes at 91.5% of DRAM's peak) at n={errors.index(0)} to 2.000 ulp" in text


def test_a_search_does_not_deny_a_choice_that_it_tried_in_one_case_only(heddle):
    variants = [made.variant({"a": a}, 2100 if a == 9 else 700, {"n": n}) for n in (1, 2) for a in (n, 9)]
    assert "No one choice was best in every case" in report(heddle, variants)
    assert "Of the choices that were tried in every case, the best is a=9," in report(heddle, variants, valid=40)
    joined = {"joined": [{"run": 2}, {"run": 1}]}
    assert "Of the choices that were tried in every case" in report(heddle, variants, provenance=joined)


def test_two_choices_are_suggested_before_two_cases(heddle):
    variants = [made.variant({"a": a}, 700 * a * n, {"n": n}) for n in (1, 2, 4) for a in (1, 2, 3)]
    *_, fast, _, slow = report(heddle, variants).split("Side by side:")[1].split()[:7]
    sides = [v for v in variants if v["id"][:8] in (fast, slow)]
    assert len(sides) == 2 and sides[0]["case"] == sides[1]["case"]


def test_a_lone_variant_is_no_winner(heddle):
    text = report(heddle, [made.variant({"a": 1}, 700, limiter="dram", limiter_reason="DRAM is busy")])
    assert "Its limiter is dram" in text and "winner" not in text


def test_a_tie_of_all_says_how_much_the_noise_may_hide(heddle):
    text = report(heddle, [made.variant({"a": a}, 700 + 280 * a, spread=0.3) for a in (0, 1)])
    assert "there is no winner. The slowest takes 1.40x as long, which is within the noise." in text


@pytest.mark.parametrize(("read", "filtered", "told"), [(0.6, True, True), (0.99, True, False), (0.6, False, False)])
def test_counters_show_that_a_filter_skips_loads_below_the_peak_too(heddle, read, filtered, told):
    counters = {"dram_read_bytes": read * 2**31, "dram_write_bytes": 0}
    assert (
        "filter skips loads" in report(heddle, [made.variant({}, 700, filtered=filtered, counters=counters)])
    ) == told


@pytest.mark.parametrize(
    ("timed", "words"),
    [
        ({"f1", "f2"}, "With t=f, the bandwidth"),
        ({"f1", "f2", "h1"}, "With t=f, and much the same in the other cases that have a time, the"),
        ({"f1", "f2", "h1", "h2"}, "With t=f, and much the same in the other cases, the"),
    ],
)
def test_a_trend_does_not_speak_for_a_line_that_failed(heddle, timed, words):
    cases = [({"n": n, "t": t}, f"{t}{n}" in timed) for t in "fh" for n in (1, 2)]
    variants = [made.variant({}, 900 if ok else None, case, status="ok" if ok else "wrong") for case, ok in cases]
    assert words in report(heddle, variants)


@pytest.mark.parametrize(("last_us", "words"), [(840, "depends on n"), (800, "rises with n")])
def test_a_trend_that_turns_back_within_a_band_does_not_rise(heddle, last_us, words):
    variants = [made.variant({}, us, {"n": n}) for n, us in enumerate((900, 810, 781, last_us))]
    assert f"The bandwidth {words}" in report(heddle, variants)


def test_a_slowest_variant_that_ties_is_told_as_noise(heddle):
    variants = [made.variant({"a": a}, us, spread=0.6 if a == 2 else 0.002) for a, us in enumerate((900, 1000, 1800))]
    assert "The slowest takes 2.00x as long, which is within the noise." in report(heddle, variants)


@pytest.mark.parametrize(("slow_us", "told"), [(1260, True), (920, False)])
def test_a_choice_that_serves_every_case_says_what_the_noise_may_hide(heddle, slow_us, told):
    points = [(a, n) for a in (1, 2) for n in (1, 2)]
    text = report(heddle, [made.variant({"a": a}, 900 if a == n else slow_us, {"n": n}, spread=0.2) for a, n in points])
    assert "One choice serves every case" in text and ("At worst it takes" in text) == told
    assert not told or "takes 1.40x as long, which is within the noise" in text


@pytest.mark.parametrize("slacks", [(10, -50, 20, -90), (10, 20, 0, 0)])
def test_a_trend_takes_no_direction_from_its_positive_figures_alone(heddle, slacks):
    variants = [made.variant({}, 700, {"n": n}, metrics={"slack": slack}) for n, slack in enumerate(slacks, 1)]
    text = report(heddle, variants, measures=[{"metric": "slack", "better": "higher"}])
    assert "slack depends on n: 10" in text and "; 0 or less at the others. At n=1 and " in text
    assert "2.00x" in text and "-5x" not in text
