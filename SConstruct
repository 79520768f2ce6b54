"""Heddle's build. `scons` builds out/bin/heddle; `scons -h` lists the other targets."""

import os
import subprocess

import generated
import tasks

variables = Variables(args=ARGUMENTS)
variables.Add("CC", "The C compiler", os.environ.get("CC", "cc"))
variables.Add("EXTRA_CFLAGS", "Compiler flags that follow Heddle's own", os.environ.get("CFLAGS", ""))
variables.Add("EXTRA_LDFLAGS", "Linker flags that follow Heddle's own", os.environ.get("LDFLAGS", ""))
variables.Add(BoolVariable("SANITIZE", "Build under ASan and UBSan, into out/sanitize", False))
variables.Add("PREFIX", "Where `install` puts Heddle", "/usr/local")
variables.Add("DESTDIR", "A staging folder that `install` puts before PREFIX", os.environ.get("DESTDIR", ""))
variables.Add("BENCH", "The benchmarks that `bench` runs, by name; by default all", "")

env = Environment(variables=variables, ENV=os.environ, tools=["cc", "link", "ar", "compilation_db"])
env["TOP"] = "#out/sanitize" if env["SANITIZE"] else "#out"
env.SConsignFile(env.File("$TOP/build/signatures").abspath)
SetOption("num_jobs", len(os.sched_getaffinity(0)))

env.Append(
    CPPPATH=["#"],
    CPPDEFINES=["_GNU_SOURCE"],
    CFLAGS=["-std=c11", "-O2", "-g", "-Wall", "-Wextra", "-Werror", "-Wshadow", "-Wstrict-prototypes"],
    BUILDERS={
        "Embed": Builder(action=Action(generated.embed, "embed $TARGET", varlist=["TABLE"])),
        "Join": Builder(action=Action(generated.join_sources, "write $TARGET"), source_scanner=CScanner),
        "ListCommands": Builder(action=Action(generated.list_commands, "list $TARGET")),
    },
    CCCOMSTR="cc $SOURCE",
    ARCOMSTR="ar $TARGET",
    RANLIBCOMSTR="ranlib $TARGET",
    LINKCOMSTR="link $TARGET",
)
if env["SANITIZE"]:
    flags = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    # A report needs only line tables. At a fixed address, the checks' many records need no relocation at each start.
    env.Append(CFLAGS=[*flags, "-O1", "-g1"], LINKFLAGS=[*flags, "-no-pie"])
env.Append(CFLAGS=Split(env["EXTRA_CFLAGS"]), LINKFLAGS=Split(env["EXTRA_LDFLAGS"]))
env.ParseConfig("pkg-config --cflags lua5.4")


def library(name):
    """The static archive where there is one, so that the executable can be copied to another machine."""
    path = subprocess.check_output([*env["CC"].split(), f"-print-file-name=lib{name}.a"], text=True).strip()
    return File(path) if os.path.isabs(path) else name


env.Append(LIBS=[*map(library, ["lua5.4", "sqlite3", "jansson", "xxhash", "z"]), "m", "dl", "pthread"])

Export("env")
objects = {}
for folder in ["gen", "runtime", "cli", "packaging", "python", "tests"]:
    objects[folder] = SConscript(
        f"{folder}/SConscript", variant_dir=env.subst(f"$TOP/build/{folder}"), duplicate=False, exports="objects"
    )
heddle = env.File("$TOP/bin/heddle")
Default(heddle)
tasks.add_targets(env, heddle)
if os.path.exists("site_scons/kernels.py"):
    __import__("kernels").add_targets(env, heddle)
env.Alias("compile_commands", env.CompilationDatabase("out/compile_commands.json"))

Help(f"""Targets:
  (none)            out/bin/heddle
  demo              The main job, on the GPU or else on the emulator
  test              Every test, plain and under the sanitizers
  test-gpu          The tests that need a GPU
  lint              Every linter
  bench             The comparisons with peers
  kernels           Every shipped spec, compiled for ARCH=sm_90,gfx942,...
  fuzzers           The libFuzzer programs, in out/fuzz
  install           Into DESTDIR and PREFIX
  package           A tarball and a .deb, in out/package
  python            The Python package, in out/lib/python
  wheel             Its wheel, in out/package
  compile_commands  out/compile_commands.json, for editors
{variables.GenerateHelpText(env)}""")
