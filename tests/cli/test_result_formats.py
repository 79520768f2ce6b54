"""Ranking, the terminal's tables, and JSON, CSV, T4 and Markdown, from results in a file."""

import csv
import importlib.util
import io
import json
import os
import pty
from pathlib import Path

import pytest

import synthetic as made

HOSTILE = '=1+1,"x" </script><b>&|*\x1b[31m\né'


def report(heddle, variants, *options, **more):
    heddle.write("in.json", made.document(made.run(variants)))
    return heddle("report", "in.json", *options, **more).stdout


def test_ranking_and_ties(heddle):
    variants = [
        made.variant({"k": "unchecked"}, 50, status="unchecked"),
        made.variant({"k": "wrong"}, 10, status="wrong"),
        made.variant({"k": "other case"}, 1, {"n": 1}),
        made.variant({"k": "overlaps"}, 103, spread=0.04),
        made.variant({"k": "behind"}, 101),
        made.variant({"k": "near"}, 100.4, spread=0),
        made.variant({"k": "best"}, 100, spread=0),
    ]
    ranked = json.loads(report(heddle, variants, "--json", "-"))["runs"][0]["variants"]
    assert [v["axes"]["k"] for v in ranked] == [
        *("best", "near", "behind", "overlaps", "unchecked", "wrong", "other case")
    ]
    assert [v["tied"] for v in ranked] == [True, True, False, True, False, False, True]
    assert ranked[0]["gbps"] == pytest.approx(2**31 / 100e3)


def test_a_document_reads_back_the_same_with_unknown_fields(heddle):
    first = report(heddle, [made.variant({"k": HOSTILE}, 0.1, future={"a": [1]}, flags=["noisy"])], "--json", "-")
    heddle.write("again.json", "\ufeff" + json.dumps(json.loads(first), indent=1).replace("\n", "\r\n"))
    assert heddle("report", "again.json", "--json", "-").stdout == first
    (variant,) = json.loads(first)["runs"][0]["variants"]
    assert (variant["axes"]["k"], variant["future"], variant["flags"]) == (HOSTILE, {"a": [1]}, ["noisy"])
    assert not {"cause", "reason", "same_as", "spill_bytes", "source"} & set(variant)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ('{"format": 2, "runs": []}', "newer Heddle"),
        ('{"results": []}', "not the JSON that --json writes"),
        (
            '{"format": 1,\n"runs": [{"spec": "a", "variants": [\n{"id": "x", "status": "ok"}',
            "in.json:3: the file ends",
        ),
        ('{"format": 1, "runs": [{"spec": "a", "variants": [{"id": "x", "status": "fine"}]}]}', "status 'fine'"),
        (made.document(made.run([made.variant({}, None) | {"time_us": "12"}])), "not a time"),
        (made.document(made.run([made.variant({}, 1), made.variant({}, 2)])), "twice"),
        (made.document(made.run([])) * 2, "text follows"),
        ("{}".encode("utf-16"), "UTF-16"),
    ],
)
def test_a_bad_document_names_its_fault(heddle, text, message):
    heddle.write("in.json", text)
    assert message in heddle("report", "in.json", status=2).stderr


def test_a_long_table_shows_its_ends_and_the_way_to_the_rest(heddle):
    variants = [made.variant({"block": k, "fixed": "x"}, 700 + 10 * k) for k in range(100)]
    shown = report(heddle, variants)
    assert [v["id"][:8] in shown for v in variants] == [True] * 12 + [False] * 86 + [True] * 2
    assert "86 more" in shown and "--all" in shown and "with fixed=x" in shown
    assert ["1", variants[0]["id"][:8], "0", "700.0", "0.2%", "3,068", "91.5%", "best", "16"] in [
        line.split() for line in shown.splitlines()
    ]
    assert all(v["id"][:8] in report(heddle, variants, "--all") for v in variants[::20])
    assert "95 more" in report(heddle, variants, "--top", 3)


def test_many_cases_are_a_row_each(heddle):
    variants = [made.variant({"w": w}, 700 * s * w, {"stride": s}) for s in range(1, 9) for w in (1, 2)]
    shown = report(heddle, variants).split("Side by side")[0]
    assert [v["id"][:8] in shown for v in variants] == [True, False] * 8
    assert "0.25x" in next(line for line in shown.splitlines() if variants[6]["id"][:8] in line)


def test_metrics_stand_above_the_table_or_in_it(heddle):
    variants = [made.variant({"k": k}, 700, metrics={"count": 966367, "share": 0.9, "spins": k}) for k in (71, 72)]
    shown = report(heddle, variants)
    assert shown.count("count 966,367, share 90.0%") == 1
    assert "spins" in next(line for line in shown.splitlines() if "GB/s" in line and "regs" in line)


def test_a_link_has_no_share_of_peak(heddle):
    assert "of peak" not in report(heddle, [made.variant({}, 70000, link=True)])


def test_a_shared_failure_is_shown_once(heddle):
    variants = [
        made.variant({"block": b, "items": k}, None, status="wrong", reason=f"y[{b * k}] is -{k}.5, expected 1")
        if b == 512
        else made.variant({"block": b, "items": k}, 700)
        for b in (128, 512)
        for k in range(1, 20)
    ]
    shown = report(heddle, variants)
    assert shown.count("expected 1") == 1 and "19 wrong, all with block=512" in shown


def test_unchecked_is_marked_in_every_row(heddle):
    variants = [made.variant({"k": k}, 700 * k, {"n": n}, status="unchecked") for k in (1, 2) for n in (1, 2)]
    lines = [line for line in report(heddle, variants).splitlines() if any(v["id"][:8] in line for v in variants)]
    *rows, command = lines
    assert len(rows) == 6 and all("unchecked" in row for row in rows) and command.startswith("Side by side")


@pytest.mark.parametrize("plain", [None, "1"])
def test_a_terminal_gets_bars_and_colour(heddle, plain):
    leader, follower = pty.openpty()
    env = {"NO_COLOR": plain, "TERM": "xterm", "LC_ALL": "C.UTF-8"}
    report(heddle, [made.variant({"k": k}, 700 * k) for k in (1, 2)], stdout=follower, env=env)
    shown = os.read(leader, 65536).decode()
    os.close(leader)
    os.close(follower)
    assert "▇" in shown and ("\x1b[" in shown) == (not plain)


def test_users_text_stays_text(heddle):
    variants = [
        made.variant({HOSTILE: HOSTILE}, 700),
        made.variant({HOSTILE: -1}, None, status="wrong", reason=HOSTILE),
    ]
    assert "\x1b" not in report(heddle, variants, "--all")
    rows = list(csv.DictReader(io.StringIO(report(heddle, variants, "--csv", "-"))))
    assert [row["'" + HOSTILE] for row in rows] == ["'" + HOSTILE, "-1"]
    table = [line for line in report(heddle, variants, "--markdown", "-", "--all").splitlines() if line.startswith("|")]
    assert len({line.replace("\\|", "").count("|") for line in table}) == 1
    assert r"\</script\>\<b\>\&\|\*" in table[0]


def test_csv_has_a_column_for_each_name(heddle):
    variant = made.variant({"bytes": 4, "id": "x"}, 1000, {"n": 8}, metrics={"n": 2.5}, occupancy=0.5)
    (row,) = csv.DictReader(io.StringIO(report(heddle, [variant], "--csv", "-")))
    wanted = {"id": variant["id"], "axes.id": "x", "axes.bytes": "4", "bytes": str(2**31), "n": "8", "metrics.n": "2.5"}
    wanted |= {"time_us": "1000", "interval_low_us": "998", "gbps": "2147.4836", "occupancy": "0.5", "tied": "true"}
    assert {name: row[name] for name in wanted} == wanted


def test_t4_has_the_fields_that_its_schema_requires(heddle):
    outcomes = {"ok": "correct", "wrong": "correctness", "crashed": "runtime", "timeout": "timeout"}
    outcomes |= {"compile-error": "compile", "skipped": "constraints"}
    variants = [made.variant({"k": k}, 1500 if k == "ok" else None, {"n": 8}, status=k) for k in outcomes]
    made.store(heddle.folder / "out", made.run(variants))
    t4 = json.loads(heddle("report", "--t4", "-").stdout)
    assert (t4["schema_version"], t4["metadata"]["timeunit"]) == ("1.0.0", "milliseconds")
    assert {entry["configuration"]["k"]: entry["invalidity"] for entry in t4["results"]} == outcomes
    assert [entry["correctness"] for entry in t4["results"]] == [1, 0, 0, 0, 0, 0]
    first = t4["results"][0]
    assert first["times"] == {"runtimes": [1.5] * 31} and first["configuration"] == {"n": 8, "k": "ok"}
    assert first["measurements"][0] == {"name": "time", "value": 1.5, "unit": "ms"}


def test_files_that_cannot_be_written(heddle):
    heddle.write("in.json", made.document(made.run([made.variant({}, 1)])))
    assert "folder" in heddle("report", "in.json", "--csv", ".", status=2).stderr
    assert "No space" in heddle("report", "in.json", "--json", "/dev/full", "--csv", "a/b.csv", status=2).stderr
    assert (heddle.folder / "a/b.csv").read_text().startswith("spec,")


def test_t4_is_valid_against_the_published_schema(heddle):
    package = importlib.util.find_spec("kernel_tuner")
    if not package:
        pytest.skip("the schema comes with the kernel-tuner package")
    schema = Path(package.origin).parent / "schema/T4/1.0.0/results-schema.json"
    statuses = ["ok", "unchecked", "built", "skipped", "wrong", "crashed", "timeout", "compile-error"]
    variants = [made.variant({"k": k}, 9, status=k, metrics={"count": 3, "trace": [1]}) for k in statuses]
    t4 = json.loads(report(heddle, variants, "--t4", "-"))
    pytest.importorskip("jsonschema").validate(t4, json.loads(schema.read_text()))
    assert len(t4["results"]) == len(statuses)


def test_a_large_latency_study_is_a_matrix(heddle):
    cases = made.combinations({"footprint": range(1, 11), "order": ["up", "down"], "path": ["l1", "l2", "shared"]})
    cycles = {"l1": 40, "l2": 280, "shared": 29}
    variants = [
        made.variant({}, 9, case, bytes=0, metrics={"cycles": cycles[case["path"]] + case["footprint"]})
        for case in cases
        if case["path"] != "shared" or case["footprint"] == 1
    ]
    rows = [line.split() for line in report(heddle, variants).splitlines()]
    start = rows.index(["order", "footprint", "l1", "l2", "shared"])
    assert rows[start + 1 : start + 3] == [["up", "1", "41", "281", "30"], ["up", "2", "42", "282"]]
    assert rows[start + 20] == ["down", "10", "50", "290"]


def test_t4_does_not_make_an_unchecked_variant_a_wrong_one(heddle):
    variants = [made.variant({"k": k}, 9, status=k) for k in ["ok", "unchecked", "wrong"]]
    t4 = heddle.write("t4.json", report(heddle, variants, "--t4", "-"))
    assert [result["correctness"] for result in json.loads(t4.read_text())["results"]] == [1, 1, 0]
    assert all(variant["status"] == variant["axes"]["k"] for variant in heddle.variants("replay", t4, "--budget", 3))
