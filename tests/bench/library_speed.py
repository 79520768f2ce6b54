"""The winner of each shipped spec against NVIDIA's library for the same job.

`heddle run` finds the winner. It and the library then take turns on the same buffers under one stopwatch: events on
one stream, samples queued behind a gate, L2 evicted by reading before each, medians. Needs an NVIDIA GPU and nvcc.
"""

import contextlib
import ctypes
import functools
import struct
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import Sheet, parser
from stopwatch import Device, Json, add_options, build, find_winner, heddle, operation, size_of


@dataclass
class Contest:
    spec: str
    library: str
    least_ratio: float  # on an H100
    call: Callable[[Json], Sequence[Any]]  # the library's function and arguments, from the winner's
    sets: Sequence[str] = ()
    least_share_of_peak: float = 0
    answers_match: bool = True  # bit for bit


def select_call(a: Json) -> Sequence[Any]:
    return "library_select", a["rows"], a["count"], a["x"], a["limit"], a["n"]


CONTESTS = {
    "copy": Contest("copy", "cudaMemcpy", 1.00, lambda a: ("library_copy", a["c"], a["a"], a["n"])),
    "fill": Contest("fill", "cudaMemset", 1.00, lambda a: ("library_set", a["c"], 42, 4 * a["n"]), answers_match=False),
    "triad": Contest(
        "triad", "cub::DeviceTransform", 1.00, lambda a: ("library_triad", a["a"], a["b"], a["c"], a["s"], a["n"])
    ),
    "sum": Contest(
        "sum", "cub::DeviceReduce", 1.02, lambda a: ("library_sum", a["total"], a["x"], a["n"]), answers_match=False
    ),
    "scan": Contest(
        "scan",
        "cub::DeviceReduce::TransformReduce",
        1.02,
        lambda a: ("library_scan", a["count"], a["a"], a["b"], a["limit"], a["n"]),
        ["traversal=tiled", "layout=coalesced", "width=2,4", "items=1,2,4", "block=256,512,1024"],
        least_share_of_peak=0.95,
    ),
    "transpose": Contest(
        "transpose", "cublasSgeam", 1.01, lambda a: ("library_transpose", a["b"], a["a"], a["rows"], a["columns"])
    ),
    "ordered": Contest("select", "cub::DeviceSelect::If", 1.05, select_call, ["order=ordered", "selectivity=90"]),
    "unordered": Contest("select", "cub::DeviceSelect::If", 1.30, select_call, ["order=unordered", "selectivity=90"]),
}


@contextlib.contextmanager
def buffers_of(device: Device, plan: Json) -> Iterator[dict[str, int]]:
    addresses: dict[str, int] = {}
    try:
        for buffer in plan["data"]["buffers"] + plan["scratch"]:
            address = ctypes.c_uint64()
            device("allocate", ctypes.byref(address), size_of(buffer))
            addresses[buffer["name"]] = address.value
            if buffer["role"] == "input":
                fill = buffer["fills"][0]
                bounds = float(fill["lo"]), float(fill["hi"])
                device("randomise", address, buffer["count"], buffer["type"] == "f32", *bounds, fill["seed"])
        yield addresses
    finally:
        for start in addresses.values():
            device("release", start)


def scalars_of(plan: Json) -> Json:
    forms = {"f32": "<f", "i32": "<i", "u32": "<I", "u64": "<Q"}
    scalars = [argument for step in plan["steps"] for argument in step["args"] if "bytes" in argument]
    return {a["name"]: struct.unpack(forms[a["type"]], bytes.fromhex(a["bytes"]))[0] for a in scalars}


def answer_of(device: Device, side: Callable[[], None], plan: Json, addresses: dict[str, int]) -> list[int]:
    """Checksums of the outputs after one run from zeros."""
    outputs = [buffer for buffer in plan["data"]["buffers"] if buffer["role"] == "output"]
    for buffer in outputs:
        device("library_set", addresses[buffer["name"]], 0, size_of(buffer))
    side()
    return [
        device.result(ctypes.c_uint64, "checksum", addresses[b["name"]], size_of(b) // 4, b["compare"] != "unordered")
        for b in outputs
    ]


def hold(contest: Contest, sets: Sequence[str], device: Device, sheet: Sheet, out: Path) -> None:
    winner = find_winner(contest.spec, [*contest.sets, *sets], out)
    run, plan = winner.run, winner.plan
    with buffers_of(device, plan) as addresses:
        theirs = functools.partial(device, *contest.call(addresses | scalars_of(plan)))
        sides: list[Callable[[], None]] = [operation(device, winner, addresses), theirs]
        own_answer, their_answer = (answer_of(device, side, plan, addresses) for side in sides)
        if contest.answers_match and own_answer != their_answer:
            raise RuntimeError("Heddle and the library disagree about the answer")
        own, other = (plan["bytes"] / time_us / 1000 for time_us in device.medians_us(sides))
    card, peak = run["device"]["name"], run["device"]["peak_gbps"]
    least = contest.least_ratio - (0.01 if "H200" in card else 0)
    print(f"  {winner}")
    figure = (
        f"{own:.0f} GB/s ({winner.variant['gbps']:.0f} in the sweep), {contest.library} {other:.0f}: {own / other:.4f}"
    )
    sheet.score(figure, f"{least:.2f}", own / other >= least)
    if share := contest.least_share_of_peak:
        sheet.score(f"{own / peak:.1%} of the peak of {peak:.0f} GB/s", f"{share:.0%}", own / peak >= share)


def main() -> int:
    options = parser(__doc__, list(CONTESTS))
    add_options(options)
    given = options.parse_args()
    if given.prebuild:
        print(build(given.keep, given.prebuild))
        return 0
    device, sheet = Device(build(given.keep, heddle("devices", "--json", "-")["devices"][0]["arch"])), Sheet()
    with tempfile.TemporaryDirectory() as folder:
        out = given.out or Path(folder)
        parts = {name: functools.partial(hold, c, given.set, device, sheet, out) for name, c in CONTESTS.items()}
        return sheet.run(parts, given.part)


if __name__ == "__main__":
    sys.exit(main())
