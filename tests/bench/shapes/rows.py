"""The operations of the template rows."""

from shapes import Case, Mean, Tensor

N = 1 << 28


def softmax(x: Tensor) -> Tensor:
    return x.softmax(-1)


def rmsnorm(x: Tensor, weight: Tensor) -> Tensor:
    import torch

    return torch.nn.functional.rms_norm(x, weight.shape, weight, 1e-6)


def layernorm(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    import torch

    return torch.nn.functional.layer_norm(x, weight.shape, weight, bias, 1e-5)


def column_sum(x: Tensor) -> Tensor:
    return x.sum(0)


def shape(length: int) -> tuple[int, int]:
    return -(-N // length), length


def softmax_case(length: int) -> Case:
    sets, inputs = [f"n={N}", f"length={length}"], {"x": ("bf16", shape(length))}
    share = 0.95 if length <= 32768 else 0.92
    return Case("softmax", f"rows of {length}", "softmax", sets, share, peer="better", torch=softmax, inputs=inputs)


def norm_case(name: str, length: int) -> Case:
    inputs = {"x": ("bf16", shape(length)), "weight": ("bf16", (length,))}
    if name == "layernorm":
        inputs["bias"] = inputs["weight"]
    sets, peer = [f"n={N}", f"length={length}"], layernorm if name == "layernorm" else rmsnorm
    return Case(name, f"rows of {length}", name, sets, 0.96, 0.99, torch=peer, inputs=inputs)


def column_sum_case(columns: int) -> Case:
    sets, inputs = [f"n={N}", f"columns={columns}"], {"x": ("f32", shape(columns))}
    label = f"{columns} columns"
    return Case("column_sum", label, "column_sum", sets, 1.00, 1.02, torch=column_sum, inputs=inputs, tolerance=1e-4)


CASES = [
    *map(softmax_case, [128, 4096, 5001, 32768, 50257, 131072]),
    *(norm_case(name, length) for name in ["rmsnorm", "layernorm"] for length in [128, 1024, 4096, 4099, 16384]),
    *map(column_sum_case, [4096, 16384]),
]
MEANS = [Mean("softmax", 1.4)]
