"""The command line: list, devices, space, gen, --set, ids and the exit statuses."""

import json

import pytest

SPEC = """return { about = "mine", template = "map", cases = { axis("n", { 64 * Mi }) }, small = { n = { 5, 70 } },
  axes = { axis("width", { 1, 2, 4 }), axis("block", pow2(64, 256)) },
  rules = { rule("small tiles", function(v) return v.width * v.block <= 256 end),
            rule("whole warps, two or more", function(v) return v.block >= 2 * device.warp end) },
  args = { output("y", "f32"), input("x", "f32") }, body = "y = x;" }"""

NO_GPU = {"HEDDLE_CUDA": "/nonexistent", "HEDDLE_HIP": "/nonexistent"}


@pytest.fixture
def spec(heddle):
    return heddle.write("my specs/mine.lua", SPEC)


def test_list_has_the_shipped_specs_and_those_on_the_path(heddle, spec):
    names = [entry["name"] for entry in heddle.json("list", "--path", spec.parent)["specs"]]
    assert {"mine", "scan", "copy", "fill", "triad", "sum", "dot", "scale", "stride", "offset"} <= set(names)
    assert heddle.json("space", "mine", env={"HEDDLE_PATH": f"/nonexistent:{spec.parent}"})["runs"][0]["total"] == 9
    assert "did you mean 'scan'" in heddle("space", "scna", status=2).stderr


def test_space_counts_what_each_rule_removes_on_each_target(heddle, spec):
    (run,) = heddle.json("space", spec)["runs"]
    assert (run["total"], run["valid"], [rule["removed"] for rule in run["rules"]]) == (9, 6, [3, 0])
    assert heddle.json("space", spec, "--arch", "gfx90a")["runs"][0]["valid"] == 3
    assert "variants" not in run


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("1,2,4", [1, 2, 4]),
        ("3..5", [3, 4, 5]),
        ("64..200:64", [64, 128, 192]),
        ("64Mi, 2^20,2^32+5", [2**26, 2**20, 2**32 + 5]),
    ],
)
def test_set_replaces_values(heddle, spec, values, expected):
    variants = heddle.variants("gen", spec, "--set", f"n={values}", "--set", "width=1", "--set", "block=64")
    assert [variant["case"]["n"] for variant in variants] == expected


def test_set_adds_a_case_or_an_axis_of_the_template(heddle, spec):
    variant = heddle.variants("gen", spec, "--set", "stride=2", "--set", "items=3")[0]
    assert (variant["case"], variant["axes"]) == ({"n": 2**26, "stride": 2}, {"width": 1, "block": 64, "items": 3})


def test_ids_never_change_and_leave_defaults_out(heddle, spec):
    one = ["--set", "width=2", "--set", "block=64"]
    assert heddle.variants("gen", spec, *one)[0]["id"] == "4453a3d99b2c"
    assert heddle.variants("gen", spec, *one, "--set", "items=1", "--arch", "gfx1030")[0]["id"] == "4453a3d99b2c"
    assert heddle.variants("gen", spec, *one, "--set", "items=2")[0]["id"] != "4453a3d99b2c"


def test_gen_writes_the_source_that_emit_shows(heddle, spec):
    variant = heddle.variants("gen", spec)[2]
    shown = heddle("gen", spec, "--id", variant["id"][:6], "--emit", "source").stdout
    assert (heddle.folder / "out" / variant["source"]).read_text() == shown
    assert json.loads(heddle("gen", spec, "--emit", "plan").stdout)["bytes"] == 8 * 2**26
    assert "no variant" in heddle("gen", spec, "--id", "nosuch", status=2).stderr


def test_without_a_gpu_check_emulates_and_run_points_to_check(heddle, spec):
    done = heddle("check", spec, "--json", "-", env=NO_GPU)
    assert "emulator" in done.stderr
    variants = json.loads(done.stdout)["runs"][0]["variants"]
    assert [variant["case"]["n"] for variant in variants] == [5] * 6 + [70] * 6
    assert all(variant["status"] == "ok" and "time_us" not in variant for variant in variants)
    assert "heddle check" in heddle("run", spec, env=NO_GPU, status=3).stderr
    assert "no GPU" in heddle("devices", env=NO_GPU, status=3).stderr


def test_a_large_case_on_the_emulator_gets_one_hint(heddle):
    heddle.write("idle.cu", "__global__ void idle(int *y, const unsigned char *x) { *y = x[0] * 0; }")
    spec = heddle.write(
        "idle.lua",
        """return { source = "idle.cu", entry = "idle", launch = { grid = 1, block = 1 }, small = { r = { 3 } },
          cases = { axis("r", { 4096 }), axis("c", { 4097 }), axis("seed", { 1 << 30 }) },
          axes = { axis("A", { 1, 2 }) }, expect = { y = function() return 0 end },
          args = function(v) return { output("y", "i32", { length = 1 }), input("x", "u8", { shape = { v.r, v.c } }) }
          end }""",
    )
    assert "slow" not in heddle("check", spec, "--backend=emu").stderr
    told = heddle("check", spec, "--backend=emu", "--set=r=4096").stderr
    assert told.count("r=4Ki c=4097 seed=1Gi may be slow") == 1


def test_the_id_of_a_full_size_variant_can_be_checked_at_small_sizes(heddle, spec):
    full = heddle.variants("gen", spec)[4]
    checked = heddle.variants("check", spec, "--backend", "emu", "--id", full["id"])
    assert [(variant["case"]["n"], variant["axes"]) for variant in checked] == [(5, full["axes"]), (70, full["axes"])]


def test_a_stored_id_is_found_without_the_set_that_made_it(clocked, spec):
    best = clocked.variants("run", spec, "--set", "n=999", "--set", "items=3")[0]
    for command in ("run", "gen"):
        (again,) = clocked.variants(command, spec, "--id", best["id"][:8])
        assert (again["id"], again["source"]) == (best["id"], best["source"])
    assert [variant["axes"] for variant in clocked.variants("check", spec, "--id", best["id"])] == [best["axes"]] * 2


@pytest.mark.parametrize(("variable", "option", "workers"), [("3", [], 3), ("3", ["--jobs=1"], 1)])
def test_a_variable_stands_for_jobs(heddle, spec, variable, option, workers):
    # Each worker asks for the compiler's version, and waits here for the others, which the end might forestall.
    wait = f"for k in $(seq 200); do [ $(wc -l <started) -ge {workers} ] && break; sleep 0.1; done"
    script = f'#!/bin/sh\nif [ "$1" = --version ]; then echo >>started; {wait}; fi\nexec c++ "$@"\n'
    compiler = heddle.write("counting", script)
    compiler.chmod(0o755)
    env = {"HEDDLE_JOBS": variable, "CXX": str(compiler)}
    heddle("check", spec, "--backend=emu", "--budget=1", *option, env=env)
    assert len((heddle.folder / "started").read_text()) == workers


def test_a_bad_variable_for_jobs_is_named(heddle, spec):
    assert "HEDDLE_JOBS=0: expected a whole number" in heddle("gen", spec, env={"HEDDLE_JOBS": "0"}, status=2).stderr


@pytest.mark.gpu
def test_devices_gives_the_facts_of_the_card(heddle, gpu):
    assert gpu["peak_gbps"] == pytest.approx(2e-3 * gpu["memory_clock_mhz"] * gpu["bus_bits"] / 8, rel=0.01)
    assert gpu["sms"] > 0 and gpu["l2_bytes"] > 0
    assert gpu["name"] in heddle("devices").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["rnu"], "the nearest is 'run'"),
        (["run"], "too few"),
        (["run", "scan", "--budgte", "3"], "the nearest is --budget"),
        (["run", "scan", "--budget", "0"], "from 1 up"),
        (["run", "scan", "--jobs"], "needs a value"),
        (["run", "scan", "--backend", "metal"], "cuda|hip|emu"),
        (["run", "scan", "--shard", "2/2"], "from 0 to N - 1"),
        (["run", "scan", "--time", "soon"], "such as"),
        (["run", "scan", "--json", "-", "--csv", "-"], "standard output"),
        (["space", "scan", "--resume"], "not an option of space"),
        (["check", "scan", "--warp", "48"], "32 or 64"),
        (["check", "scan", "--backend", "emu", "--device", "0,x"], "a list such as"),
    ],
)
def test_bad_usage_exits_2(heddle, arguments, cause):
    assert cause in heddle(*arguments, status=2).stderr
