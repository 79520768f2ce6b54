"""A gate that checked nothing does not pass, and a flagged variant is shown as such and never wins."""

import csv
import json
from xml.etree import ElementTree

import pytest

import synthetic as made
from own_kernels import FIELDS, RIGHT, twice

EMU = ("--backend", "emu")


def skipping(heddle, condition, **fields):
    """Two cases and two variants, skipped where the condition holds."""
    launch = f'function(v) if {condition} then skip("not here") end return {{ grid = cdiv(v.n, 64), block = 64 }} end'
    cases, axes = '{ axis("n", { 100, 200 }) }', '{ axis("MODE", { 0 }), axis("OTHER", { 0, 1 }) }'
    return twice(heddle, before="constexpr int other = OTHER;", cases=cases, axes=axes, launch=launch, **fields)


def junit_failures(heddle):
    return [each.get("message") for each in ElementTree.parse(heddle.folder / "j.xml").iter("failure")]


@pytest.mark.parametrize(
    ("condition", "statuses"),
    [("false", (0, 0, 0)), ("v.OTHER == 1", (0, 0, 1)), ("v.n == 200", (0, 1, 1)), ("true", (1, 1, 1))],
)
def test_skipped_variants_fail_as_far_as_the_command_demands(heddle, condition, statuses):
    spec = skipping(heddle, condition)
    for command, status in zip((["run"], ["check"], ["check", "--strict"]), statuses):
        heddle(*command, spec, *EMU, "--junit", "j.xml", status=status)
        assert bool(junit_failures(heddle)) == bool(status)


def test_the_case_that_was_not_checked_is_named(heddle):
    assert "with n=200 was skipped" in heddle("check", skipping(heddle, "v.n == 200"), *EMU, status=1).stderr


def test_a_check_of_an_id_that_no_small_case_allows_fails(heddle):
    rules = '{ rule("large", function(v) return v.MODE == 0 or v.n > 100 end) }'
    spec = twice(heddle, [RIGHT, RIGHT], small="{ n = 100 }", rules=rules)
    assert "no variant" in heddle("check", spec, *EMU, "--id", heddle.variants("gen", spec)[1]["id"], status=1).stderr


def test_a_strict_check_needs_something_to_check_against(heddle):
    spec = twice(heddle, reference=None)
    heddle("check", spec, *EMU)
    assert "unchecked" in heddle("check", spec, *EMU, "--strict", status=1).stderr


def test_a_strict_check_refuses_a_weak_one_and_junit_says_why(heddle):
    spec = twice(heddle, args=FIELDS["args"].replace('"y", TYPE', '"y", TYPE, { tolerance = 1e9 }'))
    assert "weak-check" in heddle("check", spec, *EMU, "--junit", "j.xml").stdout
    assert "as they began" in ElementTree.parse(heddle.folder / "j.xml").findtext(".//system-out")
    heddle("check", spec, *EMU, "--strict", "--junit", "j.xml", status=1)
    assert "weak-check" in junit_failures(heddle)[0]


def test_an_axis_that_changes_the_answer_is_to_become_a_case(heddle):
    heddle.write(
        "forms.lua",
        """return { template = "map", cases = { axis("n", { 100 }) }, axes = { axis("form", { "twice", "thrice" }) },
          args = { output("y", "f32"), input("x", "f32") },
          body = function(v) return v.form == "twice" and "y = 2 * x;" or "y = 3 * x;" end }""",
    )
    assert heddle("check", "forms.lua", *EMU).stdout.count("make form a case") == 1
    assert "different-answer" in heddle("check", "forms.lua", *EMU, "--strict", status=1).stderr


def test_a_build_of_nothing_fails_and_is_no_baseline(heddle):
    spec = skipping(heddle, 'device.arch == "sm_80"')
    done = heddle("build", spec, "--arch", "sm_80", "--junit", "j.xml", "--json", "empty.json", status=1)
    assert "nothing was built" in done.stdout and junit_failures(heddle)
    heddle("build", spec, "--arch", "sm_80,sm_90")
    spec = skipping(heddle, "false")
    assert "guard nothing" in heddle("build", spec, "--arch", "sm_80", "--baseline", "empty.json", status=2).stderr


STEADY, TIMED = made.variant({"k": 0}, 5), made.variant({"k": 1}, 100)


@pytest.mark.parametrize(
    ("new", "status"),
    [
        (made.run([STEADY, made.variant({"k": 1}, None, status="skipped")]), 1),
        (made.run([STEADY, made.variant({"k": 1}, 10, flags=["different-answer"])]), 1),
        (made.run([STEADY]), 1),
        (made.run([STEADY], complete=False) | {"valid": 2}, 1),
        (made.run([STEADY]) | {"valid": 2}, 0),
        (made.run([STEADY], set=["k=0"]), 0),
    ],
    ids=["skipped", "other answer", "gone", "unfinished", "under a budget", "narrowed"],
)
def test_a_timed_variant_must_keep_running(heddle, new, status):
    heddle.write("old.json", made.document(made.run([STEADY, TIMED])))
    heddle.write("new.json", made.document(new))
    variants = heddle.variants("compare", "old.json", "new.json", "--fail-slower", "3%", status=status)
    assert [each["id"] for each in variants if each.get("tripped")] == [TIMED["id"]] * status
    assert "faster" not in [each["verdict"] for each in variants]


def flagged(timed):
    odd = made.variant({"form": "odd"}, timed and 10, flags=["different-answer"], reason="y[3] is 7, not 8")
    weak = made.variant({"form": "weak"}, timed and 200, flags=["weak-check"], reason="zeros would pass")
    return [odd, made.variant({"form": "first"}, timed and 100), weak]


def test_a_different_answer_never_wins(heddle):
    odd, first, weak = variants = flagged(True)
    heddle.write("in.json", made.document(made.run(variants)))
    (run,) = heddle.json("report", "in.json", "--t4", "t4.json")["runs"]
    assert [(each["id"], each["tied"]) for each in run["variants"]] == [
        (first["id"], True),
        (weak["id"], False),
        (odd["id"], False),
    ]
    assert (run["findings"][0]["id"], run["findings"][0]["of"]) == (first["id"], 2)
    assert [each["kind"] for each in run["findings"] if "odd" in each["text"]] == ["flagged"]
    for recording in ("in.json", "t4.json"):
        assert heddle.json("replay", recording)["runs"][0]["replay"][0]["optimum_us"] == 100


@pytest.mark.parametrize("timed", [True, None])
def test_each_flag_is_shown_and_explained_once(heddle, timed):
    heddle.write("in.json", made.document(made.run(flagged(timed))))
    heddle("report", "in.json", "--csv", "r.csv", "--markdown", "r.md", "--html", "r.html")
    texts = [heddle("report", "in.json").stdout, *((heddle.folder / name).read_text() for name in ("r.md", "r.html"))]
    for text in texts:
        assert text.count("is never a winner") == text.count("the buffers as they began") == 1
        assert "form=odd" in text and "is 7, not 8" in text
    rows = csv.DictReader((heddle.folder / "r.csv").read_text().splitlines())
    assert {row["form"]: row["flags"] for row in rows} == {"odd": "different-answer", "weak": "weak-check", "first": ""}


def test_an_unchecked_variant_comes_back_from_t4_as_it_was(heddle):
    heddle.write("in.json", made.document(made.run([made.variant({"k": 1}, 50, status="unchecked")])))
    heddle("report", "in.json", "--t4", "t4.json")
    written = json.loads((heddle.folder / "t4.json").read_text())
    assert written["results"][0]["correctness"] == 1
    written["results"][0]["correctness"] = 0
    heddle.write("zero.json", json.dumps(written))
    for name in ("t4.json", "zero.json"):
        assert [(each["status"], each["time_us"]) for each in heddle.variants("replay", name)] == [("unchecked", 50)]
