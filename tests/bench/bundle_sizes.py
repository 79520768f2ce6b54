"""A bundle that was tuned at 12 sizes, at 30 others: is it right, and how far from each size's own winner?

The other sizes are drawn so that each doubling is as likely. Both kernels are called through the launcher, in a random
order, after L2 is evicted, and timed by events. Needs a GPU, PyTorch and `scons python`.
"""

import random
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from harness import ROOT, Sheet, parser

sys.path.insert(0, str(ROOT / "out/lib/python"))
import torch

import heddle

SPECS = {"row_scale": ROOT / "tests/bench/bundle/row_scale.lua", "bias_gelu": ROOT / "specs/bias_gelu.lua"}

# A winner at an odd width serves even ones too. One that holds its row serves no longer one, so row_scale has more
# widths; for bias_gelu it is the number of elements that counts.
TUNED = {
    "row_scale": {"tokens": [16, 2048, 16384], "hidden": [255, 1023, 4095, 16383]},
    "bias_gelu": {"tokens": [4, 128, 2048, 32768], "hidden": [127, 1023, 8191]},
}
HEAD_START_CYCLES = 40_000_000  # the GPU idles while the host queues all the samples, so that no time is the host's
OTHER_SIZES, WANTED_WITHIN, MARGIN = 30, 27, 1.1
COPIES, SAMPLES_A_ROUND, ROUNDS, EVICTION_BYTES = 12, 3, 4, 256 << 20

# One sweep tunes all the other sizes, as the values of one case.
EACH_SIZE = """local spec, sizes = import("%s"), { %s }
return {
  template = spec.template, axes = spec.axes, body = spec.body, cases = { axis("size", { %s }) },
  args = function(v) return spec.args(sizes[v.size]) end,
}"""


def draw_sizes(seed: int) -> list[tuple[int, int]]:
    draw = random.Random(seed)
    return sorted((round(2 ** draw.uniform(0, 16)), round(2 ** draw.uniform(6, 14))) for _ in range(OTHER_SIZES))


def problem(name: str, tokens: int, hidden: int) -> tuple[list[Any], list[Any]]:
    """The inputs, and what PyTorch makes of them."""
    x, row = (torch.randn(shape, device="cuda").bfloat16() for shape in ((tokens, hidden), (hidden,)))
    if name == "row_scale":
        scale = torch.rsqrt(x.float().square().mean(1, keepdim=True) + 1e-6)
        return [x, row], [(x.float() * scale * row.float()).bfloat16(), scale]
    residual = torch.randn_like(x)
    y = torch.nn.functional.gelu(x.float() + row.float(), approximate="tanh") + residual.float()
    return [x, row, residual], [y.bfloat16()]


def times_us(sides: Sequence[Sequence[Callable[[], None]]], evicted: Any) -> list[float]:
    """The mean of the middle of each side's samples. A side is several loaded copies of one bundle.

    One copy of a short kernel, timed in a fixed order, can come out 0.5 us longer than the next. So each round has a
    new order.
    """
    turns = [(number, call) for number, side in enumerate(sides) for call in side] * SAMPLES_A_ROUND
    pairs = [[torch.cuda.Event(enable_timing=True) for _ in range(2)] for _ in turns]
    samples: list[list[float]] = [[] for _ in sides]
    for _, call in turns:
        call()
    for _ in range(ROUNDS):
        random.shuffle(turns)
        torch.cuda._sleep(HEAD_START_CYCLES)
        for (_, call), (start, end) in zip(turns, pairs):
            evicted.sum()
            start.record()
            call()
            end.record()
        torch.cuda.synchronize()
        for (number, _), (start, end) in zip(turns, pairs):
            samples[number].append(1000 * start.elapsed_time(end))
    return [statistics.mean(sorted(own)[len(own) // 10 : -len(own) // 10]) for own in samples]


def copies_of(exported: Any, count: int) -> list[Any]:
    """Each has its own code on the GPU, where `heddle.load` would give the same object again."""
    return [heddle.Kernel(Path(exported).read_bytes()) for _ in range(count)]


def tune_twelve(name: str, out: Path) -> list[Any]:
    started = time.monotonic()
    heddle.run(SPECS[name], set=TUNED[name], out=out)
    tuned = time.monotonic()
    exported = heddle.export(SPECS[name], only="bundle", out=out)
    print(f"  tuning took {tuned - started:.1f} s, and the export {time.monotonic() - tuned:.1f} s", flush=True)
    return copies_of(exported, 2 * COPIES)


def tune_each(name: str, sizes: Sequence[tuple[int, int]], out: Path) -> list[Any]:
    shutil.copy(SPECS[name], out)
    listed = ", ".join(f"{{ tokens = {tokens}, hidden = {hidden} }}" for tokens, hidden in sizes)
    spec = out / f"each_{name}.lua"
    spec.write_text(EACH_SIZE % (name, listed, ", ".join(map(str, range(1, len(sizes) + 1)))))
    started = time.monotonic()
    heddle.run(spec, out=out)
    exported = heddle.export(spec, only="bundle", out=out)
    print(f"  tuning each of the other sizes took {time.monotonic() - started:.1f} s", flush=True)
    return copies_of(exported, COPIES)


def compare(sheet: Sheet, name: str, bundled: list[Any], sizes: Sequence[tuple[int, int]], out: Path) -> None:
    own = tune_each(name, sizes, out)
    evicted, ratios, gaps, right = torch.zeros(EVICTION_BYTES // 4, device="cuda"), [], [], 0
    for number, (tokens, hidden) in enumerate(sizes, 1):
        inputs, expected = problem(name, tokens, hidden)
        outputs = [torch.full_like(each, torch.nan) for each in expected]
        arrays = [*outputs, *inputs]
        bundled[0](*arrays)
        agrees = all(torch.allclose(got, wanted, rtol=2**-7, atol=1e-5) for got, wanted in zip(outputs, expected))
        calls = [partial(copy, *arrays) for copy in bundled]
        rivals = [partial(copy, *arrays, size=number) for copy in own]
        bundled_us, again_us, own_us = times_us([calls[:COPIES], calls[COPIES:], rivals], evicted)
        gaps.append(abs(again_us / bundled_us - 1))
        right += agrees
        ratios.append(bundled_us / own_us)
        pick = bundled[0].pick(*arrays)
        print(
            f"  {tokens:6} x {hidden:5}: {bundled_us:8.2f} us, its own {own_us:8.2f} us, {ratios[-1]:.2f}x, "
            f"{'right' if agrees else 'WRONG'}, by {pick.id} of {pick.tuned_sizes or 'no case'}"
            f"{'' if pick.measured else ', adapted'}",
            flush=True,
        )
    print(f"  the bundle differs from itself by {statistics.median(gaps):.1%} in the median, {max(gaps):.1%} at most")
    within = sum(ratio <= MARGIN for ratio in ratios)
    sheet.score(f"{right} of {len(sizes)} agree with PyTorch", "all", right == len(sizes))
    sheet.score(
        f"{within} within {MARGIN}x; geometric mean {statistics.geometric_mean(ratios):.3f}x, worst {max(ratios):.2f}x",
        f"at least {WANTED_WITHIN}",
        within >= WANTED_WITHIN,
    )


def compare_draws(sheet: Sheet, name: str, seeds: Sequence[int], out: Path) -> None:
    bundled = tune_twelve(name, out)
    for seed in seeds:
        print(f"  seed {seed}:", flush=True)
        (out / str(seed)).mkdir(exist_ok=True)
        compare(sheet, name, bundled, draw_sizes(seed), out / str(seed))


def main() -> int:
    arguments = parser(__doc__, list(SPECS))
    arguments.add_argument("--seed", type=int, nargs="+", default=[8], help="one for each draw of other sizes")
    arguments.add_argument("--out", type=Path, help="keep the results and the bundles in this new folder")
    options, sheet = arguments.parse_args(), Sheet()
    print(torch.cuda.get_device_name(), flush=True)
    with tempfile.TemporaryDirectory() as folder:
        out = (options.out or Path(folder)).absolute()
        parts = {name: partial(compare_draws, sheet, name, options.seed, out) for name in SPECS}
        return sheet.run(parts, options.part)


if __name__ == "__main__":
    sys.exit(main())
