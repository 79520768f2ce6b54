"""Finds a spec's winner, and times it and its peers by one method: events on one stream, samples queued behind a
gate, L2 evicted by reading before each, medians. Needs an NVIDIA GPU and nvcc.
"""

import argparse
import ctypes
import hashlib
import json
import math
import re
import statistics
import struct
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import HEDDLE, ROOT

SOURCE = Path(__file__).with_suffix(".cu")
ROUNDS, SAMPLES = 4, 8  # of each side, in a round
Json = dict[str, Any]
Call = tuple[Any, ...]  # the name of a function of stopwatch.cu, and its arguments


def build(folder: Path, arch: str) -> Path:
    library = folder / f"stopwatch-{arch}-{hashlib.sha256(SOURCE.read_bytes()).hexdigest()[:12]}.so"
    if not library.exists():
        folder.mkdir(parents=True, exist_ok=True)
        options = ["-O3", f"-arch={arch}", "-shared", "-Xcompiler=-fPIC", "-lcublas", "-lcuda"]
        subprocess.run(["nvcc", str(SOURCE), *options, "-o", library], check=True)
    return library


class Device:
    def __init__(self, library: Path) -> None:
        self.functions = ctypes.CDLL(str(library.resolve()))
        self.alive: list[Any] = []  # what launches point to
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
    bits = re.search(r"\d+", buffer["type"])
    return int(buffer["count"]) * (int(bits[0]) // 8 if bits else 1)


def heddle(*arguments: Any) -> Json:
    done = subprocess.run([HEDDLE, *map(str, arguments)], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"heddle {arguments[0]} exited {done.returncode}:\n{done.stderr[-1500:]}")
    document: Json = json.loads(done.stdout)
    return document


@dataclass
class Winner:
    run: Json
    variant: Json
    plan: Json
    binaries: list[Path]  # one for each unit
    symbols: list[str]  # of all units, in their order

    def __str__(self) -> str:
        axes = " ".join(f"{name}={value}" for name, value in self.variant["axes"].items())
        count, wall_s = len(self.run["variants"]), self.run["summary"]["wall_s"]
        return f"{axes}: best of {count} in {wall_s:.1f} s on {self.run['device']['name']}"


def selection(spec: str | Path, sets: Sequence[str]) -> list[str]:
    """A command's arguments. Of several `sets` with one name, the last holds."""
    return [str(spec), *(f"--set={text}" for text in {text.split("=")[0]: text for text in sets}.values())]


def find_winner(spec: str | Path, sets: Sequence[str], out: Path) -> Winner:
    """`sets` must leave the spec one case."""
    chosen = selection(spec, sets)
    run = heddle("run", *chosen, "--out", out, "--json", "-")["runs"][0]
    variant = min((v for v in run["variants"] if v["status"] == "ok"), key=lambda v: v["time_us"])
    chosen += ["--id", variant["id"], "--arch", run["arch"]]
    built = heddle("build", *chosen, "--out", out, "--json", "-")["runs"][0]["variants"][0]
    binaries = [out / name for name in built.get("binaries", [built["binary"]])]
    return Winner(run, variant, heddle("gen", *chosen, "--emit", "plan"), binaries, built["symbols"])


def launch_of(device: Device, step: Json, winner: Winner, addresses: dict[str, int], grids: list[int]) -> Call:
    """`grids` has the first size of each earlier step's grid, and gets this one's."""
    kernel, threads = ctypes.c_uint64(), math.prod(step["block"])
    earlier = sum(len(unit["entries"]) for unit in winner.plan["units"][: step["unit"]])
    place = str(winner.binaries[step["unit"]]).encode(), winner.symbols[earlier + step["entry"]].encode()
    resident = device.result(ctypes.c_int, "find_kernel", ctypes.byref(kernel), *place, threads, step["shared"])
    grids.append(min(step["grid"][0], step["waves"] * resident or step["grid"][0]))
    values = []
    for argument in step["args"]:
        if "buffer" in argument:
            packed = struct.pack("<Q", addresses[argument["buffer"]] + argument["offset"])
        elif "grid_of" in argument:
            packed = struct.pack("<I", grids[argument["grid_of"]])
        else:
            packed = bytes.fromhex(argument["bytes"])
        values.append(ctypes.create_string_buffer(packed))
    device.alive += values
    pointers = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
    sizes = (ctypes.c_uint * 6)(grids[-1], *step["grid"][1:], *step["block"])
    return "launch", kernel, sizes, step["shared"], pointers


def operation(device: Device, winner: Winner, addresses: dict[str, int]) -> Callable[[], None]:
    """A function that queues all of a plan's steps."""
    calls: list[Call] = []
    grids: list[int] = []
    for step in winner.plan["steps"]:
        if step["op"] == "set":
            calls.append(("library_set", addresses[step["to"]] + step["to_offset"], step["value"], step["bytes"]))
            grids.append(0)
        else:
            calls.append(launch_of(device, step, winner, addresses, grids))

    def queue() -> None:
        for call in calls:
            device(*call)

    return queue


def add_options(options: argparse.ArgumentParser) -> None:
    options.add_argument("--set", action="append", default=[], metavar="NAME=VALUES", help="passed to each sweep")
    options.add_argument("--keep", type=Path, default=ROOT / "out/bench", help="where the built libraries are kept")
    options.add_argument("--prebuild", metavar="ARCH", help="only compile the libraries' side, which needs no GPU")
    options.add_argument("--out", type=Path, help="keep the sweeps' results here")
