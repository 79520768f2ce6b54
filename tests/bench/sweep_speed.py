"""Variants a second: `heddle run`, checking every variant, beside Kernel Tuner with its checking off.

Each figure is a whole process with empty caches. Needs an NVIDIA GPU, and `pip install kernel-tuner cuda-bindings`.

  template   192 copies from the `map` template, and the share of the time that storing takes
  plain      the same space on the source that Kernel Tuner tunes
  fault      what one faulting variant costs a sweep
  large      3,072 variants, and the host memory of each process
  beside     both template sweeps, in turns with the executable that --beside names; needs no Kernel Tuner
"""

import functools
import json
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from harness import HEDDLE, SPECS, Finished, Sheet, parser, sweep, timed

SMALL: dict[str, list[int]] = {
    "TILED": [0],
    "LOCAL": [0, 1],
    "COALESCED": [0, 1],
    "WIDTH": [1, 2, 4],
    "ITEMS": [1, 2, 4, 8],
    "BLOCK": [128, 256, 512, 1024],
}
LARGE = {**SMALL, "TILED": [0, 1], "ITEMS": list(range(1, 9)), "BLOCK": list(range(64, 1025, 64))}
LARGE_SETS = ["--set", "traversal=direct,tiled", "--set", "items=1..8", "--set", "block=64..1024:64"]
SAMPLE = 96

sheet = Sheet()


@functools.cache
def peer_rate(count: int) -> float:
    """Kernel Tuner's variants a second on the space of 192, or on that of 3,072 from a sample."""
    arguments, expected = ([json.dumps(SMALL)], count) if count == 192 else ([json.dumps(LARGE), str(SAMPLE)], SAMPLE)
    with tempfile.TemporaryDirectory() as folder:
        wall_s = timed([sys.executable, SPECS / "kernel_tuner_sweep.py", *arguments], Path(folder)).wall_s
        tuned = json.loads(Path(folder, "tuned.json").read_text())
    if tuned["timed"] != expected:
        raise RuntimeError(f"Kernel Tuner timed {tuned['timed']} variants, not {expected}")
    # Only compiling and timing are scaled up: its start-up is paid once, however large the sweep.
    whole_s: float = wall_s + tuned["working_s"] * (count / expected - 1)
    scaled = f", so {whole_s:.0f} s for {count}" if count != expected else ""
    print(
        f"  Kernel Tuner {tuned['version']}: {expected} variants in {wall_s:.2f} s{scaled}: "
        f"{count / whole_s:.1f} a second; best {tuned['best_us']:.1f} us",
        flush=True,
    )
    return count / whole_s


def describe(finished: Finished, run: dict[str, Any], count: int) -> float:
    """Print a sweep and give its rate. A sweep with anything but `count` checked variants has no rate."""
    statuses = Counter(variant["status"] for variant in run["variants"])
    best_us = min(variant.get("time_us") or float("inf") for variant in run["variants"])
    print(
        f"  Heddle on {run['device']['name']}: {dict(statuses)} in {finished.wall_s:.2f} s: "
        f"{count / finished.wall_s:.1f} a second; best {best_us:.1f} us; {run['summary'].get('distinct')} distinct\n"
        f"    summary {json.dumps(run['summary'])}\n    profile {json.dumps(run.get('profile'))}",
        flush=True,
    )
    if statuses != {"ok": count}:
        raise RuntimeError(f"expected {count} variants, all ok")
    return count / finished.wall_s


def race(rate: float, count: int, times: int) -> None:
    peer = peer_rate(count)
    sheet.score(
        f"{rate:.1f} against {peer:.1f} a second: {rate / peer:.1f} times", f"{times} times", rate >= times * peer
    )


def template(spec: Path) -> None:
    finished, run = sweep(spec)
    race(describe(finished, run, 192), 192, times=6)
    share = run["profile"]["store_s"] / finished.wall_s
    sheet.score(f"storing takes {share:.2%} of the sweep", "under 5%", share < 0.05)


def plain() -> None:
    race(describe(*sweep(SPECS / "plain.lua"), 192), 192, times=4)


def fault() -> None:
    clean, _ = sweep(SPECS / "faulty.lua", "--no-share")
    faulty, run = sweep(SPECS / "faulty.lua", "--no-share", "--set", "FAULTY=1")
    statuses = Counter(variant["status"] for variant in run["variants"])
    print(f"  25 variants in {clean.wall_s:.2f} s; {dict(statuses)} in {faulty.wall_s:.2f} s", flush=True)
    if statuses != {"ok": 19, "crashed": 6}:
        raise RuntimeError("expected 19 variants ok and 6 crashed")
    cost_s = (faulty.wall_s - clean.wall_s) / 6
    sheet.score(f"a fault costs {cost_s:.2f} s", "under 1 s", cost_s < 1)


def large(spec: Path) -> None:
    finished, run = sweep(spec, *LARGE_SETS, watch_memory=True)
    peaks = ", ".join(f"{kind} {size >> 20} MiB" for kind, size in finished.peak_bytes.items())
    sheet.score(f"peak host memory: {peaks}", "1 GiB a process", max(finished.peak_bytes.values()) <= 1 << 30)
    race(describe(finished, run, 3072), 3072, times=12)


def beside(spec: Path, other: Path) -> None:
    for count, sets, turns, least in [(192, [], 3, 1.0), (3072, LARGE_SETS, 2, 1.25)]:
        rates: dict[str | Path, list[float]] = {HEDDLE: [], other: []}
        for program in turns * list(rates):
            rates[program].append(describe(*sweep(spec, *sets, program=program), count))
        own, theirs = (statistics.median(found) for found in rates.values())
        figure = f"{count} variants: {own:.1f} against {theirs:.1f} a second: {own / theirs:.2f} times"
        sheet.score(figure, f"{least} times", own >= least * theirs)


def main() -> int:
    options = parser(__doc__, ["template", "plain", "fault", "large", "beside"])
    options.add_argument("--beside", type=Path, metavar="HEDDLE", help="the executable of another release")
    options.add_argument("--spec", type=Path, default=SPECS / "template.lua", help="another spec with the same space")
    chosen = options.parse_args()
    spec = chosen.spec.resolve()
    parts = {"template": lambda: template(spec), "plain": plain, "fault": fault, "large": lambda: large(spec)}
    if chosen.beside:
        parts["beside"] = lambda: beside(spec, chosen.beside.resolve())
    elif "beside" in chosen.part:
        options.error("the part `beside` needs --beside")
    return sheet.run(parts, chosen.part)


if __name__ == "__main__":
    sys.exit(main())
