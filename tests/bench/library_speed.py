"""The winner of each shipped spec against NVIDIA's library for the same job.

`heddle run` finds the winner. It and the library then take turns on the same buffers under one stopwatch: events on
one stream, samples queued behind a gate, L2 evicted by reading before each, medians. Needs an NVIDIA GPU and nvcc.
"""

import contextlib
import ctypes
import functools
import hashlib
import json
import statistics
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import HEDDLE, ROOT, Sheet, parser

SOURCE = Path(__file__).with_suffix(".cu")
ROUNDS, SAMPLES = 4, 8  # of each side, in a round
Json = dict[str, Any]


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


def build(folder: Path, arch: str) -> Path:
    library = folder / f"library_speed-{arch}-{hashlib.sha256(SOURCE.read_bytes()).hexdigest()[:12]}.so"
    if not library.exists():
        folder.mkdir(parents=True, exist_ok=True)
        options = ["-O3", f"-arch={arch}", "-shared", "-Xcompiler=-fPIC", "-lcublas", "-lcuda"]
        subprocess.run(["nvcc", str(SOURCE), *options, "-o", library], check=True)
    return library


class Device:
    def __init__(self, library: Path) -> None:
        self.functions = ctypes.CDLL(str(library.resolve()))
        self("start")

    def __call__(self, name: str, *arguments: Any) -> None:
        """Every integer goes as 64 bits, and every float as a double."""
        forms: dict[type, Any] = {int: ctypes.c_uint64, bool: ctypes.c_uint64, float: ctypes.c_double}
        error = self.functions[name](*(forms[type(a)](a) if type(a) in forms else a for a in arguments))
        if error:
            raise RuntimeError(f"{name} gave the error {error}")

    def result(self, kind: Any, name: str, *arguments: Any) -> Any:
        """The value that a function leaves in its last argument."""
        value = kind()
        self(name, *arguments, ctypes.byref(value))
        return value.value

    def medians_us(self, sides: Sequence[Callable[[], None]]) -> list[float]:
        turns = list(range(len(sides))) * SAMPLES
        times: list[list[float]] = [[] for _ in sides]
        for _ in range(ROUNDS):
            self("shut_gate")
            try:
                for k, side in enumerate(turns):
                    self("begin_sample", k)
                    sides[side]()
                    self("end_sample", k)
            finally:
                self("open_gate")
            for k, side in enumerate(turns):
                times[side].append(1000 * self.result(ctypes.c_float, "sample_ms", k))
        return [statistics.median(samples) for samples in times]


def size_of(buffer: Json) -> int:
    return int(buffer["count"]) * int(buffer["type"][1:]) // 8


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


def operation(device: Device, plan: Json, built: Json, out: Path, addresses: dict[str, int]) -> Callable[[], None]:
    """A function that queues all of a plan's steps."""
    launches: list[tuple[Any, ...]] = []
    held: list[Any] = []
    for step in plan["steps"]:
        kernel, block = ctypes.c_uint64(), step["block"][0]
        place = str(out / built["binary"]).encode(), built["symbols"][step["entry"]].encode()
        resident = device.result(ctypes.c_int, "find_kernel", ctypes.byref(kernel), *place, block, step["shared"])
        grid = min(step["grid"][0], step["waves"] * resident or step["grid"][0])
        values = []
        for argument in step["args"]:
            if "buffer" in argument:
                packed = struct.pack("<Q", addresses[argument["buffer"]] + argument["offset"])
            elif "grid_of" in argument:
                packed = struct.pack("<I", launches[argument["grid_of"]][1])
            else:
                packed = bytes.fromhex(argument["bytes"])
            values.append(ctypes.create_string_buffer(packed))
        held += values
        pointers = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
        launches.append((kernel, grid, block, step["shared"], pointers))

    def queue(_alive: list[Any] = held) -> None:
        for arguments in launches:
            device("launch", *arguments)

    return queue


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


def heddle(*arguments: Any) -> Json:
    done = subprocess.run([HEDDLE, *map(str, arguments)], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"heddle {arguments[0]} exited {done.returncode}:\n{done.stderr[-1500:]}")
    document: Json = json.loads(done.stdout)
    return document


def hold(contest: Contest, sets: Sequence[str], device: Device, sheet: Sheet, out: Path) -> None:
    chosen = {text.split("=")[0]: text for text in [*contest.sets, *sets]}
    selection = [contest.spec, *(f"--set={text}" for text in chosen.values())]
    run = heddle("run", *selection, "--out", out, "--json", "-")["runs"][0]
    winner = min((v for v in run["variants"] if v["status"] == "ok"), key=lambda v: v["time_us"])
    selection += ["--id", winner["id"], "--arch", run["arch"]]
    built = heddle("build", *selection, "--out", out, "--json", "-")["runs"][0]["variants"][0]
    plan = heddle("gen", *selection, "--emit", "plan")
    with buffers_of(device, plan) as addresses:
        theirs = functools.partial(device, *contest.call(addresses | scalars_of(plan)))
        sides: list[Callable[[], None]] = [operation(device, plan, built, out, addresses), theirs]
        own_answer, their_answer = (answer_of(device, side, plan, addresses) for side in sides)
        if contest.answers_match and own_answer != their_answer:
            raise RuntimeError("Heddle and the library disagree about the answer")
        own, other = (plan["bytes"] / time_us / 1000 for time_us in device.medians_us(sides))
    card, peak = run["device"]["name"], run["device"]["peak_gbps"]
    least = contest.least_ratio - (0.01 if "H200" in card else 0)
    axes = " ".join(f"{name}={value}" for name, value in winner["axes"].items())
    print(f"  {axes}: best of {len(run['variants'])} in {run['summary']['wall_s']:.1f} s on {card}")
    figure = f"{own:.0f} GB/s ({winner['gbps']:.0f} in the sweep), {contest.library} {other:.0f}: {own / other:.4f}"
    sheet.score(figure, f"{least:.2f}", own / other >= least)
    if share := contest.least_share_of_peak:
        sheet.score(f"{own / peak:.1%} of the peak of {peak:.0f} GB/s", f"{share:.0%}", own / peak >= share)


def main() -> int:
    options = parser(__doc__, list(CONTESTS))
    options.add_argument("--set", action="append", default=[], metavar="NAME=VALUES", help="passed to each sweep")
    options.add_argument("--keep", type=Path, default=ROOT / "out/bench", help="where the built libraries are kept")
    options.add_argument("--prebuild", metavar="ARCH", help="only compile the libraries' side, which needs no GPU")
    options.add_argument("--out", type=Path, help="keep the sweeps' results here")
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
