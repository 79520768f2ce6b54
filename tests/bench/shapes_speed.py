"""The winner that `axes = "auto"` finds for each operation on real shapes, against a device copy and its peer.

The peers of torch.compile are first compiled, in parallel. `heddle run` then finds each winner. The winner, a copy of
as many bytes and the peers take turns under the method of stopwatch.py, once their answers have been compared. The
cases stand in shapes/. Needs an NVIDIA GPU, nvcc and PyTorch.
"""

import functools
import importlib
import json
import math
import multiprocessing
import os
import pkgutil
import statistics
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from ctypes import c_uint64
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import shapes
from harness import Sheet, parser
from shapes import Case, Mean, Tensor
from stopwatch import Device, Json, add_options, build, find_winner, heddle, operation, selection

GROUPS = [importlib.import_module(f"shapes.{module.name}") for module in pkgutil.iter_modules(shapes.__path__)]
CASES: list[Case] = [case for group in GROUPS for case in group.CASES]
MEANS: list[Mean] = [mean for group in GROUPS for mean in getattr(group, "MEANS", [])]
COLUMNS = ["Heddle", "copy", "eager", "compiled", "cub"]
Side = Callable[[], Any]

# PyTorch computes little on wide unsigned types, so signed ones hold their bits.
DTYPES = {"u8": "uint8", "bf16": "bfloat16", "f8e4m3": "float8_e4m3fn", "f8e5m2": "float8_e5m2", "bool": "bool"}


def zeros(type_name: str, shape: Sequence[int]) -> Tensor:
    import torch

    dtype = DTYPES.get(type_name) or ("float" if type_name[0] == "f" else "int") + type_name[1:]
    return torch.zeros(shape, dtype=getattr(torch, dtype), device="cuda")


def draw(tensor: Tensor, fill: Json) -> None:
    """Gives a flat tensor the distribution of a plan's fill."""
    import torch

    kind, lo, hi = fill["kind"], fill["lo"], fill.get("hi", 0)
    if kind == "uniform" and not tensor.is_floating_point():
        tensor.random_(int(lo), int(hi) + 1)
        return
    share = torch.rand(len(tensor), device="cuda")
    if kind == "zipf":
        chances = torch.arange(1, lo + 1, device="cuda", dtype=torch.float64) ** -hi
        tensor.copy_(torch.searchsorted((chances.cumsum(0) / chances.sum()).float(), share).clamp(max=int(lo) - 1))
    elif kind == "normal":
        tensor.copy_(share.normal_(lo, hi))
    elif kind in ("uniform", "signed"):
        signs = (torch.rand_like(share) - 0.5).sign() if kind == "signed" else 1
        tensor.copy_((lo + share * (hi - lo)) * signs)
    else:
        raise RuntimeError(f"the benchmark cannot draw the fill {kind}")


def tensors_of(plan: Json) -> dict[str, Tensor]:
    tensors = {}
    for buffer in plan["data"]["buffers"] + plan["scratch"]:
        if buffer["role"] != "work":
            tensors[buffer["name"]] = zeros(buffer["type"], [buffer["count"]])
        if buffer["role"] == "input":
            draw(tensors[buffer["name"]], buffer["fills"][0])
    return tensors


def compiled(case: Case) -> Any:
    import torch

    torch.compiler.reset()  # cases share their functions' code, and Dynamo gives up on one after a few shapes
    return torch.compile(case.torch, dynamic=False)


def fill_compile_cache(number: int) -> None:
    import torch

    compiled(CASES[number])(*(zeros(*form) for form in CASES[number].inputs.values()))
    torch.cuda.empty_cache()


def compile_peers(cases: Sequence[Case]) -> None:
    """Leaves the kernels in PyTorch's cache on disk. One that fails here fails again, and is reported, in its part."""
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        for case in cases:
            if case.torch:
                pool.submit(fill_compile_cache, CASES.index(case))


def check_answer(case: Case, name: str, own: Tensor, theirs: Tensor) -> None:
    import torch

    own, theirs = (case.covered(own) if case.covered else own).flatten(), theirs.flatten()
    if own.is_floating_point():
        allowed = (case.tolerance or 4 * torch.finfo(own.dtype).eps) * theirs.float().abs().max()
        same = (own.float() - theirs.float()).abs().max() <= allowed
    else:
        same = torch.equal(own, theirs)
    if not same or not theirs.any():
        raise RuntimeError(f"Heddle and {name} disagree about the answer of {case.label}, or it is all zeros")


def peers_of(case: Case, device: Device, tensors: dict[str, Tensor], outputs: Sequence[str]) -> dict[str, Side]:
    """Each has run once, and given the answer that stands in the outputs."""
    peers: dict[str, Side] = {}
    if case.cub:
        theirs = tensors | {name: tensors[name].new_zeros(tensors[name].shape) for name in outputs}
        call = case.cub({name: tensor.data_ptr() for name, tensor in theirs.items()})

        def cub() -> tuple[Tensor, ...]:
            device(*call)
            return tuple(theirs[name] for name in outputs)

        peers["cub"] = cub
    if case.torch:
        inputs = [tensors[name].view(shape) for name, (_, shape) in case.inputs.items()]
        peers["compiled"] = functools.partial(compiled(case), *inputs)
        if case.eager:
            peers["eager"] = functools.partial(case.torch, *inputs)
    for name, peer in peers.items():
        answer = peer()
        for output, tensor in zip(outputs, answer if isinstance(answer, tuple) else [answer], strict=True):
            check_answer(case, name, tensors[output], tensor)
    return peers


@dataclass
class Bench:
    device: Device
    sets: Sequence[str]
    with_peers: bool
    out: Path
    sheet: Sheet = field(default_factory=Sheet)
    results: list[Json] = field(default_factory=list)

    def measure(self, case: Case) -> Json:
        import torch

        winner = find_winner(case.spec, [*case.sets, *self.sets], self.out)
        print(f"  {case.label}: {winner}", flush=True)
        torch.cuda.set_stream(torch.cuda.ExternalStream(self.device.result(c_uint64, "own_stream")))
        tensors, words = tensors_of(winner.plan), zeros("f32", [2, int(winner.plan["bytes"]) // 1024 * 128])
        sides: dict[str, Side] = {
            "Heddle": operation(self.device, winner, {name: tensor.data_ptr() for name, tensor in tensors.items()}),
            "copy": functools.partial(self.device, "library_copy", *(w.data_ptr() for w in words), words.shape[1]),
        }
        words.uniform_()
        sides["Heddle"]()
        if self.with_peers:
            outputs = [buffer["name"] for buffer in winner.plan["data"]["buffers"] if buffer["role"] == "output"]
            sides |= peers_of(case, self.device, tensors, outputs)
        for side in [*sides.values()] * 2:  # behind a shut gate, nothing may be loaded or allocated
            side()
        times_us = self.device.medians_us(list(sides.values()))
        gbps = {name: winner.plan["bytes"] / time_us / 1000 for name, time_us in zip(sides, times_us)}
        peer = max(gbps.get(name, 0) for name in (["eager", "compiled"] if case.peer == "better" else [case.peer]))
        figures = {"gbps": gbps, "share": gbps["Heddle"] / gbps["copy"], "ratio": peer and gbps["Heddle"] / peer}
        return {"part": case.part, "label": case.label, "winner": winner.variant, "run": winner.run} | figures

    def score(self, case: Case) -> None:
        import torch

        result = self.measure(case)
        torch.cuda.empty_cache()
        self.results.append(result)
        figure = f"{result['gbps']['Heddle']:.0f} GB/s, {result['share']:.3f} of a copy"
        self.sheet.score(figure, f"{case.least_share:.2f}", result["share"] >= case.least_share)
        if ratio := result["ratio"]:
            self.sheet.score(f"{ratio:.3f} times the peer", f"{case.least_ratio:.2f}", ratio >= case.least_ratio)

    def run_part(self, part: str, cases: Sequence[Case]) -> None:
        for case in cases:
            self.sheet.attempt(functools.partial(self.score, case))
        ratios = [result["ratio"] for result in self.results if result["part"] == part and result["ratio"]]
        for least in [mean.least_ratio for mean in MEANS if mean.part == part and ratios]:
            mean = statistics.geometric_mean(ratios)
            self.sheet.score(f"the geometric mean of {len(ratios)} ratios is {mean:.3f}", f"{least:.2f}", mean >= least)


def print_table(results: Sequence[Json]) -> None:
    print(
        "\n| Operation | Heddle, GB/s | Copy | Eager | Compiled | CUB | Share of a copy | Against the peer | Sweep, s |"
    )
    print("|---" * 9 + "|")
    for result in results:
        cells = [f"{result['part']}, {result['label']}"]
        cells += [f"{result['gbps'].get(name, math.nan):,.0f}" for name in COLUMNS]
        cells += [f"{result['share']:.3f}", f"{result['ratio'] or math.nan:.3f}"]
        cells += [f"{result['run']['summary']['wall_s']:.1f}"]
        print("| " + " | ".join("" if cell == "nan" else cell for cell in cells) + " |")


def list_variants(cases: Sequence[Case], sets: Sequence[str], arch: str) -> None:
    for case in cases:
        with tempfile.TemporaryDirectory() as folder:
            options = ["--arch", arch, "--out", folder, "--json", "-"]
            variants = heddle("gen", *selection(case.spec, [*case.sets, *sets]), *options)["runs"][0]["variants"]
        print(f"{case.part}, {case.label}: {len(variants)} variants")


def main() -> int:
    options = parser(__doc__, list(dict.fromkeys(case.part for case in CASES)))
    add_options(options)
    options.add_argument("--label", action="append", help="run only the cases whose label holds this; may be repeated")
    options.add_argument("--no-peers", action="store_true", help="time only the winners and the copy")
    options.add_argument("--list", metavar="ARCH", help="only count each case's variants, which needs no GPU")
    options.add_argument("--json", type=Path, help="write the figures and the sweeps here")
    given = options.parse_args()
    cases = [c for c in CASES if c.part in (given.part or [c.part]) and any(t in c.label for t in given.label or [""])]
    if given.prebuild:
        print(build(given.keep, given.prebuild))
        return 0
    if given.list:
        list_variants(cases, given.set, given.list)
        return 0
    if not given.no_peers:
        compile_peers(cases)
    device = Device(build(given.keep, heddle("devices", "--json", "-")["devices"][0]["arch"]))
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(device, given.set, not given.no_peers, given.out or Path(folder))
        for part in dict.fromkeys(case.part for case in cases):
            print(f"{part}:", flush=True)
            bench.run_part(part, [case for case in cases if case.part == part])
            if given.json:
                given.json.write_text(json.dumps(bench.results))
    print_table(bench.results)
    return 1 if bench.sheet.misses else 0


if __name__ == "__main__":
    sys.exit(main())
