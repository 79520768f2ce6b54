"""Applications in C and C++: the typed header, its example, and the installed files that they are built with."""

import os
import re
import shutil
import subprocess

import pytest

import launcher_api as api
from conftest import ROOT
from launcher_api import PLAIN, array, describe, launch, variant

STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Wcast-qual", "-Werror"]


@pytest.fixture
def run(heddle):
    def run(*command, status=0, **env):
        done = subprocess.run(
            command, cwd=heddle.folder, env=os.environ | env, capture_output=True, text=True, check=False
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


@pytest.fixture
def code(heddle, backend, request, monkeypatch):
    if backend == "emu":
        monkeypatch.setenv("HEDDLE_DRIVER", str(PLAIN / "tests/libemulated_cuda.so"))
    return api.compile_kernels(heddle, "emu" if backend == "emu" else request.getfixturevalue("gpu")["arch"])


@pytest.fixture
def prefix(tmp_path):
    """The launcher's installed files, moved."""
    moved = tmp_path / "moved prefix"
    for folder in ["include", "lib"]:
        shutil.copytree(PLAIN / folder, moved / folder, symlinks=True, ignore=shutil.ignore_patterns("python"))
    return moved


@pytest.mark.slow
def test_cmake_builds_the_example_with_either_library(heddle, run, code, prefix):
    shutil.which("cmake") or pytest.skip("no cmake")
    api.encode(heddle.folder, api.scale(**code), heddle.folder)
    with (heddle.folder / "example/CMakeLists.txt").open("a") as lists:
        lists.write("add_executable(dynamic main.c)\ntarget_include_directories(dynamic PRIVATE ..)\n")
        lists.write("find_package(heddle 0.1 REQUIRED)\ntarget_link_libraries(dynamic heddle::shared)\n")
    run("cmake", "-S", "example", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_C_FLAGS={' '.join(STRICT)}")
    run("cmake", "--build", "build")
    (heddle.folder / "scale.bundle").unlink()
    assert run("build/example") == run("build/dynamic", "4099") == "y[0] = 2\n"
    assert "y can have no shape (n) at n=0" in run("build/example", "0", status=1)
    assert "HEDDLE_DRIVER cannot be opened" in run("build/example", status=1, HEDDLE_DRIVER="./none.so")


@pytest.mark.parametrize(("wanted", "found"), [("0.0...99", True), ("0.0...0.0.1", False), ("0.0...<0.1", False)])
def test_cmake_finds_the_header_through_a_linked_lib_and_keeps_to_a_range(heddle, run, prefix, wanted, found):
    shutil.which("cmake") or pytest.skip("no cmake")
    (heddle.folder / "lib").symlink_to(prefix / "lib")
    lines = ["cmake_minimum_required(VERSION 3.19)", "project(app NONE)", f"find_package(heddle {wanted} REQUIRED)"]
    lines += ["get_target_property(folder heddle::heddle INTERFACE_INCLUDE_DIRECTORIES)", "message(${folder})"]
    heddle.write("CMakeLists.txt", "\n".join(lines))
    said = run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={heddle.folder}", status=0 if found else 1)
    assert (f"{prefix}/include" if found else "requested version range") in " ".join(said.split())


def test_of_two_vendors_the_one_that_the_program_has_loaded_serves(heddle, run):
    drivers = {"libcuda.so.1": "cuda", "libamdhip64.so.7": "hip"}
    for name, vendor in drivers.items():
        (heddle.folder / name).symlink_to(PLAIN / f"tests/libemulated_{vendor}.so")
    variants = [variant("only", launch("k")) | {"arch": arch} for arch in ["sm_90", "gfx942", "emu"]]
    api.encode(heddle.folder, describe([array("y")], *variants), heddle.folder)
    run("cc", "-I.", f"-I{PLAIN}/include", "example/main.c", PLAIN / "lib/libheddle.a", "-lm", "-ldl")
    for loaded, chosen in [
        ("", "CUDA driver"),
        ("libamdhip64.so.7", "HIP runtime"),
        (" ".join(drivers), "CUDA driver"),
    ]:
        said = run("./a.out", status=1, LD_LIBRARY_PATH=".", LD_PRELOAD=loaded, HEDDLE_DRIVER="")
        assert f"the {chosen} failed with INVALID_IMAGE" in said  # the bundle has no real code
    (heddle.folder / "libamdhip64.so.7").unlink()
    (heddle.folder / "libamdhip64.so.7").symlink_to(PLAIN / "lib/libheddle.so")  # as a runtime that finds no GPU
    said = run("./a.out", status=1, LD_LIBRARY_PATH=".", HEDDLE_DRIVER="", EMULATED_ARCH="sm_100")
    assert "export it again with --arch sm_100" in said


def test_pkg_config_builds_the_example(heddle, run, code, prefix):
    shutil.which("pkg-config") or pytest.skip("no pkg-config")
    api.encode(heddle.folder, api.scale(**code), heddle.folder)
    prefix = prefix.rename(prefix.with_name("prefix"))
    flags = run("pkg-config", "--cflags", "--libs", "heddle", PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig").split()
    run("cc", "-I.", "example/main.c", *flags)
    assert run("./a.out", "77", LD_LIBRARY_PATH=f"{prefix}/lib:{os.environ.get('LD_LIBRARY_PATH', '')}") == "y[0] = 2\n"


def test_threads_launch_at_once_and_allocate_nothing(heddle, run, code, backend):
    api.encode(heddle.folder, api.total(**code), heddle.folder)
    libraries = [PLAIN / "lib/libheddle.a", "-lm", "-ldl", "-pthread", "-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc"]
    run("cc", "-I.", f"-I{PLAIN}/include", "-xc", ROOT / "tests/launcher/threads.c.in", "-xnone", *libraries)
    assert run("./a.out", "4" if backend == "emu" else "1") == "320 launches\n"
    if backend == "emu":
        assert run("./a.out", "3", HEDDLE_DRIVER=str(PLAIN / "tests/libemulated_hip.so")) == "320 launches\n"


def test_the_libraries_need_only_libc_and_keep_to_their_names(run):
    needed = re.findall(r"NEEDED +lib(\w+)", run("objdump", "-p", PLAIN / "lib/libheddle.so"))
    assert "c" in needed and set(needed) <= {"c", "m", "dl"}
    declared = set(re.findall(r"\b(heddle_\w+)\(", (PLAIN / "include/heddle.h").read_text()))
    assert set(run("nm", "-Dj", "--defined-only", PLAIN / "lib/libheddle.so").split()) == declared
    inner = set(re.findall(r" [A-Z] (\w+)", run("nm", "--defined-only", PLAIN / "lib/libheddle.a"))) - declared
    assert inner and all(name.startswith("hd_") for name in inner)


def test_a_shared_library_keeps_its_copy_of_the_launcher_to_itself(heddle, run):
    api.encode(heddle.folder, api.scale(), heddle.folder)
    run("cc", "-shared", "-fPIC", "-I.", f"-I{PLAIN}/include", "example/main.c", PLAIN / "lib/libheddle.a", "-lm")
    exported = run("nm", "-Dj", "a.out").split()
    assert "main" in exported and not [name for name in exported if name.startswith(("heddle_", "hd_"))]


def test_the_header_says_how_each_array_lies(heddle):
    arrays = [
        array("plain", shape=["m", "n", 1], strides=[["*", "n", 1], 1, 7]),
        array("turned", shape=["m", "n"], strides=[1, "m"]),
        array("padded", shape=["m", "n"], strides=[["max", "n", 64], 1]),
        array("sparse", length="n", strides=[2]) | {"memory": "pinned"},
    ]
    api.encode(heddle.folder, describe(arrays, variant("only"), sizes=["m", "n"]), heddle.folder)
    assert re.findall(r"output, i64, (.*)", (heddle.folder / "trial_bundle.h").read_text()) == [
        "(m, n, 1)",
        "(m, n) with strides (1, m)",
        "(m, n) with strides (max(n, 64), 1)",
        "(n) with strides (2), in the host's pinned memory",
    ]


def awkward():
    names = [
        "int",
        "restrict",
        "new",
        "stream",
        "error",
        "kernels",
        "n",
        "heddle_call",
        "int64_t",
        "I",
        "linux",
        "new_",
    ]
    kinds = ["f16", "bf16", "f8e4m3", "f8e5m2", "f64", "bool", "u8", "i16", "u32", "u64", "i64", "f32"]
    arrays = [array(name, kind, ["input", "output"][k % 2]) for k, (name, kind) in enumerate(zip(names, kinds))]
    arrays += [array(name) for name in ["N", "SIZE_MAX", "uintptr_t", "_Bool", "__LINE__", "complex"]]
    defaults = {"f16": 0.5, "f32": "-inf", "f64": 1e300, "bool": True, "u64": -1, "i64": -(2**63), "i8": -3}
    scalars = [{"name": f"a_{kind}", "type": kind, "default": value} for kind, value in defaults.items()]
    signatures = [
        {"choices": [{"name": "op", "value": value}], "arrays": arrays, "scalars": scalars}
        for value in ["a+b", "a*b", -1.5, "??/"]
    ]
    about = "two\nlines, \x01 */ and a backslash \\"
    return describe([], variant("only", launch("kernel")), name="3d blur-é", about=about, signatures=signatures)


CALLER = """#define HEDDLE_BF16 struct Brain
#define N 1024
struct Brain;
#include "spec_3d_blur__bundle.h"
#include "spec_3d_blur__bundle.h"
#include "union_bundle.h"
#include "scale_bundle.h"
HeddleStatus call(const scale_kernels *kernels, ELEMENT *y, const float *x);
HeddleStatus call(const scale_kernels *kernels, ELEMENT *y, const float *x)
{
    (void)&spec_3d_blur__launch_a_b, (void)&spec_3d_blur__launch_a_b_, (void)&spec_3d_blur__launch_minus_1_5;
    (void)&union_launch;
    return scale_launch(kernels, 100, y, x, 2.0f, NULL, 0, NULL, NULL);
}
"""


@pytest.mark.parametrize("compiler", ["cc -xc -std=c99", "c++ -xc++ -std=c++11", "clang -xc++ -std=gnu++20"])
def test_any_names_give_a_header_that_compiles_and_checks_types(heddle, run, compiler):
    shutil.which(compiler.split()[0]) or pytest.skip(f"no {compiler}")
    for description in [describe([], variant("only"), name="union", sizes=[]), api.scale(), awkward()]:
        api.encode(heddle.folder, description, heddle.folder)
    command = [*compiler.split(), *STRICT, "-fsyntax-only", "-I.", f"-I{PLAIN}/include"]
    run(*command, "-DELEMENT=float", heddle.write("caller.c", CALLER))
    assert "double" in run(*command, "-DELEMENT=double", "caller.c", status=1)
    if "c99" in compiler:
        run(*command, "example/main.c")


@pytest.mark.slow
def test_the_tutorial_calls_its_spec_from_c(heddle, run, backend, monkeypatch):
    shutil.which("cmake") or pytest.skip("no cmake")
    tutorial = (ROOT / "docs/tutorial.md").read_text()
    for name, text in re.findall(r"as `(saxpy.lua|app.c|CMakeLists.txt)`:\n\n```\w+\n(.*?)```", tutorial, re.DOTALL):
        heddle.write(name, text)
    if backend == "emu":
        monkeypatch.setenv("HEDDLE_DRIVER", str(PLAIN / "tests/libemulated_cuda.so"))
        last = heddle.variants("gen", "saxpy.lua", "--arch", "emu")[-1]
        heddle("export", "saxpy.lua", "--arch", "emu", "--id", last["id"])
    else:
        heddle("run", "saxpy.lua")
        heddle("export", "saxpy.lua")
    command, printed = re.search(r"```console\n\$ (cmake .*)\n(.*\n)```", tutorial).groups()
    path = f"{PLAIN}/bin:{os.environ['PATH']}"
    assert run("sh", "-c", command, PATH=path).endswith(printed)
    example = "cd out/export/saxpy/example && cmake -S . -B build && cmake --build build && build/example 5"
    assert run("sh", "-c", example, PATH=path).endswith("y[0] = 3\n")
