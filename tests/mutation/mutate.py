"""Plants faults in right kernels, and counts what Heddle says of them. docs/mutation.md gives the method.

python3 tests/mutation/mutate.py --backend emu

It exits 1 if a mutant escaped or timed out, or a right kernel was refused, and 2 if some could not be tried.
"""

import argparse
import json
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict, dataclass
from pathlib import Path
from random import Random

import right_kernels
from right_kernels import PLAIN, RightKernel

ROOT = Path(__file__).resolve().parent.parent.parent
KINDS = ["element", "warp", "block", "index", "barrier", "stale", "precision", "launch"]
OUTCOMES = ["wrong", "crashed", "timeout", "flagged", "rounding", "equivalent", "escaped", "refused"]
ROUNDING_STEPS = {"bf16": 4, "f8e4m3": 2, "f8e5m2": 2}  # 8 for the others
INAPPLICABLE = "no place for this fault"
MOST_DRAWS = 8


@dataclass
class Family:
    """A right kernel's mutants, which are the variants of one spec."""

    name: str
    kernel: RightKernel
    mutants: list
    axes: dict = None  # the variant of the shipped spec


@dataclass
class Verdict:
    template: str
    kind: str
    outcome: str
    type: str
    oracle: str
    steps: float  # the largest change that the witness saw
    details: str


def families_of(kernels, each, random, among=KINDS):
    """`each` mutants of every kernel, the kinds in turn, and the kernel with no fault somewhere among them."""
    numbers = iter(random.sample(range(1, 1 << 31), (each + 1) * len(kernels)))
    families = []
    for k, kernel in enumerate(kernels):
        order = random.sample(among, len(among))
        kinds = ["right", *(order[turn % len(order)] for turn in range(min(each, kernel.most_mutants)))]
        random.shuffle(kinds)
        families.append(Family(f"{kernel.spec}_{k}", kernel, [f"{kind}_{next(numbers)}" for kind in kinds]))
    return families


def lua(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {lua(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list):
        return "{ " + ", ".join(map(lua, value)) + " }"
    return "nil" if value is None else json.dumps(value)


def sums_in_own_type(kernel):
    return kernel.terms > 1 and kernel.type in ("f32", "f64")


def rounding_steps(kernel):
    """A sum's rounding errors grow as a random walk."""
    return max(ROUNDING_STEPS.get(kernel.type, 8), 2 * math.sqrt(kernel.terms) if sums_in_own_type(kernel) else 0)


def outcome_of(kind, variant, steps, allowed_steps):
    """`steps` is None if the witness never ran."""
    status = variant["status"]
    if status not in ("ok", "wrong", "crashed", "timeout") or variant.get("cause") in ("reference", "expect"):
        return "refused"
    flagged = {"weak-check", "different-answer"} & set(variant.get("flags", []))
    if kind == "right":
        return "right" if status == "ok" and not flagged and steps is not None and steps <= allowed_steps else "refused"
    if status != "ok":
        strayed = variant.get("cause") in ("out-of-bounds", "input-changed")
        return "refused" if status == "wrong" and not steps and not strayed else status
    if steps is not None and steps <= allowed_steps:
        return "rounding" if steps else "equivalent"
    return "flagged" if flagged and steps else "escaped"


class Batch:
    """Families that share a folder and a heddle process."""

    def __init__(self, folder, command, families):
        self.folder, self.command, self.families = folder, command, families
        shutil.copytree(Path(__file__).parent / "files", folder)

    def check(self, specs, *options):
        """The variants of each spec, and what the command printed."""
        for name, text in specs.items():
            (self.folder / f"{name}.lua").write_text(text)
        # A worker that crashes must not take the witness's earlier lines with it.
        command = ["stdbuf", "-oL", *self.command, "--json", "-", *map(str, options)]
        command += [f"{name}.lua" for name in specs]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, errors="replace", check=False)
        if done.returncode not in (0, 1):
            raise RuntimeError(f"{' '.join(command)} in {self.folder}:\n{done.stderr[-4000:]}")
        return {run["spec"]: run["variants"] for run in json.loads(done.stdout)["runs"]}, done.stderr

    def narrowed(self, family, **more):
        kernel = family.kernel
        right = self.folder / f"right_{kernel.spec}.lua"
        if not right.exists():
            shutil.copy(ROOT / f"specs/{kernel.spec}.lua", right)
        options = {"values": kernel.values, "oracle": kernel.oracle, **more}
        return f'return import("narrowed")(import("{right.stem}"), {lua(options)})'

    def draw_variants(self):
        """Gives each template's family a variant that is not skipped, and checks that as shipped."""
        seed = int(self.families[0].mutants[0].split("_")[1])
        for draw in range(MOST_DRAWS + 1):
            waiting = [family for family in self.families if family.kernel.template != PLAIN and family.axes is None]
            if not waiting:
                return
            if draw == MOST_DRAWS:
                raise RuntimeError(f"every variant drawn of {waiting[0].kernel} was skipped")
            specs = {family.name: self.narrowed(family) for family in waiting}
            found, _ = self.check(specs, "--search", "random", "--budget", 1, "--seed", seed + draw)
            for family in waiting:
                (variant,) = found[family.name]
                if variant["status"] != "skipped":
                    family.axes = variant["axes"]
                    yield self.verdict(family, "right", variant, 0)

    def spec_of(self, family):
        kernel = family.kernel
        if kernel.template == PLAIN:
            options = {**kernel.values, "form": kernel.spec, "oracle": kernel.oracle, "mutants": family.mutants}
            return f'return import("blend")({lua(options)})'
        options = {"oracle": kernel.oracle, "typical": math.sqrt(kernel.terms) if sums_in_own_type(kernel) else None}
        wrapped = f'return import("mutated")(import("{kernel.template}/template"), {lua(options)})'
        (self.folder / f"mutated_{family.name}.lua").write_text(wrapped)
        return self.narrowed(family, template=f"mutated_{family.name}", axes=family.axes, mutants=family.mutants)

    @staticmethod
    def verdict(family, kind, variant, steps):
        kernel = family.kernel
        outcome = outcome_of(kind, variant, steps, rounding_steps(kernel))
        details = f"{family.name} {kernel.values} {variant['axes']}: {variant['status']} {variant.get('reason', '')}"
        return Verdict(kernel.template, kind, outcome, kernel.type, kernel.oracle, steps, details)

    def run(self):
        verdicts = list(self.draw_variants())
        found, printed = self.check({family.name: self.spec_of(family) for family in self.families})
        seen = defaultdict(list)
        for number, steps in re.findall(r"witness (\d+) (\S+)$", printed, re.MULTILINE):
            seen[number].append(float(steps))
        for family in self.families:
            assert sorted(variant["axes"]["mutant"] for variant in found[family.name]) == sorted(family.mutants)
            for variant in found[family.name]:
                kind, number = variant["axes"]["mutant"].split("_")
                if INAPPLICABLE not in variant.get("reason", ""):
                    verdicts.append(self.verdict(family, kind, variant, max(seen[number], default=None)))
        return verdicts


def failures(verdicts):
    bad = [one for one in verdicts if one.outcome in ("escaped", "refused", "timeout")]
    return [f"{one.outcome}, changed by {one.steps} steps: {one.details}" for one in bad]


def table(verdicts, key):
    mutants = [one for one in verdicts if one.kind != "right"]
    lines = [f"| {key} | mutants | {' | '.join(OUTCOMES)} |", "|---" * (len(OUTCOMES) + 2) + "|"]
    for name in [*sorted({getattr(one, key) for one in mutants}), "all"]:
        counts = Counter(one.outcome for one in mutants if name in (getattr(one, key), "all"))
        lines.append(f"| {name} | {counts.total()} | {' | '.join(str(counts[outcome]) for outcome in OUTCOMES)} |")
    return "\n".join(lines)


def summary(verdicts):
    right = Counter(one.outcome for one in verdicts if one.kind == "right")
    tables = [table(verdicts, key) for key in ("kind", "template", "type", "oracle")]
    last = f"right kernels: {right['right']} passed, {right['refused']} refused"
    return "\n\n".join([*tables, "\n".join([*failures(verdicts), last])])


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--backend", default="emu")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--each", type=int, default=12, help="mutants of each right kernel")
    parser.add_argument("--only", default="", help="a regular expression for 'TEMPLATE SPEC ORACLE VALUES'")
    parser.add_argument("--processes", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--batch", type=int, default=4, help="right kernels a process")
    parser.add_argument("--timeout", type=int, default=60, help="seconds for one mutant")
    parser.add_argument("--log", type=Path, help="gets a line of JSON for each verdict, as they come")
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the specs")
    return parser.parse_args()


def main():
    options = parse_arguments()
    random = Random(options.seed)
    families = [
        family
        for family in families_of(right_kernels.long_round(random), options.each, random)
        if re.search(options.only, "{template} {spec} {oracle} {values}".format(**asdict(family.kernel)))
    ]
    families.sort(key=lambda family: -family.kernel.values.get("n", 0))
    heddle = Path(os.environ.get("HEDDLE", ROOT / "out/bin/heddle")).resolve()
    command = [str(heddle), "check", "--backend", options.backend, "--timeout", str(options.timeout), "--jobs", "2"]
    count, verdicts, errors = math.ceil(len(families) / options.batch), [], 0
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.processes) as pool:
        os.environ.setdefault("HEDDLE_CACHE", f"{scratch}/cache")
        batches = [Batch((options.keep or Path(scratch)) / str(k), command, families[k::count]) for k in range(count)]
        for finished in as_completed([pool.submit(batch.run) for batch in batches]):
            if finished.exception():
                errors += 1
                print(finished.exception(), file=sys.stderr)
                continue
            verdicts += finished.result()
            if options.log:
                options.log.write_text("".join(json.dumps(asdict(one)) + "\n" for one in verdicts))
    print(summary(verdicts))
    return 2 if errors else 1 if failures(verdicts) else 0


if __name__ == "__main__":
    sys.exit(main())
