"""`scons install`, `scons package` and `pip install` from a fresh clone; the man page and the completions."""

import json
import os
import pty
import re
import select
import shutil
import subprocess
import sys
import tarfile
import time

import pytest

from conftest import HEDDLE, ROOT

SHARE = HEDDLE.parent.parent / "share"
BROUGHT = [
    "lib/libheddle.a",
    "lib/cmake/heddle/heddleConfig.cmake",
    "share/bash-completion/completions/heddle",
    "share/heddle/annotations/heddle.lua",
    "share/heddle/specs/scan.lua",
    "share/doc/heddle/copyright",
    "share/doc/heddle/docs/export.md",
]


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, f"{done.stdout}\n{done.stderr}"
    return done.stdout


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"no {program}")


def made(place):
    if not (SHARE / place).exists():
        pytest.skip("`scons manual` has not been run")
    return SHARE / place


def clone(target):
    """What a clone would hold if all the work in the tree were committed."""
    if not (ROOT / ".git").exists():
        pytest.skip("not a checkout")
    for name in call("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, target / name)


def assert_main_job_runs(prefix, heddle):
    for place in BROUGHT:
        assert (prefix / place).is_file()
    assert list(prefix.glob("share/man/man1/heddle.1*")) and list(prefix.glob("share/zsh/*/_heddle"))
    program = heddle.write("app.c", "#include <heddle.h>\nint main(void) { return heddle_open(0, 0, 0) != 0; }\n")
    flags = call(
        "pkg-config", "--cflags", "--libs", "heddle", cwd=prefix, env={**os.environ, "PKG_CONFIG_PATH": "lib/pkgconfig"}
    )
    call("cc", program, *flags.split(), "-Wl,-rpath,lib", "-o", program.with_suffix(""), cwd=prefix)
    call(program.with_suffix(""), cwd=prefix)
    output = call(
        prefix / "bin/heddle", "check", "scan", "--backend=emu", "--json=-", cwd=heddle.folder, env=heddle.env
    )
    assert {variant["status"] for variant in json.loads(output)["runs"][0]["variants"]} == {"ok"}


@pytest.mark.slow
def test_install_and_packages_from_a_fresh_clone(heddle, tmp_path):
    need("scons", "git", "dpkg-deb")
    pytest.importorskip("hatchling")
    source = tmp_path / "clone"
    clone(source)
    fetched = ROOT / "out/vendor/cuda"
    if fetched.exists():
        (source / "out/vendor").mkdir()
        (source / "out/vendor/cuda").symlink_to(fetched)
    # Optimising and compressing would be most of this test's time.
    quick = {**os.environ, "CFLAGS": "-O0 -g0 -pipe", "DPKG_DEB_COMPRESSOR_LEVEL": "0"}
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-build-isolation", "--no-compile"]
    call(*pip, f"--target={tmp_path}/site", source, env=quick)
    flags = [f"DESTDIR={tmp_path}/staged", "PREFIX=/opt/heddle"]
    call("scons", "-Q", "install", "package", *flags, cwd=source, env=quick, umask=0o077)
    packages = (source / "out/package").rename(tmp_path / "packages")
    shutil.rmtree(source)
    assert "scan" in call(sys.executable, "-m", "heddle", "list", cwd=tmp_path / "site")

    moved = (tmp_path / "staged/opt/heddle").rename(tmp_path / "moved to thé side")
    assert_main_job_runs(moved, heddle)
    call(moved / "bin/heddle", "build", "scan", "--arch=sm_90", "--budget=1", cwd=heddle.folder, env=heddle.env)

    [tarball] = packages.glob("heddle-*.tar.gz")
    with tarfile.open(tarball) as archive:
        assert all(entry.uid == 0 and entry.mode & 0o004 for entry in archive)
    call("tar", "-xf", tarball, cwd=tmp_path)
    assert_main_job_runs(tmp_path / tarball.name.removesuffix(".tar.gz"), heddle)

    [deb] = packages.glob("heddle_*.deb")
    assert call("dpkg-deb", "--field", deb, "Version").strip() == heddle("--version").stdout.split()[1]
    assert call("dpkg-deb", "--field", deb, "Depends").startswith("libc6 (>= 2.")
    root = tmp_path / "root"
    (root / "var/lib/dpkg").mkdir(parents=True)
    dpkg = ["dpkg", f"--root={root}", "--log=/dev/null", "--force-depends,not-root,bad-path"]
    call(*dpkg, "--install", deb)
    assert call(*dpkg, "--verify", "heddle") == ""
    assert_main_job_runs(root / "usr", heddle)
    call(*dpkg, "--purge", "heddle")
    assert not (root / "usr").exists()


@pytest.fixture
def interface(heddle):
    """Each command's options, as --help gives them."""
    commands = re.findall(r"^  (\w+) ", heddle("--help").stdout, re.MULTILINE)
    assert "run" in commands
    return {name: re.findall(r"^  (--[\w-]+)", heddle(name, "--help").stdout, re.MULTILINE) for name in commands}


def test_the_man_page_has_every_command_and_option(interface):
    need("groff")
    page = made("man/man1/heddle.1")
    done = subprocess.run(
        ["groff", "-man", "-ww", "-Tascii", "-P-cbou", page], capture_output=True, text=True, check=True
    )
    assert done.stderr == ""
    for command, options in interface.items():
        for word in [command, *options]:
            assert re.search(rf"^ +{word}\b", done.stdout, re.MULTILINE)


def bash_offers(folder, *words):
    script = 'source "$0"; COMP_WORDS=(heddle "$@"); COMP_CWORD=$#; _heddle; printf "%s\\n" "${COMPREPLY[@]}"'
    output = call("bash", "-c", script, made("bash-completion/completions/heddle"), *words, cwd=folder)
    return [line for line in output.splitlines() if line]


def test_bash_offers_each_commands_own_options(interface, tmp_path):
    assert set(interface) <= set(bash_offers(tmp_path, ""))
    for command, options in interface.items():
        assert bash_offers(tmp_path, command, "--") == options


@pytest.mark.parametrize(
    ("words", "offers"),
    [
        (["run", "sca"], ["scale", "scan", "scatter", "sca mine.lua", "scans"]),
        (["run", "--backend", ""], ["cuda", "hip", "emu"]),
        (["run", "--backend", "=", "e"], ["emu"]),
        (["run", "--out", "sca"], ["scans"]),
        (["run", "--json", "scan."], ["scan.txt"]),
        (["run", "--jobs", ""], []),
    ],
)
def test_bash_offers_values(tmp_path, words, offers):
    (tmp_path / "sca mine.lua").touch()
    (tmp_path / "scan.txt").touch()
    (tmp_path / "scans").mkdir()
    assert bash_offers(tmp_path, *words) == offers


@pytest.mark.slow
def test_zsh_completes_on_a_terminal(interface, tmp_path):
    need("zsh")
    typed = {"expo": "export", "run --no-sh": "run --no-share", "run --cache h": "run --cache hot"}
    typed |= {"check transp": "check transpose", **{f"{command} --hel": f"{command} --help" for command in interface}}
    folder = made("zsh/site-functions/_heddle").parent
    (tmp_path / ".zshrc").write_text(
        f"fpath=('{folder}' $fpath); autoload -U compinit; compinit -u -D\nheddle() {{ echo $* >>completed }}\n"
    )
    keys = "".join(f"heddle {start}\t\n" for start in typed) + "exit\n"
    terminal, inner = pty.openpty()
    env = {**os.environ, "ZDOTDIR": str(tmp_path), "TERM": "vt100"}
    with subprocess.Popen(
        ["zsh", "-d", "-i"], stdin=inner, stdout=inner, stderr=inner, cwd=tmp_path, env=env, start_new_session=True
    ) as zsh:
        os.write(terminal, keys.encode())
        deadline = time.monotonic() + 60
        while zsh.poll() is None and time.monotonic() < deadline:
            if select.select([terminal], [], [], 0.1)[0]:
                os.read(terminal, 65536)
        zsh.kill()
    os.close(inner)
    os.close(terminal)
    assert (tmp_path / "completed").read_text().splitlines() == list(typed.values())
