"""A short, seeded run of each libFuzzer target, from valid inputs. HEDDLE_FUZZ_S makes each run for that long."""

import gzip
import io
import json
import os
import subprocess

import pytest

import launcher_api as api
from conftest import ROOT

KERNEL = """__constant__ float scale[2];
extern "C" __global__ void kernel(float4 *to, const float4 *from, unsigned n)
{
    __shared__ float4 held[32];
    held[threadIdx.x] = from[threadIdx.x % n];
    __syncthreads();
    to[threadIdx.x] = held[31 - threadIdx.x];
    to[0].x *= scale[1];
}
"""
SPEC = """return {
  source = "kernel.cu", entry = "kernel", launch = { grid = 1, block = 32 }, cases = { axis("n", { 128 }) },
  args = { output("to", "f32"), input("from", "f32"), scalar("n", "u32", 32) },
}"""
SOURCE_WITH_HEADERS = """#define WIDE (B > 2) /* so */
#if WIDE
#include <vector> // a
#elif defined(_X) \\
  && 1'0
#undef NDEBUG
#endif
namespace a { auto text = R"x(#if)x"; char c = '"'; }
#include <map>
"""
LOG = """kernel.cu(3): error: identifier "x" is undefined
ptxas info    : Compiling entry function 'kernel' for 'sm_90'
ptxas info    : Function properties for kernel
ptxas         .     8 bytes stack frame, 4 bytes spill stores, 4 bytes spill loads
ptxas info    : Used 12 registers, used 1 barriers, 512 bytes smem
"""
TIMED = {"status": "ok", "time_us": 7.5, "interval_us": [7.4, 7.6], "bytes": 4096, "flags": ["noisy"], "registers": 8}
VARIANTS = [
    {"id": "0123456789abcdef", "case": {"n": 512}, "axes": {"width": 4}, "metrics": {"count": [1, 2]}, **TIMED},
    {"id": "0011223344556677", "case": {"n": 512}, "axes": {"width": 2}, **TIMED, "time_us": 9, "interval_us": [8, 9]},
    {"id": "8899aabbccddeeff", "case": {"n": 64}, "axes": {"width": 2}, **TIMED},
    {"id": "fedcba9876543210", "case": {"n": 512}, "axes": {"width": 1}, "status": "crashed", "cause": "fault"},
]
RUN = {
    "spec": "a",
    "arch": "sm_90",
    "device": {"name": "b"},
    "total": 2,
    "summary": {"wall_s": 1},
    "variants": VARIANTS,
}
DOCUMENT = json.dumps({"format": 1, "runs": [RUN]})


def npy_seeds(heddle):
    numpy = pytest.importorskip("numpy")
    for dtype, shape, version in [("<f4", (3,), (1, 0)), (">i8", (2, 2), (2, 0)), ("u1", (), (3, 0))]:
        file = io.BytesIO()
        numpy.lib.format.write_array(file, numpy.ones(shape, dtype), version)
        yield file.getvalue()


def recording_seeds(heddle):
    records = {"32,a": {"x": 32, "y": "a", "time": 1.5, "times": [1, 2]}, "64,a": {"x": 64, "y": "a", "time": "Failed"}}
    head = {"kernel_name": "k", "tune_params_keys": ["x", "y"], "tune_params": {"x": [32, 64], "y": ["a"]}}
    cache = json.dumps({**head, "objective": "time", "cache": records})
    result = {"configuration": {"x": 1}, "invalidity": "correct", "correctness": 1, "times": {"runtimes": [2]}}
    result["measurements"] = [{"name": "time", "value": 2.0, "unit": "ms"}]
    t4 = json.dumps({"metadata": {"timeunit": "seconds"}, "schema_version": "1.0.0", "results": [result]})
    return [cache, cache[:-9], t4, DOCUMENT, gzip.compress(t4.encode(), mtime=0)]


def own_kernel(heddle):
    heddle.write("kernel.cu", KERNEL)
    return heddle.write("seed.lua", SPEC)


def elf_seeds(heddle):
    variants = heddle.variants("build", own_kernel(heddle), "--arch", "sm_90")
    if heddle("build", "seed.lua", "--arch", "gfx90a", status=None).returncode != 3:
        variants += heddle.variants("build", "seed.lua", "--arch", "gfx90a")
    return [(heddle.folder / "out" / variant["binary"]).read_bytes() for variant in variants]


def ptx_seeds(heddle):
    [variant] = heddle.variants("gen", own_kernel(heddle), "--arch", "sm_90")
    whole = heddle("gen", "seed.lua", "--arch", "sm_90", "--id", variant["id"], "--emit", "ptx").stdout
    return [LOG, whole, ".func (.param .b32 cut_short"]


def bundle_seeds(heddle):
    return [api.encode(heddle.folder, description)[24:] for description in [api.scale(), api.total(), api.every_step()]]


# For each target: its runs, and its seeds.
TARGETS = {
    "template": (30000, lambda _: ['$ for k = 1, 2 do\n\tx[${k}] = "${t({ "}" })}"; $${a}\\\n$ end\n']),
    "set": (2000, lambda _: ["a=1,2,4", "n=64Mi,2^20+5,0.5,-1e3", "b=64..1024:64,1..8", "layout=linear,true"]),
    "expression": (30000, lambda _: ["item * BLOCK + thread", "thread < WARP ? ~(item << 0x2) % 3 : -thread ^ ITEMS"]),
    "npy": (50000, npy_seeds),
    "recording": (10000, recording_seeds),
    "document": (10000, lambda _: [DOCUMENT]),
    "bundle": (15000, bundle_seeds),
    "elf": (3000, elf_seeds),
    "ptx": (10000, ptx_seeds),
    "head": (20000, lambda _: [SOURCE_WITH_HEADERS]),
    "cache": (1500, lambda _: ['{"binary":"a.cubin","kernels":[{"parameters":[[8,3,2,4]]}]}', '{"cause":"x"}']),
}


def test_every_target_is_run():
    assert {path.stem.removeprefix("fuzz_") for path in ROOT.glob("tests/fuzz/fuzz_*.c")} == set(TARGETS)


@pytest.mark.slow
@pytest.mark.parametrize("name", TARGETS)
def test_reader_survives(name, heddle):
    program = ROOT / f"out/fuzz/fuzz_{name}"
    if not program.exists():
        pytest.skip("`scons fuzzers` has not been run")
    runs, seeds = TARGETS[name]
    for number, seed in enumerate(seeds(heddle)):
        heddle.write(f"corpus/{number}", seed)
    seconds = os.environ.get("HEDDLE_FUZZ_S")
    length = [f"-max_total_time={seconds}"] if seconds else [f"-runs={runs}", "-seed=1"]
    command = [program, *length, "-timeout=60", f"-artifact_prefix={program}-", "corpus"]
    done = subprocess.run(command, cwd=heddle.folder, capture_output=True, errors="replace", check=False)
    assert done.returncode == 0, done.stderr[-4000:]
    assert "DONE" in done.stderr
