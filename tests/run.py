"""Runs tests that are already built, and ends with one line that counts them. `scons test` builds, then calls this.

python3 tests/run.py                   every test, then all but the slow ones again under ASan and UBSan
python3 tests/run.py plain|sanitized   one of those two passes
python3 tests/run.py gpu               the GPU tests; they need only out/bin, out/lib, out/tests and pytest

Further arguments go to pytest.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent
OUT = ROOT / "out"
CORES = len(os.sched_getaffinity(0))
WORKERS = min(CORES + 1, 8)  # one more than cores, since some tests mostly wait
UNIT_TIMEOUT_S = 600

# Their time is the vendors' compilers', which is the same in either build. Of two passes, the sanitized one runs them.
RUN_ONCE = {"test_compile_pool"}

# Freed memory is held back to catch its later use. At the usual 256 MB, a command never stops touching new pages.
ASAN_OPTIONS = "quarantine_size_mb=32"

# For each pass: its build, and pytest's options. GPU tests take turns, since some of them measure.
PASSES = {
    "plain": (OUT, ["-n", str(WORKERS), "--dist", "worksteal"]),
    "sanitized": (OUT / "sanitize", ["-n", str(WORKERS), "--dist", "worksteal", "-m", "not slow"]),
    "gpu": (OUT, ["-m", "gpu"]),
}

Tally = Counter[str]


def count_tap(output: str) -> Tally:
    tally = Tally()
    for verdict, rest in re.findall(r"^(ok|not ok) \d+ (.*)$", output, re.MULTILINE):
        tally["skipped" if "# SKIP" in rest else "passed" if verdict == "ok" else "failed"] += 1
    return tally


def count_junit(report: Path) -> Tally:
    tally = Tally()
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else []:
        marks = {child.tag for child in case}
        tally["failed" if marks & {"failure", "error"} else "skipped" if "skipped" in marks else "passed"] += 1
    return tally


def settle(tally: Tally, status: int) -> Tally:
    """A program that crashed, leaked or ran no test has failed, whatever it reported."""
    if (status != 0 or not tally) and not tally["failed"]:
        tally["failed"] = 1
    return tally


def run_unit(program: Path, env: dict[str, str]) -> Tally:
    done = subprocess.run(
        ["timeout", str(UNIT_TIMEOUT_S), program],
        cwd=ROOT,
        env={**env, "CMOCKA_MESSAGE_OUTPUT": "TAP"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        check=False,
    )
    tally = settle(count_tap(done.stdout), done.returncode)
    if tally["failed"]:
        print(f"{done.stdout}\nFAILED {program.relative_to(ROOT)} (exit status {done.returncode})", flush=True)
    return tally


def run_pytest(name: str, options: Sequence[str], env: dict[str, str]) -> Tally:
    venv = OUT / "venv/bin/pytest"
    pytest = [str(venv)] if venv.exists() else [sys.executable, "-m", "pytest"]
    report = OUT / "reports" / f"{name}.xml"
    report.unlink(missing_ok=True)
    command = [*pytest, "-q", "-rfEs", f"--junitxml={report}", *options]
    status = subprocess.run(command, cwd=ROOT, env=env, check=False).returncode
    return settle(count_junit(report), status)


def run_pass(name: str, scratch: Path, extra: Sequence[str], left_out: set[str]) -> Tally:
    build, options = PASSES[name]
    if not (build / "bin/heddle").exists():
        sys.exit(f"{build / 'bin/heddle'} is not built; run `scons {'test-gpu' if name == 'gpu' else 'test'}`")
    # Compiling is most of the tests' time, so all share one cache. It is new, so no earlier run can hide a fault.
    env = {**os.environ, "HEDDLE": str(build / "bin/heddle"), "HEDDLE_CACHE": str(scratch / "cache")}
    env["PATH"] += f":{OUT / 'tools/bin'}:{OUT / 'vendor/cuda/bin'}"
    options = [f"--basetemp={scratch / name}", *options, *extra]
    if name == "gpu":
        return run_pytest(name, options, env)

    env["ASAN_OPTIONS"] = f"{ASAN_OPTIONS}:{os.environ.get('ASAN_OPTIONS', '')}"
    # The tests keep the cores busy. More compile workers would each load a compiler, and get smaller batches.
    env["HEDDLE_JOBS"] = str(max(CORES // WORKERS, 1))
    stems = sorted({source.stem for source in ROOT.glob("tests/unit/test_*.c")} - left_out)
    beside_pytest = ThreadPoolExecutor(1)
    try:
        running = beside_pytest.map(lambda stem: run_unit(build / "tests" / stem, env), stems)
        tally = run_pytest(name, options, env)
        units = sum(running, Tally())
    finally:
        beside_pytest.shutdown(cancel_futures=True)  # at Ctrl-C
    print(f"{len(stems)} cmocka programs, {units.total()} tests, {units['failed']} failures", flush=True)
    return tally + units


def main(arguments: list[str]) -> int:
    if arguments[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return 0
    names = [arguments.pop(0)] if arguments and arguments[0] in PASSES else ["plain", "sanitized"]
    tally = Tally()
    with tempfile.TemporaryDirectory(prefix="heddle-", ignore_cleanup_errors=True) as scratch:
        os.chmod(scratch, 0o755)  # some tests run as another user
        for name in names:
            print(f"== {name} ==", flush=True)
            started = time.monotonic()
            tally += run_pass(name, Path(scratch), arguments, set() if name == names[-1] else RUN_ONCE)
            print(f"== {name}: {time.monotonic() - started:.0f} s ==", flush=True)
    print(f"{tally['passed']} passed, {tally['failed']} failed, {tally['skipped']} skipped")
    return 1 if tally["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
