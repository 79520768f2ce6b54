"""Kernel time, counters and energy, on pretend GPUs with a stand-in for CUPTI and NVML: see tests/clocked/."""

import json
import re

import pytest

from own_kernels import RIGHT, by_mode, twice

SHORT = {"CLOCKED_BASE_US": "2", "CLOCKED_EVENTS_US": "16"}
RESTORED = 'function(v) return { output("y", TYPE, { init = 0 }), input("x", TYPE), scalar("n", "u64", v.n) } end'
BUSY_DRAM = (
    "gpu__time_duration.sum=200000 dram__bytes_read.sum=4096 dram__throughput.avg.pct_of_peak_sustained_elapsed=46 "
)


@pytest.fixture
def fitted(clocked):
    library = str(clocked.program.parent / "libclocked_instruments.so")
    clocked.env.update(HEDDLE_CUPTI=library, HEDDLE_NVML=library, CLOCKED_METRICS=BUSY_DRAM)
    return clocked


def slower_by(heddle, extra_us, **fields):
    table = ", ".join(map(str, extra_us))
    launch = f"function(v) return {{ grid = cdiv(v.n, 64), block = 64, shared = ({{ {table} }})[v.MODE + 1] }} end"
    axes = f'{{ axis("MODE", range(0, {len(extra_us) - 1})) }}'
    small = {"cases": '{ axis("n", { 64 }) }', "macros": "false", "defines": "{ MODE = 0 }"}
    return twice(heddle, **{"launch": launch, "axes": axes, **small, **fields})


def run(heddle, *arguments, **options):
    """Gives the variants, best first, and the warnings."""
    heddle("run", *arguments, "--json", "run.json", **options)
    (made,) = json.loads((heddle.folder / "run.json").read_text())["runs"]
    return made["variants"], made.get("warnings", [])


def test_kernel_time_decides_where_events_cannot(fitted):
    spec = slower_by(fitted, [1, 0, 2, 0])
    env = {**SHORT, "CLOCKED_NOISE": "0.03"}
    by_events, _ = run(fitted, spec, "--samples", "6", env={**env, "HEDDLE_CUPTI": None})
    assert all(variant["tied"] and "kernel_us" not in variant for variant in by_events)
    ranked, warnings = run(fitted, spec, "--samples", "6", env=env)
    assert [variant["kernel_us"] for variant in ranked] == pytest.approx([2, 2, 3, 4], rel=0.02)
    assert [variant["tied"] for variant in ranked] == [True, True, False, False]
    assert ranked[1]["same_as"] == ranked[0]["id"] and not warnings
    for variant in ranked:
        low, high = variant["kernel_interval_us"]
        assert low < variant["kernel_us"] < high < low * (1.02 if variant["tied"] else 1.04)
        assert variant["time_us"] > variant["kernel_us"] + 16
    assert [(v["id"], v["tied"]) for v in fitted.variants("report")] == [(v["id"], v["tied"]) for v in ranked]


def test_only_the_fastest_by_kernel_time_get_rounds_of_events(fitted):
    spec, env = slower_by(fitted, [1, 0, 2]), {"CLOCKED_BASE_US": "2", "CLOCKED_EVENTS_US": "12"}
    by_events, _ = run(fitted, spec, env={**env, "HEDDLE_CUPTI": None})
    assert all(variant["sample_count"] > 3 for variant in by_events)
    ranked, _ = run(fitted, spec, env=env)
    assert [(v["kernel_us"], v["sample_count"] > 3) for v in ranked] == [(2, True), (3, False), (4, False)]
    assert "noisy" in ranked[0]["flags"] and "did not narrow" not in fitted("report").stdout


def test_of_long_kernels_only_the_winner_is_recorded_and_events_are_never_taken_on_record(fitted):
    variants, _ = run(fitted, slower_by(fitted, [10, 0], cases='{ axis("n", { 64, 128 }) }', args=RESTORED))
    assert [(v["time_us"], v.get("kernel_us")) for v in variants] == [(100, 100), (110, None)] * 2


def test_kernel_time_and_counters_cover_all_steps(fitted):
    step = '{ entry = "twice", grid = 1, block = 64, args = { "y", "x", "n" } }'
    spec = twice(
        fitted, cases='{ axis("n", { 64 }) }', entry=None, launch=None, launches=f"{{ {step}, {step}, {step} }}"
    )
    (variant,), _ = run(fitted, spec, "--metric", "model__work_inside.sum")
    assert (variant["kernel_us"], variant["counters"]["model__work_inside.sum"]) == (300, 3)


def test_counters_and_the_limiter_are_stored_merged_and_resumed(fitted):
    spec = slower_by(fitted, [0, 900], cases='{ axis("n", { 64, 128 }) }')
    variants, warnings = run(fitted, spec, "--counters")
    assert not warnings
    for winner in variants[::2]:
        assert winner["counters"]["dram_read_bytes"] == 4096
        assert winner["counters"]["dram_busy_pct"] == 92  # of its own 100 us, not of the profiler's 200
        assert (winner["limiter"], "92%" in winner["limiter_reason"]) == ("dram", True)
    fitted("merge", "out", "--out", "merged")
    assert fitted.variants("report", "--out", "merged") == variants
    assert run(fitted, spec, "--counters", "--resume", env={"CLOCKED_FAIL": "cuptiProfilerInitialize 35"}) == (
        variants,
        [],
    )


def test_counters_are_worked_out_over_the_kernels_own_time(fitted):
    busy, busiest = ".avg.pct_of_peak_sustained_elapsed", ".max.pct_of_peak_sustained_elapsed"
    metrics = {
        "gpu__time_duration.sum": 400_000,  # four times the kernel's
        "sm__cycles_elapsed.avg": 1_000_000,  # from a longer pass: the clock is really 2 GHz
        "sm__cycles_active.max": 201_000,
        "smsp__issue_active" + busy: 4.02,
        "sm__pipe_fp64_cycles_active" + busy: 6.03,
        "lts__d_sectors" + busiest: 5,
        "lts__t_tag_requests" + busiest: 10,
        "lts__t_sectors.sum": 1000,
        "sm__inst_executed_pipe_lsu_mem_lg_cmd_read.sum": 10,
        "sm__inst_pending_pipe_lsu_mem_lg_cmd_read.sum": 10_050,
        "l1tex__m_xbar2l1tex_read_sectors.avg": 12_800,
        "sm__warps_active.sum": 200,
        "sm__warps_active.avg.pct_of_peak_sustained_active": 75,
        "smsp__warps_issue_stalled_long_scoreboard.sum": 160,
        "smsp__warps_issue_stalled_lg_throttle.sum": 6,
        "smsp__warps_issue_stalled_not_selected.sum": 4,
    }
    env = {"CLOCKED_METRICS": " ".join(f"{name}={value}" for name, value in metrics.items())}
    (variant,), _ = run(fitted, slower_by(fitted, [0]), "--counters", env=env)
    expected = {"issue_pct": 20, "compute_busy_pct": 30, "l2_busy_pct": 40, "l2_bytes": 32_000, "queue_wait_pct": 5}
    assert variant["counters"].items() >= {**expected, "load_latency_ns": 500, "bytes_in_flight": 2048}.items()
    assert variant["limiter"] == "latency"
    assert variant["limiter_reason"] == (
        "L2, the busiest unit, runs at 40% of its peak, and warps wait for loads 80% of their time, "
        "with 2.0 KiB in flight an SM"
    )


def test_the_terminal_shows_counters_and_named_metrics(fitted):
    spec = slower_by(fitted, [0, 0])
    shown = fitted("run", spec, "--metric", "model__work_inside.sum").stdout
    headings, row = shown.split("\nCounters\n")[1].split("\n\n")[0].splitlines()
    assert headings.split()[:4] == ["id", "limiter", "DRAM", "read"] and headings.endswith("model__work_inside.sum")
    assert row.split()[1:5] == ["dram", "92%", "4", "KiB"] and row.endswith(" 1")
    assert row in fitted("report").stdout
    assert "Counters" not in fitted("run", spec, "--out", "plain").stdout


def test_explain_shows_a_variants_counters_until_its_spec_changes(fitted):
    spec = slower_by(fitted, [0])
    (variant,), _ = run(fitted, spec, "--counters")
    shown = fitted("explain", spec, "--id", variant["id"][:8]).stdout
    assert re.search("DRAM read +4 KiB", shown) and "The limiter is dram: DRAM runs at 92%" in shown
    changed = fitted("explain", slower_by(fitted, [8]), "--id", variant["id"])
    assert "load sectors" in changed.stdout and "Counters" not in changed.stdout


def test_resuming_adds_what_was_not_asked_for_before(fitted):
    spec = slower_by(fitted, [0])
    (plain,), _ = run(fitted, spec)
    (counted,), _ = run(fitted, spec, "--resume", "--counters")
    (named,), _ = run(fitted, spec, "--resume", "--metric", "dram__bytes_read.sum,l2_bytes")
    assert "counters" not in plain and "dram__bytes_read.sum" not in counted["counters"]
    assert named["counters"] == {**counted["counters"], "dram__bytes_read.sum": 4096}


def test_each_pass_starts_from_restored_data_and_the_runs_cache_state(fitted):
    spec = twice(fitted, ["if (i < n) y[i] += x[i] + x[i];"], args=RESTORED)
    names = "model__work_inside.sum,model__work_before.sum"
    for cache, before in [("cold", 2), ("hot", 3)]:  # restore and evict; restore, run and restore
        (variant,), _ = run(fitted, spec, "--metric", names, "--cache", cache)
        assert variant["status"] == "ok"
        assert [variant["counters"][name] for name in names.split(",")] == [1, before]


def test_of_equal_times_the_one_that_is_ranked_first_gets_the_kernel_time(fitted):
    ranked, _ = run(fitted, slower_by(fitted, [0] * 6), "--samples", "2", "--no-share")
    assert ranked[0]["axes"]["MODE"] != 0, "the first to be measured would get it by chance"
    assert ["kernel_us" in variant for variant in ranked] == [True] + [False] * 5


def test_a_launch_that_goes_wrong_under_a_collector_counts(fitted):
    flaky = f"if (i == 0) launches++; if (launches < 7) {RIGHT}"
    spec = twice(fitted, [RIGHT, flaky], before="__device__ int launches;")
    assert [v["status"] for v in run(fitted, spec, "--samples", "2")[0]] == ["ok", "ok"]
    right, wrong = by_mode(run(fitted, spec, "--samples", "2", env=SHORT, status=1)[0])
    assert (right["status"], wrong["status"]) == ("ok", "wrong")
    assert "time_us" not in wrong and "kernel_us" not in wrong


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("dram__bytes_raed.sum", "did you mean dram__bytes_read?"),
        ("dram__bytes_read", "as in dram__bytes_read.sum"),
        ("bandwidth", "the MODEL has no such metric"),
        ("a,,b", "a name is empty"),
    ],
)
def test_a_wrong_metric_is_an_error_before_anything_is_measured(fitted, name, message):
    done = fitted("run", slower_by(fitted, [0]), "--metric", name, status=2)
    assert message in done.stderr
    assert "100.0" not in done.stdout


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ({"HEDDLE_CUPTI": None}, "NVIDIA GPUs only"),
        ({"HEDDLE_CUPTI": "/no/such/libcupti.so"}, "nvidia-cuda-cupti"),
        ({"HEDDLE_CUPTI": "libm.so.6"}, "lacks cupti"),
        ({"CUDA_INJECTION64_PATH": "profiler.so"}, "another profiler is attached"),
        ({"CLOCKED_FAIL": "cuptiProfilerInitialize 35"}, "NVreg_RestrictProfilingToAdminUsers=0"),
        ({"CLOCKED_FAIL": "cuptiRangeProfilerStart 26"}, "is using this GPU"),
        ({"CLOCKED_FAIL": "cuptiRangeProfilerPopRange 999"}, "from cuptiRangeProfilerPopRange"),
        ({"CLOCKED_FAIL": "cuptiRangeProfilerPushRange 0"}, "the device worker ended"),
        ({"CLOCKED_FAIL": "cuptiProfilerInitialize 0"}, "the device worker ended"),
    ],
    ids=lambda value: " ".join(map(str, value.values())) if isinstance(value, dict) else "",
)
def test_without_counters_the_run_goes_on_and_says_why(fitted, env, message):
    spec = slower_by(fitted, [0], cases='{ axis("n", { 64, 128 }) }')
    variants, (warning,) = run(fitted, spec, "--counters", env=env)
    assert [(v["status"], v["time_us"], "counters" in v) for v in variants] == [("ok", 100, False)] * 2
    assert warning.startswith("no counters: ") and message in warning


@pytest.mark.parametrize(
    "env", [{"CLOCKED_NO_RECORDS": "1"}, {"CLOCKED_FAIL": "cuptiActivityEnable 39"}, {"CUDA_INJECTION64_PATH": "a"}]
)
def test_without_records_events_decide(fitted, env):
    variants, (warning,) = run(fitted, slower_by(fitted, [20, 0]), env={"CLOCKED_BASE_US": "2", **env})
    assert [(v["time_us"], "kernel_us" in v) for v in variants] == [(2, False), (22, False)]
    assert warning.startswith("no kernel time")


def test_once_takes_no_counters_and_says_so(fitted):
    (variant,), (warning,) = run(fitted, slower_by(fitted, [0]), "--once", "--counters")
    assert "counters" not in variant and warning.startswith("no counters: --once")


def test_the_emulator_says_what_it_lacks(heddle):
    done = heddle("run", slower_by(heddle, [0]), "--backend", "emu", "--counters", "--energy")
    assert "no counters: the emulator" in done.stderr and "no energy: the emulator" in done.stderr


@pytest.mark.slow
def test_energy_is_that_of_one_launch_without_the_restoring(fitted):
    spec = slower_by(fitted, [1900, 1900], args=RESTORED)
    variants, _ = run(fitted, spec, "--energy", env={"CLOCKED_WATTS": "300"})
    assert [variant["energy_j"] for variant in variants] == pytest.approx([300 * 2000e-6] * 2, rel=0.05)


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ({"HEDDLE_NVML": "/no/such/libnvidia-ml.so"}, "cannot load NVML"),
        ({"CLOCKED_FAIL": "nvmlDeviceGetTotalEnergyConsumption 3"}, "does not count this GPU's energy"),
        pytest.param({}, "does not move", marks=pytest.mark.slow),
    ],
    ids=["no library", "no counter", "stuck"],
)
def test_without_energy_the_run_goes_on_and_says_why(fitted, env, message):
    variants, (warning,) = run(fitted, slower_by(fitted, [0, 50]), "--energy", env=env)
    assert [(v["status"], "energy_j" in v) for v in variants] == [("ok", False)] * 2
    assert warning.startswith("no energy: ") and message in warning
