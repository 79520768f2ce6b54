"""`heddle replay` on each format that it reads, whole, bent and broken."""

import gzip
import itertools
import json
import math

import pytest

PARAMETERS = {"block": [32, 64, 96, 128, 256], "tile": [1, 2, 3, 4], "mode": ["a", "b", "c"], "pad": [False, True]}
CONFIGURATIONS = [
    dict(zip(PARAMETERS, values)) for values in itertools.product(*PARAMETERS.values()) if values[0] * values[1] <= 768
]


def time_ms(c):
    """None for a failure. The optimum is 1 ms."""
    if c["block"] == 256 and c["mode"] == "c":
        return None
    return 1 + abs(math.log2(c["block"] / 128)) + abs(c["tile"] - 3) / 7 + "bac".index(c["mode"]) / 3 + c["pad"] / 11


def cache(records=None, **head):
    records = records or [{**c, "time": time_ms(c) or "RuntimeFailedConfig"} for c in CONFIGURATIONS]
    head = {"kernel_name": "toy", "device_name": "Toy", "tune_params_keys": list(PARAMETERS), **head}
    return json.dumps({**head, "tune_params": PARAMETERS, "cache": dict(enumerate(records))}, indent=1)


def t4(unit="miliseconds", scale=1):
    results = [
        {
            "configuration": c,
            "times": {"compilation": 9},
            "invalidity": "correct" if time_ms(c) else "runtime",
            "correctness": int(bool(time_ms(c))),
            "measurements": [{"name": "time", "value": time_ms(c) and time_ms(c) * scale or "Failed", "unit": ""}],
        }
        for c in CONFIGURATIONS
    ]
    return json.dumps({"results": results, "metadata": {"timeunit": unit}})


def asked(heddle, path, *options):
    variants = heddle.variants("replay", path, *options)
    return [(v["axes"], v["status"], round(v.get("time_us", 0), 6)) for v in sorted(variants, key=lambda v: v["order"])]


def test_it_lists_just_what_it_asked_for(heddle):
    path = heddle.write("cache.json", cache())
    (run,) = heddle.json("replay", path, "--budget", 50, "--seed", 3)["runs"]
    assert (run["spec"], run["device"]["name"], run["total"], run["valid"]) == ("toy", "Toy", 120, 114)
    assert len({v["id"] for v in run["variants"]}) == len(run["variants"]) == 50
    for variant in run["variants"]:
        expected = time_ms(variant["axes"])
        assert variant["status"] == ("ok" if expected else "crashed")
        assert variant.get("time_us") == (expected and pytest.approx(expected * 1000))
    assert run["replay"] == [
        {"case": {}, "tried": 50, "recorded": 114, "optimum_us": 1000, "best_us": 1000, "score": 1}
    ]
    assert "tried 50 of 114" in heddle("replay", path, "--budget", 50).stdout


def test_times_that_were_not_asked_for_change_nothing(heddle):
    before = asked(heddle, heddle.write("a.json", cache()), "--budget", 40)
    seen = [axes for axes, _, _ in before]
    records = [{**c, "time": (time_ms(c) or "RuntimeFailedConfig") if c in seen else 1e-3} for c in CONFIGURATIONS]
    assert asked(heddle, heddle.write("b.json", cache(records)), "--budget", 40) == before


@pytest.mark.parametrize("strategy", ["exhaustive", "random", "auto"])
def test_a_budget_beyond_the_space_takes_it_all(heddle, strategy):
    variants = asked(heddle, heddle.write("cache.json", cache()), "--budget", 999, "--search", strategy)
    assert sorted(str(axes) for axes, _, _ in variants) == sorted(map(str, CONFIGURATIONS))


def test_every_format_gives_the_same_search(heddle):
    expected = asked(heddle, heddle.write("cache.json", cache()), "--budget", 40)
    heddle("replay", "cache.json", "--json", "own.json")
    half = len(cache()) // 2
    for contents in [
        t4(),
        t4("seconds", 1e-3),
        gzip.compress(t4().encode()),
        gzip.compress(cache()[:half].encode()) + gzip.compress(cache()[half:].encode()),
        "\ufeff" + cache().replace("\n", "\r\n"),
        cache().rstrip("}\n ") + "},\n",  # as Kernel Tuner leaves it when interrupted
        cache().rstrip("}\n ") + "}" + "\0" * 99,
        json.dumps(json.loads(cache()), sort_keys=True),  # the records before what describes them
        gzip.compress((heddle.folder / "own.json").read_bytes()),
    ]:
        assert asked(heddle, heddle.write("file", contents), "--budget", 40) == expected


def test_a_file_cut_anywhere_gives_its_whole_records(heddle):
    text = cache()
    start = text.index('"7": {')
    for cut in range(start, text.index("}", start) + 1, 9):
        done = heddle("replay", heddle.write("cut.json", text[:cut]), "--json", "-")
        assert len(json.loads(done.stdout)["runs"][0]["variants"]) == 7
        assert "interrupted" in done.stderr
    packed = gzip.compress(text.encode())
    assert 0 < len(heddle.variants("replay", heddle.write("cut.gz", packed[:-200]))) < len(CONFIGURATIONS)


def test_failures_in_every_spelling(heddle):
    outcomes = [
        ({"time": "CompilationFailedConfig"}, "compile-error"),
        ({"time": "InvalidConfig"}, "skipped"),
        ({"__error__": "CompilationFailedConfig"}, "compile-error"),
        ({"time": 0.1, "__error__": "RuntimeFailedConfig"}, "crashed"),
        ({"time": 1e20}, "crashed"),
        ({"time": math.nan}, "crashed"),
        ({"time": -math.inf}, "crashed"),
        ({"time": None}, "crashed"),
        ({"time": 2, "GB/s": math.inf, "note": "NaN }", "cycles": 10**30}, "ok"),
        ({"times": [1, 3]}, "ok"),
    ]
    records = [{**CONFIGURATIONS[0], "block": k, "mode": [1, 2], **fields} for k, (fields, _) in enumerate(outcomes)]
    variants = asked(heddle, heddle.write("cache.json", cache(records)))
    assert [(status, time) for _, status, time in variants] == [(each, 2000 * (each == "ok")) for _, each in outcomes]


def test_a_few_records_of_a_huge_space_in_two_cases(heddle):
    variants = [
        {
            "id": f"{k:016x}",
            "case": {"n": k % 2},
            "axes": {f"a{d}": (k * 7919 + d) ** 2 % (11 + 2 * d) for d in range(20)},
            "status": "ok",
            "time_us": k + 1,
        }
        for k in range(200)
    ]
    document = {"format": 1, "runs": [{"spec": "toy", "arch": "sm_90", "variants": variants}]}
    path = heddle.write("own.json", json.dumps(document))
    assert sorted(v["case"]["n"] for v in heddle.variants("replay", path, "--budget", 60)) == [0] * 60 + [1] * 60
    assert len(heddle.variants("replay", path)) == 200


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("", "is empty"),
        ("block,time\n1,2\n", "no Kernel Tuner cache"),
        (cache().encode("utf-16"), "UTF-8"),
        ('{"cache": {}}', "holds no records"),
        ('{"format": 1, "runs": []}', "holds no variants"),
        ('{"results": [\n{"times": {}}]}', "bad.json:2: a record has no `configuration`"),
        ('{"results": [\n\n{"configuration": oops}]}', "bad.json:3:"),
        (cache(tune_params_keys=["block", "depth"]), "lacks the parameter 'depth'"),
        (t4("fortnights"), "unknown `timeunit` 'fortnights'"),
        (gzip.compress(t4().encode())[:-8] + b"12345678", "damaged gzip"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_bad_file_is_named_with_its_fault(heddle, contents, message):
    assert message in heddle("replay", heddle.write("bad.json", contents), status=2).stderr
