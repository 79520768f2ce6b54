"""The operations of the templates permute and stencil."""

from pathlib import Path

from shapes import Case, Mean, Tensor

HERE = Path(__file__).parent
IMAGES, IMAGE_SIDE, SIDE, SQUARE_SIDE = 2048, 224, 640, 16384
WEIGHTS = {5: [-4.0, 1.0], 7: [-6.0, 1.0], 25: [-205 / 24, 8 / 5, -1 / 5, 8 / 315, -1 / 560]}  # by distance


def permutation_case(part: str, sizes: str, order: str, type_name: str, share: float, ratio: float = 0) -> Case:
    dims = [int(digit) for digit in order]

    def permute(x: Tensor) -> Tensor:
        return x.permute(dims).contiguous()

    inputs = {"x": (type_name, [int(size) for size in sizes.split("x")])}
    sets = [f"permutation={sizes}_{order}", f"type={type_name}"]
    return Case(part, f"{sizes} to {order}, {type_name}", "permute", sets, share, ratio, torch=permute, inputs=inputs)


def stencil_case(points: int, share: float, ratio: float) -> Case:
    """The peer computes only the points that have all their neighbours, and so does a little less."""
    shape = [SQUARE_SIDE] * 2 if points == 5 else [SIDE] * 3
    weights, radius = WEIGHTS[points], len(WEIGHTS[points]) - 1

    def inner(u: Tensor, along: int = 0, by: int = 0) -> Tensor:
        starts = [radius + (by if d == along else 0) for d in range(len(shape))]
        return u[tuple(slice(start, start + shape[0] - 2 * radius) for start in starts)]

    def laplacian(u: Tensor) -> Tensor:
        total = weights[0] * inner(u)
        for by in range(1, radius + 1):
            total = total + weights[by] * sum(inner(u, d, by) + inner(u, d, -by) for d in range(len(shape)))
        return total

    return Case(
        "stencil",
        f"{points} points",
        "stencil",
        [f"points={points}", f"side={SIDE}"],
        share,
        ratio,
        torch=laplacian,
        inputs={"u": ("f32", shape)},
        covered=lambda after: inner(after.view(shape)),
        tolerance=1e-5,
    )


PERMUTATIONS = [line.split() for line in (HERE / "permutations.tsv").read_text().splitlines() if line[0] != "#"]
CASES = [
    *(permutation_case("permutations", sizes, order, "f32", 0.88) for sizes, order in PERMUTATIONS),
    permutation_case("channels", f"{IMAGES}x{IMAGE_SIDE}x{IMAGE_SIDE}x3", "0312", "bf16", 0.92, 1.25),
    stencil_case(5, 0.97, 1.05),
    stencil_case(7, 0.97, 1.05),
    stencil_case(25, 0.85, 2.3),
]
MEANS = [Mean("permutations", 1.01)]
