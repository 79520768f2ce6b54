"""Stores on a cluster's file system, as tests/shared_disk/ pretends it."""

import json
import os
import shutil
import signal
import sqlite3
from contextlib import closing

import pytest

import synthetic as made
from own_kernels import wait_until

pytestmark = pytest.mark.slow  # the sanitizers do not take a library that is loaded before theirs

SPEC = """return { template = "map", cases = { axis("n", range(1000, 1000 + %d)) }, axes = { axis("items", { 1, 2 }) },
  args = { output("y", "f32"), input("x", "f32") }, body = "y = 2 * x;" }"""


def disk(heddle, pretence):
    library = heddle.program.parent.parent / "tests/libshared_disk.so"
    assert library.exists()
    return {"LD_PRELOAD": str(library), "SHARED_DISK": pretence}


def ids(heddle, *command, **options):
    found = heddle(*command, "--json", "-", status=None, **options)
    assert found.returncode == 0 or "no store" in found.stderr or "no results" in found.stderr, found.stderr
    return {v["id"] for run in json.loads(found.stdout or '{"runs": []}')["runs"] for v in run["variants"]}


def files(folder):
    return {
        path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.glob("results.db*") if path.is_file()
    }


@pytest.mark.parametrize("writers_disk", ["", "nfs", "unseen", "refused"])
def test_reading_a_live_store_leaves_it_alone_and_a_kill_loses_nothing(heddle, writers_disk):
    spec, live = heddle.write("many.lua", SPEC % 9999), heddle.folder / "live"
    live.mkdir()
    run = ["run", spec, "--backend", "emu", "--out", live]
    elsewhere, seen = disk(heddle, "unseen"), set()
    with heddle.start(*run, env=disk(heddle, writers_disk)) as writer:
        try:
            wait_until(lambda: ids(heddle, "report", live, env=elsewhere))
            for _ in range(3):
                now = wait_until(lambda seen=seen: ids(heddle, "merge", live, env=elsewhere) - seen)
                assert now
                seen |= now
            writer.send_signal(signal.SIGSTOP)
            os.waitpid(writer.pid, os.WUNTRACED)
            before = files(live)
            assert ("results.db-wal" in before) == (not writers_disk)
            seen = ids(heddle, "merge", live, env=elsewhere)
            assert ids(heddle, "report", live, env=elsewhere) == seen and files(live) == before
            writer.send_signal(signal.SIGCONT)
            seen |= wait_until(lambda: ids(heddle, "report", live, env=elsewhere) - seen)
        finally:
            writer.kill()
    assert ids(heddle, "report", live) >= seen
    resumed = heddle.json(*run, "--resume", "--set", "n=1000", env=disk(heddle, writers_disk))
    assert resumed["runs"][0]["summary"]["reused"] == 2


def test_writers_whose_locks_do_not_meet_take_turns(heddle):
    stores = [
        made.store(heddle.folder / f"s{k}", made.run(made.grid({"a": range(400)}, lambda _: 5), f"spec{k}"))
        for k in range(4)
    ]
    merges = [heddle.start("merge", store, env=disk(heddle, "unseen")) for store in stores]
    for merge in merges:
        _, err = merge.communicate(timeout=120)
        assert merge.returncode == 0, err
    assert [len(run["variants"]) for run in heddle.json("report")["runs"]] == [400] * 4
    with closing(sqlite3.connect(heddle.folder / "out/results.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def abandon(heddle, statements):
    """A copy of a store of four results, as a writer left it that died after these statements."""
    whole = made.store(heddle.folder / "whole", made.run(made.grid({"a": range(4)}, lambda _: 5)))
    with closing(sqlite3.connect(whole / "results.db", isolation_level=None)) as database:
        for statement in statements:
            database.execute(statement)
        return shutil.copytree(whole, heddle.folder / "left")


LONG = "UPDATE results SET record = json_set(record, '$.time_us', 7, '$.reason', hex(zeroblob(99999)))"


@pytest.mark.parametrize(
    ("statements", "side_file", "time_us"),
    [
        (["PRAGMA journal_mode = WAL", LONG], "results.db-wal", 7),
        (["PRAGMA journal_mode = TRUNCATE", "PRAGMA cache_size = 1", "BEGIN", LONG], "results.db-journal", 5),
    ],
    ids=["committed to the log", "half written"],
)
def test_what_a_dead_writer_left_opens_whole(heddle, statements, side_file, time_us):
    left = abandon(heddle, statements)
    before = files(left)
    assert before[side_file][0]
    assert [round(variant["time_us"]) for variant in heddle.variants("report", left)] == [time_us] * 4
    assert files(left) == before
    taken_over = heddle.variants("merge", left, "--out", left, env=disk(heddle, "nfs"))
    assert [round(variant["time_us"]) for variant in taken_over] == [time_us] * 4
    assert not (left / "results.db-wal").exists()


def test_the_turn_of_a_dead_writer_is_taken_over(heddle):
    store = abandon(heddle, [])
    with heddle.start("--version") as gone:
        gone.communicate()
    (store / "results.db-writer").symlink_to(f"{gone.pid} {os.uname().nodename}")
    assert len(heddle.variants("merge", store, "--out", store, env=disk(heddle, "nfs"))) == 4
    assert not (store / "results.db-writer").is_symlink()
