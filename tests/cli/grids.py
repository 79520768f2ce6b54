"""What the tests of operations on arrays share: random arrays, and specs that take them from files."""

import numpy as np

DTYPES = {
    f"{kind}{bits}": np.dtype(f"{kind}{bits // 8}")
    for kind in "uif"
    for bits in (8, 16, 32, 64)
    if kind + str(bits) != "f8"
}
BYTES = {name: dtype.itemsize for name, dtype in DTYPES.items()}


def lua(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {lua(item)}" for key, item in value.items()) + " }"
    if isinstance(value, (list, tuple)):
        return "{ " + ", ".join(map(lua, value)) + " }"
    return f'"{value}"' if isinstance(value, str) else str(value).lower()


def layout(draw, shape):
    """The options of an array: contiguous, or with padded rows, or with its dimensions in any order in memory."""
    order, strides, step = list(range(len(shape))), [0] * len(shape), 1
    kind = draw.choice(["contiguous"] * 4 + ["padded"] * 2 + ["shuffled"])
    if kind == "shuffled":
        draw.shuffle(order)
        step = draw.choice([1, 1, 2])
    for d in reversed(order):
        strides[d] = step
        step = step * shape[d] + (-step * shape[d] % 16 if kind == "padded" else 0)
    return f"shape = {lua(shape)}, strides = {lua(strides)}"


def saved(heddle, name, array):
    np.save(heddle.folder / f"{name}.npy", np.array(array, order="C"))
    return f'file("{name}.npy")'


def axes(values):
    return "{ " + ", ".join(f'axis("{name}", {lua(list(given))})' for name, given in values.items()) + " }"


def assert_some_right_and_none_wrong(variants):
    assert [v for v in variants if v["status"] not in ("ok", "skipped")] == []
    assert any(v["status"] == "ok" for v in variants), variants
