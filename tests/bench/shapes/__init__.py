"""The cases of shapes_speed.py. Each module here has the `CASES` of one group of operations, and may have `MEANS`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

Tensor = Any  # torch's, which only a peer's function may import


@dataclass
class Case:
    part: str  # the cases of one part run together
    label: str
    spec: str | Path
    sets: Sequence[str]  # leave the spec one case
    least_share: float = 0  # of a copy's GB/s, on an H100
    least_ratio: float = 0  # to the peer
    peer: Literal["compiled", "better", "cub"] = "compiled"  # "better" is that of eager and compiled PyTorch

    # For PyTorch: a function that takes `inputs` in order, and gives the spec's output or a tuple of them.
    torch: Callable[..., Any] | None = None
    inputs: Mapping[str, tuple[str, Sequence[int]]] = field(default_factory=dict)  # name: (Heddle's type, shape)
    eager: bool = True  # whether to time it uncompiled too
    covered: Callable[[Tensor], Tensor] | None = None  # the part of a flat output that the peer gives, if not all
    tolerance: float = 0  # for floats, as a share of the largest answer; by default four roundings of the type

    # For CUB: a function of stopwatch.cu and its arguments, from the buffers' addresses.
    cub: Callable[[Mapping[str, int]], Sequence[Any]] | None = None


@dataclass
class Mean:
    """A target for the geometric mean of a part's ratios."""

    part: str
    least_ratio: float
