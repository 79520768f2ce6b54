"""What release 0.1.0 offered still works. Nothing that these tests read is edited to make them pass: user/ is
written against that release's manual, and the archive is what freeze.py recorded of it.
"""

import json
import shutil
import sqlite3
import subprocess
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

HERE = Path(__file__).parent
with tarfile.open(HERE / "0.1.0.tar.xz") as archive:
    FROZEN = {entry.name: archive.extractfile(entry).read() for entry in archive if entry.isfile()}
IDS, STORED = json.loads(FROZEN["ids.json"]), json.loads(FROZEN["stored.json"])
SHIPPED = [name for name in IDS if f"specs/{name}.lua" in FROZEN]


@pytest.fixture(autouse=True)
def files(heddle):
    shutil.copytree(HERE / "user", heddle.folder, dirs_exist_ok=True)
    for name, contents in FROZEN.items():
        heddle.write(name, contents)


def holds(now, then):
    """Whether a JSON value has all that an older one had. Objects may have gained fields."""
    if isinstance(then, dict):
        return isinstance(now, dict) and all(name in now and holds(now[name], then[name]) for name in then)
    if isinstance(then, list):
        return isinstance(now, list) and len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.mark.slow
@pytest.mark.parametrize("spec", IDS)
def test_a_spec_has_the_same_variants_under_the_same_ids(heddle, spec):
    variants = heddle.variants("gen", f"specs/{spec}.lua" if spec in SHIPPED else f"{spec}.lua", "--arch", "sm_90")
    assert {v["id"]: [v["case"], v["axes"]] for v in variants} == {name: v[:2] for name, v in IDS[spec].items()}
    assert [v["id"] for v in variants if v["status"] == "skipped" and not IDS[spec][v["id"]][2]] == []


@pytest.mark.slow
@pytest.mark.parametrize("spec", SHIPPED)
def test_a_variant_of_each_spec_is_right(heddle, spec):
    last = [name for name, (_, _, skipped) in IDS[spec].items() if not skipped][-1]
    variants = heddle.variants("check", f"specs/{spec}.lua", "--backend", "emu", "--id", last)
    assert {variant["status"] for variant in variants} - {"skipped"} == {"ok"}
    assert all(variant["axes"] == IDS[spec][last][1] for variant in variants)


@pytest.mark.parametrize(("spec", "status"), [("ramp", 0), ("axpy", 1)])
def test_a_users_files_give_the_same_results(heddle, spec, status):
    [then] = [run for run in STORED["runs"] if run["spec"] == spec]
    [now] = heddle.json("run", f"{spec}.lua", "--backend", "emu", status=status)["runs"]
    by_id = {variant["id"]: variant for variant in now["variants"]}
    assert len(by_id) == len(then["variants"]) == 3
    for variant in then["variants"]:
        kept = {name: variant[name] for name in ("status", "cause", "bytes", "metrics") if name in variant}
        assert holds(by_id[variant["id"]], kept)
        assert set(variant) <= set(by_id[variant["id"]])
    assert set(then["summary"]) <= set(now["summary"]) and set(then["provenance"]) - {"joined"} <= set(
        now["provenance"]
    )


def test_a_users_template_builds_for_both_vendors(heddle):
    variants = heddle.variants("build", "ramp.lua", "--arch", "sm_90,gfx90a", "--set", "block=32")
    assert [variant["status"] for variant in variants] == ["built"] * 4


@pytest.mark.parametrize(
    "command", [["report", "stored"], ["report", "stored.json"], ["merge", "stored"]], ids=" ".join
)
def test_stored_results_open_whole(heddle, command):
    assert holds(heddle.json(*command), STORED)
    assert "SIGN * a * x[i]" in heddle("report", "stored", "--id", "76c79507595c").stdout
    assert (heddle.folder / "stored/results.db").read_bytes() == FROZEN["stored/results.db"]


def test_a_new_run_in_the_old_store_loses_nothing(heddle):
    heddle("run", "axpy.lua", "--backend", "emu", "--out", "stored", "--resume", status=1)
    assert holds(heddle.variants("report", "stored@1"), STORED["runs"][0]["variants"])
    with closing(sqlite3.connect(heddle.folder / "stored/results.db")) as database:
        assert database.execute("PRAGMA user_version").fetchall() == [(1,)]


@pytest.mark.slow
def test_a_stored_winner_is_exported_and_its_caller_builds(heddle):
    # The emulator times nothing, so its run is relabelled as a GPU's, in which BLOCK=64 won.
    with closing(sqlite3.connect(heddle.folder / "stored/results.db")) as database, database:
        database.executescript(
            """UPDATE runs SET record = json_set(record, '$.arch', 'sm_90', '$.device.backend', 'cuda');
            UPDATE results SET record = json_set(record, '$.time_us', 640 / json_extract(record, '$.axes.BLOCK'))
            WHERE run = 1 AND status = 'ok'"""
        )
    heddle("export", "axpy.lua", "--out", "stored", "--to", "export")
    compiler = [
        "g++",
        "-std=c++17",
        "-DHEDDLE_NO_MAIN",
        "-Iexport",
        f"-I{HERE.parent / 'cli/export/host'}",
        "-x",
        "c++",
    ]
    subprocess.run([*compiler, "caller.cu", "export/axpy_sm_90_01c06d2f.cu"], cwd=heddle.folder, check=True)
    assert subprocess.check_output([heddle.folder / "a.out"], text=True) == "01c06d2f00de 51\n"
