"""Arrays as DLPack's capsules. The extension comes here unless all of a call's arrays share DLPack's C interface."""

import contextlib
import functools
import inspect
import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from heddle._errors import ArgumentError, ArgumentTypeError

CUDA, ROCM, CUDA_MANAGED = 2, 10, 13  # DLPack's kinds of device
CUDA_DEFAULT_STREAM, NO_ORDERING = 1, -1  # in `__dlpack__`
HANDLE_NAMES = ("cuda_stream", "ptr", "native_handle")  # of torch.cuda's streams, CuPy's, and torch.Stream

Exported = tuple[list[object], int]  # a capsule for each array, and the stream to launch on
NO_CHANGE: contextlib.AbstractContextManager[object] = contextlib.nullcontext()


class Library(NamedTuple):
    """One whose current stream is known. DLPack's Python protocol has no way to ask for that."""

    name: str
    gpu_of: Callable[[Any], int]  # negative for an array on the CPU
    current_stream: Callable[[int], int]
    unordered_capsule: Callable[[Any], object]
    on_gpu: Callable[[int], contextlib.AbstractContextManager[object]]  # makes it the current one


def torch_library(torch: Any) -> Library:
    # Tensor.__dlpack__ and current_stream() are Python, and each would take longer than the launch.
    raw_stream = getattr(torch._C, "_cuda_getCurrentRawStream", lambda k: torch.cuda.current_stream(k).cuda_stream)
    return Library("torch", torch.Tensor.get_device, raw_stream, torch.utils.dlpack.to_dlpack, torch.cuda.device)


def cupy_library(cupy: Any) -> Library:
    stream = cupy.cuda.get_current_stream
    capsule = operator.methodcaller("__dlpack__", stream=NO_ORDERING)
    return Library("cupy", operator.attrgetter("data.device_id"), lambda k: stream(k).ptr, capsule, cupy.cuda.Device)


def library_of(array_type: type) -> Library | None:
    for name, base, describe in (("torch", "Tensor", torch_library), ("cupy", "ndarray", cupy_library)):
        if issubclass(array_type, getattr(sys.modules.get(name), base, ())):
            return describe(sys.modules[name])
    return None


def dispatches_itself(array_type: type) -> bool:
    """As PyTorch's DTensor and FakeTensor do."""
    return not inspect.isbuiltin(getattr(array_type, "__torch_dispatch__", len))


def check_storage(name: str, tensor: Any) -> None:
    """With no storage, DLPack would give a slice's offset as its address."""
    with contextlib.suppress(RuntimeError):
        storage = tensor.untyped_storage()
        if storage.device.type != "meta" and storage.data_ptr():
            return
    raise ArgumentTypeError(f"{name} is a {type(tensor).__name__}, with no memory of its own: give a plain tensor")


@functools.lru_cache
def sole_library(types: tuple[type, ...]) -> Library | None:
    libraries = [None if dispatches_itself(one) else library_of(one) for one in types]
    return libraries[0] if len({library and library.name for library in libraries}) == 1 else None


def handle_of(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        stream = stream.__cuda_stream__()[1]
    handle = next((getattr(stream, name) for name in HANDLE_NAMES if hasattr(stream, name)), stream)
    if isinstance(handle, bool) or hasattr(handle, "__dlpack__") or not hasattr(handle, "__index__"):
        raise ArgumentTypeError(f"stream must be a stream or its handle, not {type(stream).__name__}")
    if not 0 <= operator.index(handle) < 1 << 63:  # the driver would follow it as a pointer
        raise ArgumentError(f"stream cannot be {handle}")
    return operator.index(handle)


def device_kind(name: str, array: Any) -> int:
    if not hasattr(array, "__dlpack_device__"):
        raise ArgumentTypeError(f"{name} must be an array that has DLPack, not {type(array).__name__}")
    try:
        return int(array.__dlpack_device__()[0])
    except (BufferError, ValueError) as error:  # as for PyTorch's `meta`
        raise ArgumentError(f"{name} is on the wrong device: {error}") from error


def capsule_of(name: str, array: Any, stream: int | None) -> object:
    try:
        try:
            return array.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:  # the standard's way to tell a library from before DLPack 1.0
            return array.__dlpack__(stream=stream)
    except (BufferError, RuntimeError) as error:
        raise ArgumentError(f"{name} cannot be shared through DLPack: {error}") from error


def export_one_by_one(names: Sequence[str], arrays: Sequence[Any], stream: Any) -> Exported:
    """The first array on a GPU gives the stream, if the caller does not. The others' streams make that one wait."""
    handle = None if stream is None else handle_of(stream)
    owner, capsules = None, []
    for name, array in zip(names, arrays):
        if dispatches_itself(type(array)):
            check_storage(name, array)
        kind, library = device_kind(name, array), library_of(type(array))
        ordering, on_its_gpu = None, NO_CHANGE
        if kind in (CUDA, ROCM, CUDA_MANAGED):
            if handle is None:
                owner, handle = library, library.current_stream(library.gpu_of(array)) if library else 0
            default = 0 if kind == ROCM else CUDA_DEFAULT_STREAM
            ordering = NO_ORDERING if owner and library and library.name == owner.name else handle or default
            # Both libraries take the stream to wait for from the current GPU, and not from the array's.
            on_its_gpu = library.on_gpu(library.gpu_of(array)) if library else NO_CHANGE
        shared = array.detach() if library and library.name == "torch" else array
        with on_its_gpu:
            capsules.append(capsule_of(name, shared, ordering))
    return capsules, handle or 0


class Exporter:
    """For one bundle. `names` has those of its arrays, by their count."""

    def __init__(self) -> None:
        self.names: dict[int, Sequence[str]] = {}

    def export(self, arrays: Sequence[Any], stream: Any) -> Exported:
        compiler: Any = getattr(sys.modules.get("torch"), "compiler", None)
        if getattr(compiler, "is_dynamo_compiling", bool)():  # torch.compile has found this frame, and fails on DLPack
            exported: Exported = compiler.disable(self.export)(arrays, stream)
            return exported
        library = sole_library(tuple(map(type, arrays)))
        if library and stream is None:  # the usual call, which needs no ordering
            try:
                gpu = library.gpu_of(arrays[0])
                if gpu >= 0:
                    return [*map(library.unordered_capsule, arrays)], library.current_stream(gpu)
            except (BufferError, RuntimeError, ValueError):
                pass  # the other way names the array
        return export_one_by_one(self.names[len(arrays)], arrays, stream)
