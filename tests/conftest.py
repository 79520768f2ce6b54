"""Fixtures for every test. HEDDLE names the executable under test."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
HEDDLE = Path(os.environ.get("HEDDLE", ROOT / "out/bin/heddle")).resolve()
SANITIZER_EXIT = 86


class Heddle:
    """Runs the command in a folder of the test's own, so `--out` defaults to a fresh one."""

    def __init__(self, folder, cache):
        self.folder = folder
        self.program = HEDDLE
        self.env = {
            **os.environ,
            "HEDDLE_CACHE": str(cache),
            "ASAN_OPTIONS": f"{os.environ.get('ASAN_OPTIONS', '')}:exitcode={SANITIZER_EXIT}:protect_shadow_gap=0",
            "UBSAN_OPTIONS": f"exitcode={SANITIZER_EXIT}",
        }

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def start(self, *arguments, env=None, **options):
        """Start the command; a None in `env` removes that variable."""
        merged = {name: value for name, value in {**self.env, **(env or {})}.items() if value is not None}
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
        return subprocess.Popen([self.program, *map(str, arguments)], cwd=self.folder, env=merged, **options)

    def __call__(self, *arguments, status=0, timeout=300, **options):
        """Run the command to its end and assert its exit status, unless that is None."""
        with self.start(*arguments, **options) as process:
            try:
                out, err = process.communicate(timeout=timeout)
            finally:
                process.kill()
        assert process.returncode != SANITIZER_EXIT, err
        assert status is None or process.returncode == status, f"{out}\n{err}"
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", "-", **options).stdout)

    def variants(self, *arguments, **options):
        return [variant for run in self.json(*arguments, **options)["runs"] for variant in run["variants"]]


@pytest.fixture(scope="session")
def compile_cache(tmp_path_factory):
    """One cache for all tests, since compiling is most of their time."""
    return os.environ.get("HEDDLE_CACHE") or tmp_path_factory.mktemp("cache")


@pytest.fixture
def heddle(tmp_path, compile_cache):
    return Heddle(tmp_path, compile_cache)


@pytest.fixture
def clocked(heddle):
    """The command with pretend GPUs, whose times follow a model: see tests/clocked/."""
    heddle.program = HEDDLE.parent.parent / "tests/heddle-clocked"
    heddle.env["HEDDLE_LOCK_DIR"] = str(heddle.folder)
    return heddle


@pytest.fixture(scope="session")
def gpu():
    """The first GPU's facts; skips the test where there is none."""
    found = subprocess.run([HEDDLE, "devices", "--json", "-"], capture_output=True, text=True, check=False)
    if found.returncode != 0:
        pytest.skip("no GPU")
    return json.loads(found.stdout)["devices"][0]


@pytest.fixture(params=["emu", pytest.param("gpu", marks=pytest.mark.gpu)])
def backend(request):
    """The value for --backend: a test that takes this runs on the emulator and on the GPU."""
    return "emu" if request.param == "emu" else request.getfixturevalue("gpu")["backend"]
