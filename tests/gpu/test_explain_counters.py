"""`heddle explain` against Nsight Compute's counters, on the same variants at the same sizes.

Each variant gets a size of its own, so the grid of a profiled launch says which variant it is.
"""

import csv
import json
import shutil
import subprocess

import pytest

from conftest import HEDDLE

pytestmark = pytest.mark.gpu

GLOBAL = "l1tex__t_{}_pipe_lsu_mem_global_op_{}.sum"
SECTOR_METRICS = [GLOBAL.format(what, op) for what in ("sectors", "requests") for op in ("ld", "st")]
# The hardware's own count of conflicts includes collisions with L1's fills, which no address explains.
WAVEFRONTS = ["memory_l1_wavefronts_shared", "memory_l1_wavefronts_shared_ideal"]
SHARED_REQUESTS = [f"smsp__inst_executed_op_shared_{op}_pred_on_any.sum" for op in ("ld", "st")]
FIRST_GRID, GRID_STEP, BLOCK = 65, 4, 128  # odd grids keep the sizes distinct

BASE = {"type": "f32", "stride": 1, "offset": 0, "staging": "local", "layout": "coalesced", "width": 1, "items": 4}
GLOBAL_MAPS = [
    *({"layout": layout, "width": width} for layout in ("coalesced", "linear", "warp") for width in (1, 2, 4)),
    *({"stride": stride} for stride in (2, 3, 4, 8, 16)),
    *({"offset": offset} for offset in (1, 7, 8)),
    {"offset": 1, "width": 4},
    {"offset": 5, "stride": 2},
    {"layout": "linear", "items": 3},
    {"layout": "linear", "items": 2, "stride": 2},
    {"type": "u8"},
    {"type": "f64", "offset": 1},
]
SHARED_MAPS = [{"staging": "shared", "layout": "linear", "width": width} for width in (1, 2, 4)]
TRANSPOSES = [
    *({"method": method, "width": 1} for method in ("naive", "shared", "padded", "swizzled")),
    *({"method": method, "width": 4} for method in ("shared", "padded")),
]
BANKS = [
    *({"type": "u32", "stride": stride, "padding": padding} for stride in (2, 32) for padding in (0, 1)),
    {"type": "u64", "stride": 4, "padding": 0},
]


def lua(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name} = {lua(item)}" for name, item in value.items()) + "}"
    return "{" + ", ".join(map(lua, value)) + "}" if isinstance(value, list) else json.dumps(value)


def spec_text(template, rows, cases, fields):
    """A spec whose variants are exactly `rows`. Its first case differs in each."""

    def dimensions(names):
        return ", ".join(f'axis("{name}", {lua(list(dict.fromkeys(row[name] for row in rows)))})' for name in names)

    return f"""local rows = {{}}
    for _, row in ipairs({lua(rows)}) do rows[row.{cases[0]}] = row end
    local rules = {{}}
    for _, name in ipairs({lua(list(rows[0]))}) do
      rules[#rules + 1] = rule(name, function(v) return v[name] == rows[v.{cases[0]}][name] end)
    end
    return {{ about = "Chosen variants", template = "{template}", rules = rules, {fields}
      cases = {{ {dimensions(cases)} }}, axes = {{ {dimensions(name for name in rows[0] if name not in cases)} }} }}"""


class Contest:
    """Some specs, and for each of their variants its grid and what sets it apart."""

    def __init__(self, heddle):
        self.heddle, self.specs, self.variants = heddle, [], {}

    def add(self, template, choices, complete, cases, fields=""):
        rows = []
        for choice in choices:
            grid = FIRST_GRID + GRID_STEP * len(self.variants)
            rows.append(complete(choice, grid))
            label = " ".join([template, *(f"{name}={value}" for name, value in choice.items())])
            self.variants[f"counted_{template}", rows[-1][cases[0]]] = grid, label
        self.specs.append(self.heddle.write(f"counted_{template}.lua", spec_text(template, rows, cases, fields)))

    def add_maps(self, choices):
        def complete(choice, grid):
            row = {**BASE, **choice, "block": BLOCK}
            return {**row, "n": grid * BLOCK * row["items"] * row["width"]}

        fields = 'body = "c = a;", args = function(v) return { output("c", v.type), input("a", v.type) } end,'
        self.add("map", choices, complete, ["n", "type", "stride", "offset"], fields)

    def profile(self, metrics):
        """The counters of each variant's kernel, by the grid that it was given."""
        log = self.heddle.folder / "ncu.csv"
        ncu = ["ncu", "--clock-control", "none", "--cache-control", "none", "--target-processes", "all"]
        ncu += ["--kernel-name", "regex:hd_(map|transpose|banks)", "--metrics", ",".join(metrics)]
        ncu += ["--csv", "--print-units", "base", "--log-file", log]
        command = [*ncu, HEDDLE, "check", *self.specs, "--jobs", "4", "--timeout", "60"]
        done = subprocess.run(
            command,
            check=False,
            cwd=self.heddle.folder,
            env=self.heddle.env,
            capture_output=True,
            text=True,
            timeout=120,
        )
        report = log.read_text() if log.exists() else ""
        if "ERR_NVGPUCTRPERM" in report:
            pytest.skip("this user may not read the GPU's counters")
        assert done.returncode == 0, f"{done.stdout}\n{done.stderr}\n{report[-2000:]}"
        counters = {}
        for row in csv.DictReader(line for line in report.splitlines() if line.startswith('"')):
            grid = int(row["Grid Size"].strip("()").split(",")[0])
            nearest = grid - (grid - FIRST_GRID + 1) % GRID_STEP + 1  # a peeled head may add or save a block
            value = row["Metric Value"].split()[0].replace(",", "")
            counters.setdefault(nearest, {})[row["Metric Name"]] = 0.0 if value == "n/a" else float(value)
        assert len(counters) == len(self.variants), report[-2000:]
        return counters

    def compare(self, metrics, capsys):
        explain = [HEDDLE, "explain", *self.specs, "--json", "explained.json", "--jobs", "8"]
        with subprocess.Popen(explain, cwd=self.heddle.folder, env=self.heddle.env, stdout=subprocess.DEVNULL) as busy:
            counters = self.profile(metrics)
        assert busy.returncode == 0
        lines, misses = [], []
        for run in json.loads((self.heddle.folder / "explained.json").read_text())["runs"]:
            for variant in run["variants"]:
                grid, label = self.variants.pop((run["spec"], variant["case"].get("n") or variant["case"]["rows"]))
                pairs = figure_pairs(variant, counters[grid], run["spec"] == "counted_map")
                lines.append(f"{label:46}" + "".join(f"  {name} {a:6.3f} {b:6.3f}" for name, a, b in pairs))
                misses += [
                    f"{label}: {name}"
                    for name, a, b in pairs
                    if a != pytest.approx(b, rel=0.02, abs=0.02 * (name == "conflicts"))
                ]
        with capsys.disabled():
            print("\nexplain, then Nsight Compute", *lines, sep="\n")
        assert not misses and not self.variants


def figure_pairs(variant, counted, each_byte_once):
    pairs = []
    for kind, op in ("load", "ld"), ("store", "st"):
        sectors = counted[GLOBAL.format("sectors", op)]
        pairs.append((kind, variant[f"{kind}_sectors_per_request"], sectors / counted[GLOBAL.format("requests", op)]))
        if each_byte_once:
            useful = variant["case"]["n"] * int(variant["case"]["type"][1:]) // 8
            pairs.append(("used", variant[f"{kind}_efficiency"], useful / (32 * sectors)))
    if WAVEFRONTS[0] in counted:
        requests = sum(counted[name] for name in SHARED_REQUESTS)
        extra = counted[WAVEFRONTS[0]] - counted[WAVEFRONTS[1]]
        pairs.append(("conflicts", variant.get("bank_conflicts", 0), extra / max(requests, 1)))
    return pairs


@pytest.fixture
def contest(heddle, gpu):
    if gpu["backend"] != "cuda" or not shutil.which("ncu"):
        pytest.skip("needs an NVIDIA GPU and ncu")
    return Contest(heddle)


def test_sectors_agree_with_the_counters(contest, capsys):
    contest.add_maps(GLOBAL_MAPS)
    contest.compare(SECTOR_METRICS, capsys)


def test_bank_conflicts_agree_with_the_counters(contest, capsys):
    contest.add_maps(SHARED_MAPS)
    contest.add(
        "transpose",
        TRANSPOSES,
        lambda choice, grid: {**choice, "rows": 32 * grid, "columns": 32},
        ["rows", "columns"],
        'args = { output("b", "f32"), input("a", "f32") },',
    )
    contest.add(
        "banks",
        BANKS,
        lambda choice, grid: {**choice, "n": BLOCK * grid, "block": BLOCK, "reads": 32},
        ["n", "type", "stride", "reads"],
    )
    contest.compare(SECTOR_METRICS + WAVEFRONTS + SHARED_REQUESTS, capsys)
