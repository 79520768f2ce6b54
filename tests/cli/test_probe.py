"""What `heddle probe` infers, from made-up devices with noise and from recorded curves."""

import math
import random
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

import synthetic

KI, MI, GI = 2**10, 2**20, 2**30
ANALYSIS = Path(__file__).parents[2] / "runtime/probe/lua"
RECORDINGS = Path(__file__).parent.parent / "data/probe"
STRIDES = (4, 8, 16, 32, 48, 64, 96, 128, 192, 256, 384, 512)


@dataclass(frozen=True)
class Model:
    """Caches are (bytes, cycles), from L1 outwards. One misses more and more until `blur` times its size."""

    caches: tuple = ((224 * KI, 40), (24 * MI, 280), (48 * MI, 540))
    dram_cycles: float = 690
    line: int = 128
    sector: int = 32
    blur: float = 1.15

    def cycles(self, footprint, stride=128, first_level=0):
        total, reaching = 0.0, 1.0
        for level, (size, cycles) in list(enumerate(self.caches))[first_level:]:
            held = size * max(1, stride / self.line) if level == 0 else size
            misses = min(1, max(0, math.log(footprint / held) / math.log(self.blur)))
            misses *= min(1, stride / self.sector) if level == 0 else 1
            total, reaching = total + reaching * (1 - misses) * cycles, reaching * misses
        return total + reaching * self.dram_cycles


def chase(footprint, cycles, path="l1", stride=128, **fields):
    case = {"footprint": footprint, "stride": stride, "order": "sequential", "path": path}
    metrics = {"cycles": cycles, "ns": cycles / 2, "measured_mhz": 2000}
    return synthetic.variant({}, 1000, case, bytes=0, metrics=metrics, **fields)


def footprints(per_octave=8, largest=GI):
    return [round(4 * KI * 2 ** (k / per_octave)) for k in range(round(math.log2(largest / (4 * KI)) * per_octave) + 1)]


def measured(model, noise=0.0, seed=0, spikes=0.0):
    draw = random.Random(seed)

    def point(footprint, path="l1", stride=128):
        cycles = model.cycles(footprint, stride, first_level=path == "l2") * math.exp(draw.gauss(0, noise))
        return chase(footprint, cycles * (3 if draw.random() < spikes else 1), path, stride)

    l1_bytes = model.caches[0][0] * max(1, 128 / model.line)
    points = [point(footprint) for footprint in footprints()] + [point(KI * 2**k, "l2") for k in range(4)]
    return points + [point(round(share * l1_bytes) + 4, "l1", s) for share in (0.35, 0.7, 1.4, 8) for s in STRIDES]


def infer(heddle, points, *others):
    path = heddle.write("curves.json", synthetic.document(synthetic.run(points, "latency"), *others))
    return heddle.json("probe", path)["runs"][0]


def by_name(run):
    return {level["name"]: level for level in run["hierarchy"]["levels"] + run["hierarchy"]["paths"]}


def assert_levels(run, model, names, within=0.05):
    assert [level["name"] for level in run["levels"]] == names
    for level, (size, cycles) in zip(run["levels"], [*model.caches, (None, model.dram_cycles)]):
        assert level["cycles"] == pytest.approx(cycles, rel=within)
        assert level["ns"] == pytest.approx(cycles / 2, rel=within)
        assert level.get("bytes") == (size and pytest.approx(size, rel=0.16))


@pytest.mark.parametrize(("noise", "spikes"), [(0, 0), (0.01, 0), (0.025, 0), (0.01, 0.02)])
def test_steps_are_found_through_noise(heddle, noise, spikes):
    for seed in range(8):
        run = infer(heddle, measured(Model(), noise, seed, spikes))
        assert_levels(run, Model(), ["L1", "L2 near", "L2 far", "DRAM"])


@pytest.mark.parametrize(("line", "sector"), [(128, 32), (64, 64), (128, 128), (256, 16)])
def test_line_and_sector(heddle, line, sector):
    model = Model(((32 * KI, 120), (8 * MI, 260)), 600, line, sector)
    run = infer(heddle, measured(model, 0.01))
    assert (run["hierarchy"]["line_bytes"], run["hierarchy"]["sector_bytes"]) == (line, sector)
    assert_levels(run, model, ["L1", "L2", "DRAM"])


@pytest.mark.parametrize(
    "shape",
    [lambda _: 300, lambda size: 40 * (size / KI) ** 0.2, lambda size: 300 + 10 * math.log2(size), lambda s: s / KI],
    ids=["flat", "ramp", "drift", "steep"],
)
@pytest.mark.parametrize("noise", [0, 0.03, 0.15])
def test_a_curve_without_steps_has_no_levels(heddle, shape, noise):
    for seed in range(4):
        draw = random.Random(seed)
        run = infer(heddle, [chase(size, shape(size) * math.exp(draw.gauss(0, noise))) for size in footprints(4)])
        assert run["levels"] == []
        assert "line_bytes" not in run["hierarchy"]
    rows = heddle("probe", "curves.json").stdout.splitlines()
    for name in ("L1", "L2", "DRAM", "texture", "L1 line", "L1 sector"):
        assert any(row.strip().startswith(name) and "not found" in row for row in rows)


def test_a_curve_that_ends_in_l2_does_not_call_it_dram(heddle):
    levels = by_name(infer(heddle, [chase(size, Model().cycles(size)) for size in footprints(largest=4 * MI)]))
    assert [levels[name]["found"] for name in ("L1", "L2", "DRAM")] == [True, False, False]


def test_loads_that_skip_l1_show_none(heddle):
    model = replace(Model(), caches=((1, 1), (4 * MI, 200)))
    points = [chase(size, model.cycles(size, first_level=1), path) for size in footprints() for path in ("l1", "l2")]
    run = infer(heddle, points)
    assert [level["name"] for level in run["levels"]] == ["L2", "DRAM"]


def test_wrong_variants_are_left_out(heddle):
    wrong = [chase(size + 4, 5, status="wrong") for size in footprints()]
    assert_levels(infer(heddle, measured(Model()) + wrong), Model(), ["L1", "L2 near", "L2 far", "DRAM"])


def test_the_drivers_figures_stand_beside_the_curves_and_do_not_steer_them(heddle):
    def moved(spec, case, axes, gbps):
        return synthetic.run([synthetic.variant(axes, 2**31 / gbps / 1000, case)], spec)

    latency = synthetic.run(measured(Model()), "latency")
    latency["device"] |= {"l2_bytes": 7 * MI, "clock_mhz": 1234}
    reads = [(16 * KI, "default", 30000), (16 * KI, "l2", 1), (4 * MI, "l2", 5500), (GI, "l2", 3000)]
    runs = [moved("footprint", {"footprint": size}, {"load": load}, gbps) for size, load, gbps in reads]
    runs.append(moved("transfer", {"bytes": GI, "direction": "to_host"}, {"memory": "pinned"}, 55))
    path = heddle.write("all.json", synthetic.document(latency, *runs))
    run = heddle.json("probe", path)["runs"][0]
    levels = by_name(run)
    assert (levels["L2 far"]["bytes"], levels["L2 far"]["driver_bytes"]) == (pytest.approx(48 * MI, rel=0.1), 7 * MI)
    assert [round(levels[name].get("gbps", 0)) for name in ("L1", "L2 near", "L2 far", "DRAM")] == [
        30000,
        5500,
        0,
        3000,
    ]
    assert run["hierarchy"]["link"] == {"to_host_gbps": pytest.approx(55)}
    printed = heddle("probe", path).stdout
    for text in ("7 MiB", "30,000", "3,352", "2,000 MHz", "1,234 MHz", "55.0 GB/s"):
        assert text in printed


def planned(heddle, number, points):
    """The sweeps of a round, each with its spec's variants. A spec stands in for the command, and prints them."""
    rows = ", ".join(
        '{{ status = "ok", case = {{ footprint = {footprint}, stride = {stride}, path = "{path}" }}, '
        "metrics = {{ cycles = {cycles} }} }}".format(**point["case"], **point["metrics"])
        for point in points
    )
    heddle.write(
        "ask.lua",
        f"""local runs = {{ {{ spec = "latency", variants = {{ {rows} }} }} }}
        local plan = import("main").plan({{ round = {number}, runs = runs, device = {{}} }})
        for _, sweep in ipairs(plan.sweeps) do
          local words = {{ sweep.spec }}
          for k, set in ipairs(sweep.sets) do words[k + 1] = set.name .. "=" .. table.concat(set.values, ",") end
          print(table.concat(words, " --set "))
        end
        return {{ axes = {{ axis("last", {{ plan.last }}) }} }}""",
    )
    lines = [line.split() for line in heddle("space", "ask.lua", "--path", ANALYSIS).stderr.splitlines()]
    return [(words[0], heddle.variants("gen", *words, "--arch", "sm_90")) for words in lines]


def test_the_rounds_home_in_on_the_steps(heddle):
    model, points = Model(((100 * KI, 30), (5 * MI, 200)), 500, blur=1.01), []
    for number in range(3):
        sweeps = planned(heddle, number, points)
        for case in (variant["case"] for spec, variants in sweeps if spec == "latency" for variant in variants):
            cycles = model.cycles(case["footprint"], case["stride"], first_level=case["path"] == "l2")
            points.append(chase(case["footprint"], cycles, case["path"], case["stride"]))
    run = infer(heddle, list({point["id"]: point for point in points}.values()))
    assert [level.get("bytes", 0) for level in run["levels"]] == pytest.approx([100 * KI, 5 * MI, 0], rel=0.025)
    assert (run["hierarchy"]["line_bytes"], run["hierarchy"]["sector_bytes"]) == (128, 32)
    working_sets = sorted({variant["case"]["footprint"] for variant in dict(sweeps)["footprint"]})
    assert working_sets[0] < 50 * KI < 100 * KI < working_sets[-2] < 5 * MI < 100 * MI < working_sets[-1]


def test_results_without_a_latency_run_are_refused(heddle):
    path = heddle.write("copy.json", synthetic.document(synthetic.run([synthetic.variant({}, 5)])))
    assert "latency" in heddle("probe", path, status=2).stderr


def test_without_a_gpu_it_exits_3(heddle):
    hidden = {"CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": "-1"}
    assert "GPU" in heddle("probe", env=hidden, status=3).stderr


@pytest.mark.slow
def test_the_emulator_checks_the_studies_and_finds_nothing(heddle):
    runs = heddle.json("probe", "--backend", "emu")["runs"]
    assert {run["spec"] for run in runs} == {"latency", "footprint", "transfer"}
    assert {variant["status"] for run in runs for variant in run["variants"]} == {"ok"}
    assert runs[0]["levels"] == []


def assert_hopper(run):
    levels = by_name(run)
    assert [level["name"] for level in run["levels"]] == ["L1", "L2 near", "L2 far", "DRAM"]
    for name, least, most in [
        ("L1", 192 * KI, 256 * KI),
        ("texture", 192 * KI, 256 * KI),
        ("L2 far", 40 * MI, 64 * MI),
    ]:
        assert least <= levels[name]["bytes"] <= most
    assert levels["L2 near"]["bytes"] == pytest.approx(levels["L2 far"]["bytes"] / 2, rel=0.25)
    assert (
        levels["shared"]["cycles"] < levels["L1"]["cycles"] < levels["texture"]["cycles"] < levels["L2 near"]["cycles"]
    )
    assert levels["L1"]["gbps"] > levels["L2 near"]["gbps"] > levels["DRAM"]["gbps"]
    assert 0.8 < levels["DRAM"]["gbps"] / levels["DRAM"]["driver_gbps"] < 1
    assert (run["hierarchy"]["line_bytes"], run["hierarchy"]["sector_bytes"]) == (128, 32)
    assert run["hierarchy"]["link"]["both_gbps"] > run["hierarchy"]["link"]["to_device_gbps"] > 1


@pytest.mark.parametrize("path", sorted(RECORDINGS.glob("*.json")), ids=lambda path: path.stem)
def test_recorded_curves(heddle, path):
    assert_hopper(heddle.json("probe", path)["runs"][0])


@pytest.mark.gpu
def test_on_a_gpu(heddle, gpu):
    run = heddle.json("probe")["runs"][0]
    assert run["levels"][-1]["name"] == "DRAM"
    assert heddle.json("report", "latency")["runs"][0]["levels"] == run["levels"]
    if gpu["arch"] == "sm_90":
        assert_hopper(run)
