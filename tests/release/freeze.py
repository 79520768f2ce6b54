"""Records what a release gave, for test_release.py: `python3 tests/release/freeze.py CHECKOUT_OF_THE_RELEASE`.

The archive holds the release's specs/, their variants' ids, and a store and a document that it wrote for user/.
"""

import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent


def anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


def freeze(checkout: Path, folder: Path) -> None:
    def heddle(*arguments: str) -> str:
        command = ["heddle", *arguments]
        program = checkout / "out/bin/heddle"
        return subprocess.run(
            command, executable=program, cwd=folder, capture_output=True, text=True, check=False
        ).stdout

    shutil.copytree(HERE / "user", folder, dirs_exist_ok=True)
    shutil.copytree(checkout / "specs", folder / "specs", ignore=shutil.ignore_patterns("probe"))
    ids = {}
    for spec in [*sorted(folder.glob("specs/*.lua")), folder / "ramp.lua", folder / "axpy.lua"]:
        [run] = json.loads(heddle("gen", str(spec), "--arch=sm_90", "--out=generated", "--json=-"))["runs"]
        ids[spec.stem] = {v["id"]: [v["case"], v["axes"], v["status"] == "skipped"] for v in run["variants"]}
    (folder / "ids.json").write_text(json.dumps(ids))
    heddle("run", "axpy.lua", "--backend=emu", "--out=stored")
    for shard in ("0/2", "1/2"):
        heddle("run", "ramp.lua", "--backend=emu", "--out=stored", f"--shard={shard}")
    heddle("report", "--out=stored", "--json=stored.json")
    with tarfile.open(HERE / f"{heddle('--version').split()[1]}.tar.xz", "w:xz") as archive:
        for name in ("specs", "ids.json", "stored/results.db", "stored/src", "stored.json"):
            archive.add(folder / name, name, filter=anonymous)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        freeze(Path(sys.argv[1]).resolve(), Path(scratch))
