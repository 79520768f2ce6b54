"""A short round of mutate.py, and proof that the method can find fault."""

import re
from random import Random

import pytest

import right_kernels
from conftest import ROOT
from mutate import KINDS, Batch, failures, families_of, outcome_of


def verdicts_of(heddle, backend, kernels, monkeypatch, change=None, among=KINDS):
    monkeypatch.setenv("HEDDLE_CACHE", heddle.env["HEDDLE_CACHE"])
    command = [str(heddle.program), "check", "--backend", backend]
    batch = Batch(heddle.folder / "batch", command, families_of(kernels, len(KINDS), Random(0), among))
    if change:
        path = batch.folder / "blend.lua"
        path.write_text(path.read_text().replace("    macros = false,", f"    macros = false, {change},"))
    return batch.run()


def test_every_shipped_template_and_every_type_has_mutants(heddle):
    shipped = {path.parent.name for path in (ROOT / "templates").glob("*/template.lua")}
    kernels = right_kernels.short_round(Random(0))
    assert {kernel.template for kernel in kernels} == shipped | {right_kernels.PLAIN}

    heddle.write("s.lua", "for name in pairs(types) do print('type', name) end")
    types = re.findall(r"^type\t(\w+)$", heddle("space", "s.lua", status=2).stderr, re.MULTILINE)
    assert {kernel.type for kernel in kernels if kernel.template == right_kernels.PLAIN} == set(types)


@pytest.mark.slow
def test_no_mutant_escapes_and_no_right_kernel_is_refused(heddle, backend, monkeypatch):
    kernels = right_kernels.short_round(Random(0))
    verdicts = verdicts_of(heddle, backend, kernels, monkeypatch)
    assert failures(verdicts) == []
    caught = [one for one in verdicts if one.outcome == "wrong"]
    assert {one.template for one in caught} == {kernel.template for kernel in kernels}
    assert {one.type for one in caught} >= set(right_kernels.TYPES)
    assert {one.kind for one in caught} | {"barrier"} == set(KINDS)  # a GPU may get by without one


@pytest.mark.slow
def test_lost_precision_shows_where_the_template_sets_the_bound(heddle, backend, monkeypatch):
    kernels = [
        *right_kernels.typed("reduce", "sum", "reference", ["f32"], 20011, n=20011),
        *right_kernels.typed("group", "weights", "reference", ["f32"], 20011, bins=1),
        *right_kernels.typed("rows", "column_sum", "reference", ["f32"], 20011, n=20011, columns=1),
        *right_kernels.typed("stencil", "stencil", "reference", ["f64"], points=25, side=5),
    ]
    verdicts = verdicts_of(heddle, backend, kernels, monkeypatch, among=["precision"])
    assert failures(verdicts) == []
    assert sum(one.outcome == "wrong" for one in verdicts) >= 6 * len(kernels)


@pytest.mark.slow
def test_one_element_lost_from_a_long_row_shows(heddle, backend, monkeypatch):
    kernels = right_kernels.typed("rows", "column_sum", "reference", ["f32"], 150001, n=150001, columns=1)
    verdicts = verdicts_of(heddle, backend, kernels, monkeypatch, among=["element"])
    assert {one.outcome for one in verdicts} == {"right", "wrong"}


@pytest.mark.slow
@pytest.mark.parametrize(("tolerance", "outcome"), [(0.01, "escaped"), (0, "refused")])
def test_a_check_that_is_too_loose_or_too_strict_is_found(heddle, backend, monkeypatch, tolerance, outcome):
    kernels = [right_kernels.plain("output", "reference", "f32", 4097)]
    verdicts = verdicts_of(heddle, backend, kernels, monkeypatch, f"tolerance = {tolerance}")
    assert ("precision" if tolerance else "right") in [one.kind for one in verdicts if one.outcome == outcome]


@pytest.mark.parametrize(
    ("variant", "steps", "outcome"),
    [
        ({"status": "ok"}, None, "escaped"),
        ({"status": "ok", "flags": ["weak-check"]}, 9, "flagged"),
        ({"status": "wrong", "cause": "mismatch"}, 0, "refused"),
        ({"status": "wrong", "cause": "reference"}, 9, "refused"),
        ({"status": "compile-error"}, None, "refused"),
    ],
)
def test_a_verdict_counts_only_with_the_witness(variant, steps, outcome):
    assert outcome_of("index", variant, steps, 8) == outcome
