"""A kernel as a PyTorch custom operator, which writes its outputs in place and returns nothing."""

import keyword
import re
from collections.abc import Callable, Sequence
from typing import Any

import torch

from heddle._errors import ArgumentTypeError, UsageError
from heddle._kernel import Array, Kernel

Launch = Callable[[tuple[Any, ...], dict[str, Any]], None]
Operator = Callable[..., None]

NAMES_THAT_DO_NOT_COMPILE = {"mode", "node"}  # torch.compile passes arguments by name beside its own of these
WHOLE_TYPES = {"bool": "bool", "u64": "Scalar"}  # a SymInt ends at 2^63


def identifier(name: str) -> str:
    """torch.compile writes names into Python source."""
    name = re.sub(r"\W+|^(?=\d)", "_", name, flags=re.ASCII)
    return name + "_" if keyword.iskeyword(name) or name == "self" else name


def keyword_types(kernel: Kernel) -> dict[str, str]:
    """By name, their types in a schema. A `float` would have torch.compile compile again for each value."""
    types = dict.fromkeys(kernel.sizes, "SymInt")
    for signature in kernel.signatures:
        types |= {name: "str" for name in signature.choices if name not in types}
        for scalar in signature.scalars:
            kind = "Scalar" if isinstance(scalar.default, float) else WHOLE_TYPES.get(scalar.type, "SymInt")
            if types.setdefault(scalar.name, kind) not in (kind, "str"):
                types[scalar.name] = "Scalar"  # whole in one case and real in another
    for array in kernel.signatures[0].arrays:
        types.pop(array.name, None)
    return types


def as_type(kind: str | None, value: Any) -> Any:
    """torch.compile makes a tensor of a NumPy scalar, such as 1 / np.sqrt(64), and a schema takes none as a number."""
    if kind == "str":
        return str(value)
    is_number = isinstance(value, (int, float))  # or a symbol, on which PyTorch 2.11 cannot trace hasattr
    return value.item() if kind and not is_number and hasattr(value, "item") else value


def with_the_kernels_keywords(operator: Operator, types: dict[str, str], arrays: list[str]) -> Operator:
    """All go by position, since PyTorch's functions would take a keyword such as `op` or `kernel` for their own."""

    def call(*tensors: Any, **keywords: Any) -> None:
        named = [keywords.pop(name) for name in arrays[len(tensors) :] if name in keywords]
        values = [as_type(kind, keywords.pop(name)) if name in keywords else None for name, kind in types.items()]
        unknown = [name for name, value in keywords.items() if name != "stream" or value is not None]
        if unknown or len(tensors) + len(named) != len(arrays):
            raise ArgumentTypeError(f"a compiled call takes the arrays {arrays}, and the keywords {list(types)}")
        operator(*tensors, *named, *values)

    return call


def define(name: str, arrays: Sequence[Array], types: dict[str, str], launch: Launch, ending: str = "") -> Operator:
    """Each parameter's name gets the `ending`."""
    names = [identifier(array.name) + ending for array in arrays]
    written = [name for name, array in zip(names, arrays) if array.role != "input"]
    parameters = [f"Tensor{f'(a{k}!)' if name in written else ''} {name}" for k, name in enumerate(names)]
    # None stands for the spec's value, which a schema cannot always spell.
    parameters += [f"{kind}? {identifier(key)}{ending}=None" for key, kind in types.items()]

    def implementation(*given: Any) -> None:
        tensors, values = given[: len(arrays)], given[len(arrays) :]
        launch(tensors, {key: value for key, value in zip(types, values) if value is not None})

    schema = f"({', '.join(parameters)}) -> ()"
    operator: Operator = torch.library.custom_op(name, implementation, mutates_args=written, schema=schema)
    return operator


def register(name: str, kernel: Kernel, launch: Launch) -> tuple[Operator, Operator]:
    """Gives the operator, and a function that calls it with what a direct call of the kernel takes."""
    if not re.fullmatch(r"[A-Za-z_]\w*::[A-Za-z_]\w*", name, flags=re.ASCII):
        raise UsageError(f"an operator's name has the form library::name, and {name!r} has not")
    if len({tuple((array.name, array.role) for array in one.arrays) for one in kernel.signatures}) > 1:
        raise UsageError(f"the cases of {kernel.name} take different arrays; export one of them with `set`")
    arrays, types = kernel.signatures[0].arrays, keyword_types(kernel)
    names = [array.name for array in arrays]
    operator = compiled = define(name, arrays, types, launch)
    if NAMES_THAT_DO_NOT_COMPILE & {*names, *types}:
        compiled = define(f"{name}_compiled", arrays, types, launch, ending="_")
    return operator, with_the_kernels_keywords(compiled, types, names)
