"""heddle.export and heddle.load with no GPU: the emulator's kernels, behind the emulated driver."""

import contextlib
import pickle
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from pretend_arrays import METAL, ROCM, Exchanged, Unversioned, Versioned

import launcher_api as api
from conftest import HEDDLE, ROOT

heddle = pytest.importorskip("heddle", reason="`scons python` builds it")
pytestmark = pytest.mark.slow

SPECS = ROOT / "tests/python/specs"


@pytest.fixture(scope="module")
def exports(tmp_path_factory, compile_cache):
    """Tuned on a pretend GPU, whose machine code is the emulator's."""
    out = tmp_path_factory.mktemp("exported")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HEDDLE_CACHE", str(compile_cache))
        patch.setenv("HEDDLE_DRIVER", str(HEDDLE.parent.parent / "tests/libemulated_cuda.so"))
        patch.setenv("EMULATED_TRACE", "1")
        patch.setenv("HEDDLE_LOCK_DIR", str(out))
        with pytest.MonkeyPatch.context() as timing:
            timing.setattr(heddle._process, "EXECUTABLE", HEDDLE.parent.parent / "tests/heddle-clocked")
            heddle.run(SPECS / "norm.lua", SPECS / "total.lua", budget=1, samples=3, out=out)
        yield {name: heddle.export(SPECS / f"{name}.lua", out=out) for name in ("norm", "total")}


@pytest.fixture
def norm(exports):
    return heddle.load(exports["norm"])


@pytest.fixture
def total(exports):
    return heddle.load(exports["total"])


def norm_arrays(tokens=3, hidden=40):
    random = np.random.default_rng(tokens)
    x, weight = random.normal(size=(tokens, hidden)).astype("f2"), random.normal(size=hidden).astype("f4")
    return np.full_like(x, np.nan), x, weight


def assert_normed(y, x, weight, gain=1.5):
    exact = x.astype("f8")
    np.testing.assert_allclose(y, gain * weight * exact / np.sqrt((exact**2).mean(1, keepdims=True)), 2e-3, 1e-6)


def launches(capfd):
    return {
        (int(device), int(stream))
        for device, stream in re.findall(r"device=(\d+) stream=(\d+)", capfd.readouterr().err)
    }


@pytest.mark.parametrize("wrap", [Unversioned, Versioned, Exchanged])
def test_sizes_come_from_the_arrays_and_scalars_from_keywords(norm, wrap):
    for tokens, hidden in [(1, 256), (7, 256), (5, 131)]:
        y, x, weight = norm_arrays(tokens, hidden)
        assert norm(wrap(y), wrap(x), wrap(weight)) is None
        assert_normed(y, x, weight)
        norm(wrap(y), weight=wrap(weight), x=wrap(x), gain=np.float32(-2), hidden=hidden)
        assert_normed(y, x, weight, gain=-2)


def test_a_kernel_describes_itself(norm, exports):
    assert repr(norm) == (
        "norm(y: output f16 (tokens, hidden), x: input f16 (tokens, hidden), weight: input f32 (hidden), *, gain=1.5)"
    )
    assert (norm.sizes, norm.architectures) == (("tokens", "hidden"), ("emu",))
    picked = norm.pick(*map(Versioned, norm_arrays(9, 256)))
    assert (picked.sizes, picked.tuned_sizes) == ({"tokens": 9, "hidden": 256}, {"tokens": 48, "hidden": 256})
    assert (picked.measured, picked.workspace_bytes) == (True, 0)
    assert pickle.loads(pickle.dumps(norm)) is norm is heddle.load(exports["norm"].bundle.read_bytes())


@pytest.mark.parametrize("wrap", [Versioned, Exchanged])
def test_types_and_keywords_choose_the_case_and_scratch_is_supplied(total, wrap):
    result = np.zeros(1, "i8")
    for x in (np.arange(-5, 72, dtype="i2"), np.arange(70000, dtype="i4").reshape(7, -1)):
        total(wrap(result), wrap(x), of="values", scale=-3)
        assert result[0] == -3 * x.sum()
        total(wrap(result), wrap(x), of="squares")
        assert result[0] == (x.astype("i8") ** 2).sum()
    assert total.pick(wrap(result), wrap(x), of="values").workspace_bytes >= 256
    for keywords, kind, message in [
        ({}, heddle.ArgumentError, "2 signatures of total fit"),
        ({"of": "cubes"}, heddle.ArgumentError, "no signature with of=cubes"),
        ({"of": "values", "scale": 0.5}, TypeError, "scale must be an integer, not 0.5"),
        ({"of": "values", "scale": 1 << 31}, heddle.ArgumentError, "scale"),
        ({"of": "values", "scale": 1 << 64}, heddle.ArgumentError, "scale must be within the range"),
    ]:
        with pytest.raises(kind, match=message):
            total(wrap(result), wrap(x), **keywords)


def test_a_call_runs_on_its_arrays_gpu_and_stream(norm, capfd):
    class Stream:
        def __cuda_stream__(self):
            return 0, 50

    for wrap, keywords, stream, told in [
        (Exchanged, {}, Exchanged.stream_of(2), []),
        (Versioned, {}, 0, [1]),
        (Versioned, {"stream": 49}, 49, [49]),
        (Exchanged, {"stream": Stream()}, 50, [50]),
    ]:
        arrays = [wrap(array, device=2) for array in norm_arrays()]
        norm(*arrays, **keywords)
        assert launches(capfd) == {(2, stream)} and [array.streams for array in arrays] == [told] * 3
    with pytest.raises(heddle.DriverError, match="INVALID_HANDLE"):
        norm(*arrays, stream=Exchanged.stream_of(1))


def test_cupy_gives_its_stream_and_other_arrays_make_it_wait(norm, capfd, monkeypatch):
    class CupyArray(Versioned):
        data = SimpleNamespace(device_id=1)

        def __dlpack__(self, stream=None, **more):
            assert stream == -1 or current == [1], "CuPy would wait for the stream of another GPU"
            return super().__dlpack__(stream, **more)

    @contextlib.contextmanager
    def on_gpu(device):
        current.append(device)
        yield
        current.pop()

    current = []
    streams = SimpleNamespace(
        get_current_stream=lambda device: SimpleNamespace(ptr=Exchanged.stream_of(device)), Device=on_gpu
    )
    monkeypatch.setitem(sys.modules, "cupy", SimpleNamespace(ndarray=CupyArray, cuda=streams))
    stream = Exchanged.stream_of(1)
    for last, told in [(CupyArray, -1), (Versioned, stream)]:
        arrays = [wrap(array, device=1) for wrap, array in zip([CupyArray, CupyArray, last], norm_arrays())]
        norm(*arrays)
        assert launches(capfd) == {(1, stream)} and [array.streams[-1] for array in arrays] == [-1, -1, told]
        assert_normed(*(array.array for array in arrays))
    norm(*arrays, stream=SimpleNamespace(native_handle=stream + 1))
    assert launches(capfd) == {(1, stream + 1)} and not current


def test_threads_call_at_once_on_several_gpus(norm):
    def work(k):
        arrays = norm_arrays(1 + k)
        norm(*(Exchanged(array, device=k % 4) for array in arrays), gain=k)
        assert_normed(*arrays, gain=k)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(16)))


@pytest.mark.parametrize("wrap", [Versioned, Exchanged])
def test_a_wrong_argument_is_named_and_nothing_runs(norm, wrap, capfd):
    class Nested(Versioned):
        def __dlpack__(self, **_):
            raise RuntimeError("it has no sizes")

    y, x, weight = norm_arrays(4, 4)
    for changes, kind, message in [
        ({"x": wrap(x.astype("f4"))}, TypeError, "x must have the type f16, not f32"),
        ({"x": wrap(x.astype("c8"))}, TypeError, "x must have the type f16"),
        ({"x": x.tolist()}, TypeError, "x must be an array that has DLPack, not list"),
        ({"x": None}, TypeError, "x must be an array that has DLPack, not NoneType"),
        ({"x": wrap(x[1:])}, ValueError, r"x has the shape \(3, 4\)"),
        ({"x": wrap(x.ravel())}, ValueError, r"x has the shape \(16\)"),
        ({"x": wrap(x.T)}, ValueError, r"x has the strides \(1, 4\)"),
        ({"x": wrap(x[::-1])}, ValueError, r"x has the strides \(-4, 1\)"),
        ({"x": wrap(y)}, ValueError, "y and x overlap"),
        ({"x": x}, ValueError, "x is on the wrong device: it is on the CPU"),
        ({"x": Nested(x)}, ValueError, "x cannot be shared through DLPack: it has no sizes"),
        ({"x": wrap(x, kind=METAL)}, ValueError, "x is on the wrong device: it is on neither"),
        ({"x": wrap(x, device=1)}, ValueError, "x is on the wrong device: it is on GPU 1, and y is on GPU 0"),
        ({"y": Versioned(np.broadcast_to(y, y.shape))}, ValueError, "y is read-only"),
        ({"tokens": 5}, ValueError, "y has the shape"),
        ({"tokens": -1}, ValueError, "tokens cannot be -1"),
        ({"gain": "big"}, TypeError, "gain must be a number, not 'big'"),
        ({"width": 4}, TypeError, "unknown keyword width; norm takes the arrays y, x, weight, and the keywords gain"),
        ({"stream": "mine"}, TypeError, "stream must be a stream or its handle"),
        ({"stream": True}, TypeError, "stream must be a stream or its handle"),
        ({"stream": np.array(99)}, TypeError, "stream must be a stream or its handle"),
        ({"stream": -1}, ValueError, "stream cannot be -1"),
        ({"stream": 1 << 64}, ValueError, "stream cannot be 1844"),
    ]:
        with pytest.raises(heddle.ArgumentError, match=f"^{message}") as raised:
            norm(**{"y": wrap(y), "x": wrap(x), "weight": wrap(weight), **changes})
        assert isinstance(raised.value, kind)
    arrays = [wrap(y), wrap(x), wrap(weight)]
    for given, keywords, message in [
        (arrays[:2], {}, "missing the array weight"),
        ([*arrays, 2.0], {}, "too many arguments"),
        (arrays, {"x": arrays[1]}, "two arrays are given for x"),
    ]:
        with pytest.raises(heddle.ArgumentTypeError, match=message):
            norm(*given, **keywords)
    with pytest.raises(heddle.MissingError, match="9"):
        norm(*(wrap(array, device=9) for array in (y, x, weight)))
    assert not launches(capfd) and np.isnan(y).all()


def test_calls_keep_no_reference(norm):
    y, x, weight = norm_arrays()
    before = sys.getrefcount(x)
    norm(Versioned(y), Unversioned(x), Versioned(weight))
    with pytest.raises(heddle.ArgumentError):
        norm(Versioned(y), Versioned(x), weight)
    assert sys.getrefcount(x) == before


def test_what_is_no_bundle_is_refused(exports, tmp_path):
    damaged = bytearray(exports["norm"].bundle.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    (tmp_path / "damaged.bundle").write_bytes(damaged)
    for given, message in [
        (tmp_path / "damaged.bundle", "damaged.bundle: .*damaged"),
        (tmp_path / "absent.bundle", "cannot read the bundle .*absent.bundle: No such file"),
        (SPECS / "norm.lua", "norm.lua: "),
        (b"", "the bytes: "),
    ]:
        with pytest.raises(heddle.BundleError, match=message):
            heddle.load(given)


def test_an_export_says_what_it_lacks(tmp_path):
    spec = SPECS / "total.lua"
    with pytest.raises(heddle.UsageError, match="holds no timed result of .*total.lua"):
        heddle.export(spec, out=tmp_path)
    written = heddle.export(
        spec, id=heddle.build(spec, arch="sm_90", out=tmp_path)[0].id, arch="sm_90", only="source", out=tmp_path
    )
    assert written.bundle is None and "sum_parts" in written.sources[0].read_text()
    with pytest.raises(heddle.BundleError, match="only source"):
        heddle.load(written)


@pytest.fixture
def described(exports, tmp_path):
    """A kernel with these signatures, each of which has a variant with no steps."""

    def make(*signatures, arch="emu", **more):
        variants = [api.variant(f"of_{k}", signature=k) for k in range(len(signatures))]
        return heddle.load(
            bytearray(api.encode(tmp_path, api.describe([], *variants, arch=arch, signatures=signatures, **more)))
        )

    return make


def signature(arrays="y", scalars=(), **choices):
    return {
        "choices": [{"name": name, "value": value} for name, value in choices.items()],
        "arrays": [api.array(name) for name in arrays.split()],
        "scalars": [{"name": name, "type": kind, "default": 0} for name, kind in dict(scalars).items()],
    }


def fresh():
    return Versioned(np.zeros(4, "i8"))


def test_a_case_takes_any_spelling_of_its_value(described):
    kernel = described(*(signature(way=value) for value in [True, False, 2.0, 1e-5, 1e20, "True", "0.33333333333333"]))
    given = ["true", np.False_, False, 2, 2.0, np.float32(2), 0.00001, 10**20, "True", 1 / 3]
    assert [kernel.pick(fresh(), way=value).id[3:] for value in given] == list("0112223456")
    with pytest.raises(heddle.ArgumentError, match="no signature with way=2.5"):
        kernel(fresh(), way=2.5)


def test_cases_with_different_arrays_take_them_by_name(described):
    kernel = described(signature("y x", bias=False), signature("y x bias", bias=True))
    assert kernel.pick(fresh(), x=fresh()).id == kernel.pick(fresh(), fresh(), bias=False).id == "of_0"
    assert (
        kernel.pick(fresh(), fresh(), bias=fresh()).id == kernel.pick(*[fresh() for _ in "123"], bias=True).id == "of_1"
    )
    swapped = described(signature("y x", way="a"), signature("x y", way="b"))
    with pytest.raises(heddle.ArgumentTypeError, match="give by position"):
        swapped(y=fresh(), x=fresh(), way="b")


def test_no_scalar_is_dropped_or_changed_in_silence(described):
    kernel = described(signature(scalars={"slope": "f16", "on": "bool"}, way="leaky"), signature(way="plain"))
    kernel(fresh(), way="leaky", slope=0.1, on=np.True_)
    for keywords, message in [
        ({"way": "plain", "slope": 0.1}, "this case has no keyword slope"),
        ({"way": "leaky", "slope": 1e5}, "slope is 100000, which does not fit in f16"),
        ({"way": "leaky", "on": 2}, "on must be True or False, not 2"),
        ({"way": "leaky", "on": "no"}, "on must be True or False, not 'no'"),
    ]:
        with pytest.raises(heddle.ArgumentError, match=message):
            kernel(fresh(), **keywords)

    class Interrupted:
        def __float__(self):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        kernel(fresh(), way="leaky", slope=Interrupted())


def test_arrays_on_the_other_vendors_gpu_are_refused(described, monkeypatch):
    monkeypatch.setenv("EMULATED_ARCH", "sm_90")
    kernel = described(signature(), arch="sm_90")
    kernel(fresh())
    with pytest.raises(heddle.MissingError, match="on a ROCm GPU, and the bundle's code for sm_90"):
        kernel(Versioned(np.zeros(4, "i8"), kind=ROCM))


@pytest.mark.parametrize("wrap", [Versioned, Exchanged])
def test_a_view_that_is_negated_lazily_is_refused(described, wrap):
    negated = type("Negated", (wrap,), {"is_neg": lambda _: True})
    with pytest.raises(heddle.ArgumentError, match="^y is a negated view"):
        described(signature())(negated(np.zeros(1, "i8")))


def test_a_tensor_with_no_memory_is_refused(described):
    torch = pytest.importorskip("torch")

    class Wrapper(torch.Tensor):
        @classmethod
        def __torch_dispatch__(cls, *_):
            raise NotImplementedError

    with torch._subclasses.FakeTensorMode():
        fake = torch.zeros(9, dtype=torch.int64)[5:]
    wrapper = torch.Tensor._make_wrapper_subclass(Wrapper, [4], [1], storage_offset=5, dtype=torch.int64)
    for tensor in (fake, wrapper):
        with pytest.raises(heddle.ArgumentTypeError, match=f"^y is a {type(tensor).__name__}, with no memory"):
            described(signature())(tensor)


def test_a_compiled_call_takes_a_direct_calls_keywords_and_runs_its_own_kernel(described):
    torch = pytest.importorskip("torch")
    cases = [signature(scalars={"lambda": kind}, whole=kind == "i32") for kind in ("f32", "i32")]
    older, newer, calls = described(*cases, about="older"), described(*cases, about="newer"), []
    for kernel in (older, newer):
        kernel._launch = torch.compiler.disable(lambda _, keywords, about=kernel.about: calls.append((about, keywords)))
        kernel.register_torch_op()

    with pytest.raises(heddle.UsageError, match="library::name"):
        older.register_torch_op("no_library")

    def step(kernel, y):
        kernel(y, whole=True, stream=None, **{"lambda": 3})
        return y + 1

    torch.compile(step, fullgraph=True, backend="aot_eager")(newer, torch.zeros(4))
    torch.compile(step, backend="aot_eager")(older, torch.zeros(4))
    assert [about for about, _ in calls] == ["newer", "older"]
    assert calls[0][1] == {"whole": "True", "lambda": 3} and type(calls[0][1]["lambda"]) is int


def test_a_real_scalar_of_a_compiled_call_may_come_from_numpy_or_a_dynamic_size(described):
    torch = pytest.importorskip("torch")
    kernel, calls = described(signature(scalars={"a": "f32", "b": "f32"})), []
    kernel._launch = lambda _, keywords: calls.append(keywords)
    kernel.register_torch_op("tests::real")

    @torch.compile(fullgraph=True, dynamic=True, backend="aot_eager")
    def step(y):
        kernel(y, a=1 / np.sqrt(64), b=1 / y.shape[0])

    for n in (2, 4, 5):
        with torch._dynamo.config.patch(error_on_recompile=n > 2):
            step(torch.zeros(n))
    assert calls == [{"a": 0.125, "b": b} for b in (0.5, 0.25, 0.2)]


@pytest.mark.parametrize("name", ["op", "mode"])
def test_a_compiled_call_takes_a_keyword_that_pytorch_has_too_and_all_of_a_u64(described, name):
    torch = pytest.importorskip("torch")
    kernel, calls = described(signature(scalars={name: "u64"})), []
    kernel._launch = lambda _, keywords: calls.append(keywords)
    operator, keywords = kernel.register_torch_op(f"tests::{name}"), {name: 2**64 - 1}
    torch.compile(lambda y: kernel(y=y, **keywords), fullgraph=True, backend="aot_eager")(torch.zeros(4))
    operator(torch.zeros(4), **keywords)
    assert calls == [keywords] * 2


def test_a_call_that_breaks_the_graph_is_an_eager_one(described):
    torch = pytest.importorskip("torch")
    kernel = described(signature(), about="no operator")
    with pytest.raises(heddle.ArgumentError, match="y is on the wrong device"):
        torch.compile(lambda y: kernel(y + 1, stream=0), backend="eager")(torch.zeros(4, dtype=torch.int64))
