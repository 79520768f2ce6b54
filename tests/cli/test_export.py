"""`heddle export`. Exports are built with nvcc, and run on the GPU or against a stand-in runtime on the host."""

import contextlib
import ctypes
import json
import re
import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

INPUTS = Path(__file__).with_name("export")
HOST_COMPILER = ["g++", "-std=c++17", "-Wall", "-Werror", "-Wno-unknown-pragmas", f"-I{INPUTS / 'host'}", "-x", "c++"]


def call(*command, cwd=None, status=0):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == status, f"{done.stdout}\n{done.stderr}"
    return done.stdout


def need(program):
    if not shutil.which(program):
        pytest.skip(f"no {program}")


@pytest.fixture
def inputs(heddle):
    numpy = pytest.importorskip("numpy")
    shutil.copytree(INPUTS, heddle.folder, dirs_exist_ok=True)
    numpy.save(heddle.folder / "values.npy", (numpy.arange(101) * 37 % 11 - 5).astype(">i2"))


class Machine:
    """Where an export is built and run."""

    def __init__(self, arch, compiler):
        self.arch, self.compiler = arch, compiler

    def build(self, *sources, options=()):
        program = sources[0].with_suffix("")
        call(*self.compiler, *options, *sources, "-o", program)
        return program


@pytest.fixture(params=["host", pytest.param("gpu", marks=pytest.mark.gpu)])
def machine(request):
    if request.param == "host":
        return Machine("sm_90", HOST_COMPILER)
    gpu = request.getfixturevalue("gpu")
    if gpu["backend"] != "cuda":
        pytest.skip("these sources are CUDA")
    need("nvcc")
    return Machine(gpu["arch"], ["nvcc", "-std=c++17", f"-arch={gpu['arch']}"])


def exported(heddle, *arguments):
    return [
        heddle.folder / line
        for line in heddle("export", *arguments).stdout.splitlines()
        if line.endswith((".cu", ".hip"))
    ]


def export_one(heddle, spec, arch, *sets, to="export"):
    """The first variant of the space, by its id."""
    sets = [f"--set={values}" for values in sets]
    variant = heddle.variants("gen", spec, "--arch", arch, *sets)[0]
    [source] = exported(heddle, spec, "--arch", arch, "--id", variant["id"], *sets, "--to", to, "--only=source")
    return source


def assert_sabotage_shows(machine, source, after, faults):
    """Plants each fault behind the text `after`, to be switched on by main's argument, so that one build serves."""
    text = source.read_text()
    planted = "".join(f" if (sabotage == {k}) {{ {code}; }}" for k, code in enumerate(faults.values(), 1))
    switch = "int chosen = atoi(argv[1]); cudaMemcpyToSymbolAsync(sabotage, &chosen, 4, 0, cudaMemcpyDefault, 0);"
    assert after in text
    text = text.replace(after, after + planted, 1).replace("\n// Queues", "\n__constant__ int sabotage;\n// Queues", 1)
    source.write_text(text.replace("return heddle::check::", f"{switch} return heddle::check::"))
    program = machine.build(source)
    assert re.match(r"ok: [\d.]+ us, [\d.]+ GB/s", call(program, "0"))
    for k, said in enumerate(faults, 1):
        assert re.match(said, call(program, str(k), status=1))


@pytest.mark.slow
def test_every_kind_of_step_runs_against_its_reference(heddle, inputs, machine):
    faults = {r"wrong: y\[5002\]: got \d+.*expected": "n--", r"wrong: counted\[0\]: got 0, expected 1": "blocks++"}
    assert_sabotage_shows(machine, export_one(heddle, "steps.lua", machine.arch), "unsigned *blocks)\n{", faults)


@pytest.mark.slow
def test_plain_source_stands_alone_and_is_held_to_its_expect(heddle, inputs, machine, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("expört") / "a b"
    source = export_one(heddle, "own.lua", machine.arch, to=elsewhere)
    (heddle.folder / "values.npy").unlink()
    faults = {
        r"wrong: y\[7\]: got ": "if (i == 7) y[at] += 0.001f",
        r"wrong: y\[9\]: got nan": "if (i == 9) y[at] = NAN",
        "wrong: y was written between its strided elements": "y[1] = 0",
        "wrong: y was written past its end": "y[2 * n - 1] = 0",
        "wrong: an input was changed: x": "((T *)x)[1] = 0",
        "wrong: kept.* once both are sorted": "if (file[i] > 0) return void(kept[atomicAdd(count, 1u)] = i | 1)",
    }
    assert_sabotage_shows(machine, source, "* factor + shift;", faults)


@pytest.mark.slow
def test_with_nothing_to_check_against_main_says_so(heddle, inputs):
    spec = heddle.folder / "own.lua"
    spec.write_text(re.sub(r"\n    y = function.*", "", spec.read_text()))
    assert call(Machine("sm_90", HOST_COMPILER).build(export_one(heddle, spec, "sm_90"))).startswith("unchecked: ")


@pytest.mark.slow
def test_narrow_types_and_strided_shapes_are_checked(heddle, inputs, machine):
    faults = {
        r"wrong: y\[12\]: got .* \(never written\)": "if (i == 12) return",
        "wrong: y was written between its strided elements": "y[7] = 0",
    }
    assert_sabotage_shows(machine, export_one(heddle, "shaped.lua", machine.arch), "+ threadIdx.x;", faults)


@pytest.mark.slow
def test_awkward_source_keeps_its_meaning_and_two_of_its_variants_link(heddle, inputs, machine):
    first, second = (export_one(heddle, "awkward.lua", machine.arch, f"STEPS={steps}") for steps in (2, 4))
    other = machine.build(second, options=["-DHEDDLE_NO_MAIN", "-c"]).rename(heddle.folder / "other.o")
    call(*machine.compiler, first, "-c", "-o", heddle.folder / "first.o")
    call(machine.compiler[0], "first.o", other, "-o", "program", cwd=heddle.folder)
    assert call(heddle.folder / "program").startswith("ok: ")


def instructions(ptx, kernel):
    body = ptx[re.search(rf"\.entry \w*{kernel}", ptx).start() :].split("\n}")[0]
    return re.findall(r"^\s+(?:@\S+ )?([a-z][\w.]*)\s", body, re.MULTILINE)


@pytest.mark.slow
def test_a_source_stands_unchanged_and_nvcc_makes_the_instructions_that_were_checked(heddle, inputs):
    need("nvcc")
    source = export_one(heddle, "capped.lua", "sm_90")
    assert (INPUTS / "capped.cu").read_text() in source.read_text()
    checked = heddle("gen", "capped.lua", "--arch", "sm_90", "--emit", "ptx").stdout
    exported_ptx = call("nvcc", "-std=c++17", "-arch=sm_90", "-DHEDDLE_NO_MAIN", "-ptx", source, "-o", "-")
    assert instructions(checked, "cap").count("min.f32") > 3
    assert instructions(exported_ptx, "cap") == instructions(checked, "cap")


@pytest.mark.slow
def test_make_takes_the_checked_machine_code_until_the_source_is_edited(heddle, inputs):
    need("nvcc")
    need("make")
    spec = heddle.folder / "capped.lua"
    spec.write_text(
        spec.read_text().replace("source =", 'options = "--device-int128 -modify-stack-limit=true", source =')
    )
    source = export_one(heddle, spec, "sm_90")
    target = source.with_suffix(".o")
    call("make", target.name, cwd=source.parent)
    programs = [path.read_bytes() for path in Path(heddle.env["HEDDLE_CACHE"]).rglob("*.cubin")]
    assert any(program in target.read_bytes() for program in programs)
    assert "up to date" in call("make", target.name, cwd=source.parent)
    again = call("make", "-n", "CHECKED=0", target.name, cwd=source.parent)
    assert f"-c {source.name}" in again and "HEDDLE_CHECKED_CODE" not in again
    source.write_text(source.read_text().replace("0.5f", "0.6f"))
    assert "HEDDLE_CHECKED_CODE" not in call("make", "-Bn", "CHECKED=1", cwd=source.parent)


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("spec", "sets"),
    [
        ("steps.lua", []),
        ("awkward.lua", []),
        ("capped.lua", []),
        ("rmsnorm", ["n=1Mi", "length=4096", "cluster=2", "staging=local", "items=4", "threads=128", "block=128"]),
    ],
)
def test_the_checked_machine_code_passes_make_check(heddle, inputs, gpu, spec, sets):
    need("make")
    need({"cuda": "nvcc", "hip": "hipcc"}[gpu["backend"]])
    if sets and not gpu["arch"].startswith("sm_9"):
        pytest.skip("needs clusters")
    said = call("make", "-j2", "check", cwd=export_one(heddle, spec, gpu["arch"], *sets).parent)
    assert "HEDDLE_CHECKED_CODE" in said and ": ok: " in said


def test_an_argument_may_be_named_like_a_keyword_or_a_macro(heddle):
    names = ["errno", "noexcept", "requires", "NULL", "linux", "cudaSuccess"]
    heddle.write("named.cu", f"__global__ void named(int *y{', int' * len(names)}) {{ *y = 1; }}")
    scalars = "".join(f', scalar("{name}", "i32", 1)' for name in names)
    spec = heddle.write(
        "named.lua",
        f"""return {{ source = "named.cu", entry = "named", launch = {{ grid = 1, block = 1 }},
          args = {{ output("y", "i32", {{ length = 1 }}){scalars} }} }}""",
    )
    text = export_one(heddle, spec, "sm_90").read_text()
    assert all(f"std::int32_t {name}_," in text for name in names)


@pytest.mark.slow
def test_a_source_that_is_not_utf8_under_an_awkward_name_gives_both_forms(heddle):
    heddle.write("one.cu", b"#pragma once // caf\xe9\n__global__ void one(int *y) { *y = 1; } // \\")
    spec = heddle.write(
        "heddle_launch.lua",
        """return { source = "one.cu", entry = "one", launch = { grid = 1, block = 1 },
          args = { output("y", "i32", { length = 1 }) } }""",
    )
    [source] = exported(heddle, spec, "--id", heddle.variants("gen", spec)[0]["id"])
    assert source.with_name("heddle_launch.bundle").exists()
    call(*HOST_COMPILER, "-Wno-comment", "-DHEDDLE_NO_MAIN", "-fsyntax-only", source)


def test_the_comment_says_what_the_caller_must_fill(heddle):
    heddle.write("count.cu", "__global__ void count(int *y, float *top, int *z) { *z = ++*y + *top; }")
    spec = heddle.write(
        "count.lua",
        """return { source = "count.cu", entry = "count", launch = { grid = 1, block = 1 },
          cases = { axis("n", { 1 }) },
          args = { output("y", "i32", { init = 5 }), scratch("top", "f32", { init = iota() }),
            output("z", "i32") } }""",
    )
    said = re.findall(r"^//   (\w+) .* memory(.*)", export_one(heddle, spec, "sm_90").read_text(), re.MULTILINE)
    fills = {"y": "; fill it with 5 before each call", "top": "; fill it with its `init` before each call", "z": ""}
    assert dict(said) == fills


def test_a_templates_own_scalars_are_no_parameters(heddle):
    heddle.write("raise.cu", 'extern "C" __global__ void raise(int *y, int by, int more) { *y += by + more; }\n')
    heddle.write(
        "raising.lua",
        """return { parameters = { parameter("n", nil, { case = true }), parameter("step", 1) }, plan = function(v, job)
          local args = { job.named.y, job.named.by, scalar("more", "i32", v.step) }
          return { steps = { launch(render("raise.cu", {}), "raise", { grid = 1, block = 1, args = args }) } }
        end }""",
    )
    fields = 'cases = { axis("n", { 1 }) }, args = { inout("y", "i32"), scalar("by", "i32", 3) }'
    spec = heddle.write("raised.lua", f'return {{ template = "raising", {fields} }}')
    assert "(std::int32_t *y, std::int32_t by, cudaStream_t stream)" in export_one(heddle, spec, "sm_90").read_text()


def test_heddle_itself_compiles_what_these_tests_export(heddle, inputs):
    variants = heddle.variants("build", "own.lua", "steps.lua", "shaped.lua", "awkward.lua", "--arch", "sm_90")
    assert {variant["status"] for variant in variants} == {"built"}


def source_hash(text):
    class Halves(ctypes.Structure):
        _fields_ = [("low", ctypes.c_uint64), ("high", ctypes.c_uint64)]

    xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_128bits
    xxh3.restype = Halves
    halves = xxh3(text.encode(), ctypes.c_size_t(len(text.encode())))
    return f"{halves.high:016x}{halves.low:016x}"


def store(heddle, *archs):
    """Stores made-up times for own.lua. f32 is won by BLOCK=96, which only --set adds, and f64 by BLOCK=32."""
    times_us = {("f32", 32): 9.0, ("f32", 96): 5.0, ("f64", 32): 7.0, ("f64", 96): 8.0}
    runs = []
    for arch in archs:
        space = ["own.lua", "--arch", arch, "--set", "BLOCK=32,64,96"]
        [run] = heddle.json("gen", *space)["runs"]
        for variant in run["variants"]:
            time_us = times_us.get((variant["case"]["type"], variant["axes"]["BLOCK"]), 1.0)
            variant |= {"status": "wrong" if time_us == 1 else "ok", "time_us": time_us, "interval_us": [time_us] * 2}
            variant["source_hash"] = source_hash((heddle.folder / "out" / variant["source"]).read_text())
        runs.append({**run, "device": {"name": "A card", "backend": "cuda" if "sm" in arch else "hip"}})
    heddle("run", "own.lua", "--backend", "emu", "--budget", "1", status=None)  # makes the store
    with contextlib.closing(sqlite3.connect(heddle.folder / "out/results.db")) as database, database:
        for number, run in enumerate(runs, 100):
            head = json.dumps({**run, "variants": []})
            database.execute("INSERT INTO runs VALUES (?, ?, 'own', 1, 1, ?)", (number, str(number), head))
            database.executemany(
                "INSERT INTO results VALUES (?, ?, ?, '', 1, ?, ?, 1, NULL, ?)",
                [
                    (number << 32 | k, number, v["id"], v["status"], v["time_us"], json.dumps(v))
                    for k, v in enumerate(run["variants"])
                ],
            )
    return {(v["case"]["type"], v["axes"]["BLOCK"]): v["id"] for v in runs[0]["variants"]}


@pytest.mark.slow
def test_the_header_picks_each_cases_winner(heddle, inputs, machine):
    if machine.compiler is HOST_COMPILER:
        ids = store(heddle, "sm_90")
        winners = [ids["f32", 96], ids["f64", 32]]
    else:
        variants = heddle.variants("run", "own.lua", "--set", "BLOCK=96,160")
        # They come ranked, and kernels this short are not ranked by `time_us`.
        winners = [next(v["id"] for v in variants if v["case"]["type"] == t) for t in ("f32", "f64")]
    sources = exported(heddle, "own.lua")
    assert [source.parent for source in sources] == [heddle.folder / "out/export/own"] * 2
    program = machine.build(
        heddle.folder / "caller.cu", *sources, options=["-DHEDDLE_NO_MAIN", f"-I{sources[0].parent}"]
    )
    assert call(program).split() == [*winners, "79"]


def test_winners_are_narrowed_by_set_and_arch_and_kept_apart_by_vendor(heddle, inputs):
    ids = store(heddle, "sm_90", "sm_80", "gfx90a")
    [source] = exported(heddle, "own.lua", "--arch", "sm_80", "--set", "type=f32", "--set", "BLOCK=32,64")
    assert source.name == f"own_sm_80_{ids['f32', 32][:8]}.cu" and "9.00 us on A card" in source.read_text()
    everything = exported(heddle, "own.lua", "--to", "all")
    assert [source.parent.name for source in everything] == ["cuda"] * 4 + ["hip"] * 2
    assert (heddle.folder / "all/cuda/own.h").read_text().count('if (arch == "sm_') == 4
    assert "nothing was measured on sm_75" in heddle("export", "own.lua", "--arch", "sm_75").stdout
    assert (
        "no timed result of own.lua on sm_75 with"
        in heddle("export", "own.lua", "--arch", "sm_75", "--set", "BLOCK=128", status=2).stderr
    )


def test_a_target_that_no_compiler_knows_gets_a_bundle_only_if_such_a_gpu_ran_it(heddle, inputs):
    store(heddle, "sm_998")
    options = ["own.lua", "--set=type=f32", "--set=BLOCK=32"]
    assert "sm_999" in heddle("export", *options, "--arch=sm_999", "--only=bundle", status=2).stderr
    done = heddle("export", *options, "--arch=sm_999")
    assert "no bundle was written" in done.stderr and "no machine code of it" in done.stdout
    assert not list(heddle.folder.rglob("*.bundle"))
    assert "no machine code of it" not in heddle("export", *options, "--arch=sm_998", "--only=source").stdout


def test_a_winner_whose_source_changed_is_refused_but_can_be_had_by_id(heddle, inputs):
    ids = store(heddle, "sm_90")
    source = heddle.folder / "own.cu"
    source.write_text(source.read_text() + "// edited\n")
    assert "source of own.lua has changed" in heddle("export", "own.lua", status=2).stderr
    assert not (heddle.folder / "out/export").exists()
    [by_id] = exported(heddle, "own.lua", "--id", ids["f32", 96][:6])
    assert "// edited" in by_id.read_text() and "A card" not in by_id.read_text()


def test_it_replaces_its_own_files_and_no_others(heddle, inputs):
    source = export_one(heddle, "own.lua", "sm_90")
    assert export_one(heddle, "own.lua", "sm_90") == source
    source.unlink()
    mine = heddle.write("export/Makefile", "all:\n")
    identifier = source.stem.split("_")[-1]
    assert "Makefile was not made by" in heddle("export", "own.lua", "--id", identifier, "--to=export", status=2).stderr
    assert mine.read_text() == "all:\n" and not source.exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["copy"], "no timed result of copy"),
        (["copy", "--id", "zzzz"], "zzzz"),
        (["copy", "--id", "0", "--arch", "pentium"], "pentium"),
        (["copy", "--id", "0", "--backend", "emu"], "for a GPU"),
    ],
)
def test_refusals(heddle, arguments, message):
    assert message in heddle("export", *arguments, status=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize(("compiler", "arch"), [("nvcc", "sm_90"), ("hipcc", "gfx90a")])
@pytest.mark.parametrize(
    ("spec", "target"), [("scan", "libscan.a"), ("steps.lua", "libsteps.a"), ("awkward.lua", None)]
)
def test_the_vendors_compiler_builds_it(heddle, inputs, compiler, arch, spec, target):
    need(compiler)
    need("make")
    source = export_one(heddle, spec, arch)
    call("make", target or source.stem, cwd=source.parent)
    assert source.stem in call("nm", source.with_name(target or source.stem))


@pytest.mark.gpu
def test_shipped_winners_run_on_the_gpu(heddle, gpu):
    need("make")
    need({"cuda": "nvcc", "hip": "hipcc"}[gpu["backend"]])
    specs = ["scan", "triad", "sum", "select"]
    for spec in specs:
        heddle("run", spec, "--set", "n=1000003", "--budget", "2")

    def check(spec):
        source = exported(heddle, spec)[0]
        call("make", source.stem, cwd=source.parent)
        return call(source.with_suffix(""))

    with ThreadPoolExecutor() as pool:
        assert [said[:3] for said in pool.map(check, specs)] == ["ok:"] * len(specs)
