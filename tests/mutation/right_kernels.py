"""The right kernels that mutants are made of."""

from dataclasses import dataclass, field

INTEGERS = ["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64"]
FLOATS = ["f32", "f64", "f16", "bf16", "f8e4m3", "f8e5m2"]
TYPES = [*INTEGERS, "bool", *FLOATS]
PLAIN = "plain source"

# The sizes after which the checker changes its way; docs/mutation.md says what each is.
THRESHOLDS = [3, 128, 255, 4096, 1 << 16, 1 << 20, 1 << 23, 1 << 24]


@dataclass
class RightKernel:
    template: str
    spec: str  # a shipped one, or files/right_SPEC.lua; for plain source, the form in blend.lua
    oracle: str  # reference, expect or both
    values: dict = field(default_factory=dict)  # of its cases
    terms: int = 1  # how many floats a result adds up, in an order of its own
    most_mutants: int = 1 << 16  # few, where each takes seconds

    @property
    def type(self):
        return self.values.get("type", "the spec's own")


def typed(template, spec, oracle, types, terms=1, **values):
    return [RightKernel(template, spec, oracle, {**values, "type": name}, terms) for name in types]


def of_templates():
    """The first kernel of each template is the short round's."""
    return [
        *typed("map", "triad", "both", ["f32", "f64", "f16", "bf16"], n=4099),
        *typed("map", "scale", "reference", ["f32", "f8e4m3", "f8e5m2", "i16"], n=255),
        *typed("map", "copy", "expect", ["u8", "bool", "i64"], n=4097),
        RightKernel("map", "bias_gelu", "both"),
        RightKernel("map", "stride", "expect", {"n": 1031, "stride": 4, "access": "update"}),
        RightKernel("map", "offset", "reference", {"n": 1031, "offset": 3}),
        RightKernel("map", "scale", "expect", {"n": (1 << 20) + 4099, "type": "f32"}, most_mutants=8),
        *typed("reduce", "sum", "reference", ["f32", "f64", "f16", "bf16", "u8", "i32", "u64"], 20011, n=20011),
        *typed("reduce", "sum", "reference", ["f32", "f8e4m3"], 255, n=255),
        *typed("reduce", "dot", "both", ["f32", "f64"], 20011, n=20011),
        RightKernel("reduce", "sum", "reference", {"n": (1 << 20) + 1, "type": "f32"}, 1 << 20, most_mutants=8),
        RightKernel("reduce", "scan", "expect", {"n": 20011}),
        RightKernel("select", "select", "reference", {"order": "ordered"}),
        RightKernel("select", "select", "expect", {"order": "ordered"}),
        RightKernel("select", "select", "reference", {"order": "unordered"}),
        RightKernel("select", "select", "expect", {"order": "unordered"}),
        RightKernel("records", "particles", "reference"),
        RightKernel("records", "particles", "expect"),
        *typed("transpose", "transpose", "expect", ["f32", "i8"], rows=66, columns=100),
        *typed("transpose", "transpose", "reference", ["f64", "bf16", "u16"], rows=66, columns=100),
        *typed("gather", "gather", "expect", ["f32", "u8"], order="random", window=0),
        *typed("gather", "gather", "reference", ["f16"], order="window", window=32),
        *typed("scatter", "scatter", "reference", ["f64", "f8e5m2"], order="random", window=0),
        *typed("scatter", "scatter", "expect", ["u32"], order="window", window=32),
        *typed("permute", "permute", "reference", ["f32", "u8"], permutation="33x100x3_201"),
        *typed("permute", "permute", "reference", ["bf16", "i64"], permutation="67x70_10"),
        *typed("stencil", "stencil", "reference", ["f32", "f16", "i32"], points=7, side=19),
        *typed("stencil", "stencil", "reference", ["f32", "f64"], points=25, side=13),
        *typed("prefix", "prefix_sum", "both", ["f32", "f64", "bf16"], 5003, n=5003),
        *typed("prefix", "prefix_sum", "expect", ["u32", "i8"], n=5003),
        RightKernel("group", "histogram", "reference", {"n": 9001, "keys": "uniform"}),
        RightKernel("group", "histogram", "expect", {"n": 9001, "bins": 8}),
        *typed("group", "weights", "reference", ["f32", "f64", "f16"], 10000),
        RightKernel("group", "join", "reference"),
        RightKernel("group", "join", "expect"),
        *typed("rows", "softmax", "both", ["bf16", "f32", "f16"], n=3000, length=301),
        *typed("rows", "rmsnorm", "reference", ["f32", "f8e4m3"], n=9000, length=4097),
        *typed("rows", "layernorm", "both", ["f32", "bf16"], n=3000, length=128),
        *typed("rows", "column_sum", "reference", ["f32", "f64", "f16", "i32"], 250, n=9000, columns=36),
        *typed("rows", "column_sum", "reference", ["f32"], 150001, n=300002, columns=2),
        RightKernel("banks", "banks", "reference"),
        RightKernel("banks", "banks", "expect", {"stride": 2, "padding": 0}),
        RightKernel("footprint", "footprint", "reference", {"footprint": 4112, "traffic": 70000}),
        RightKernel("footprint", "footprint", "expect"),
        RightKernel("latency", "latency", "reference", {"footprint": 4740, "path": "shared"}),
        RightKernel("latency", "latency", "expect", {"footprint": 4740, "path": "l1"}),
        RightKernel("transfer", "transfer", "reference", {"direction": "round_trip"}),
        RightKernel("transfer", "transfer", "expect", {"direction": "both", "bytes": 37}),
    ]


def plain(form, oracle, name, n, most_mutants=1 << 16):
    return RightKernel(PLAIN, form, oracle, {"type": name, "n": n}, most_mutants=most_mutants)


def forms_of(name):
    if name not in FLOATS:
        return ["output", "update", "unordered"]
    return ["output", "update", "masked", *(["tiny"] if name in ("f32", "f64", "bf16") else [])]


def small_plain(random):
    """Every type under each oracle, and each small size under each."""
    sizes = [size + above for size in THRESHOLDS if size <= 1 << 16 for above in (0, 1)]
    kernels = []
    for oracle in ("reference", "expect"):
        random.shuffle(sizes)
        for k, name in enumerate(TYPES):
            kernels.append(plain(random.choice(forms_of(name)), oracle, name, sizes[k % len(sizes)]))
    return kernels


def large_plain():
    return [
        plain("update", "expect", "f32", (1 << 20) + 1, 16),
        plain("output", "expect", "u8", (1 << 20) + 1, 16),
        plain("output", "expect", "f16", (1 << 20) + 1, 16),
        plain("update", "expect", "f8e4m3", (1 << 20) + 1, 16),
        plain("output", "expect", "bool", (1 << 20) + 1, 16),
        plain("masked", "expect", "f64", (1 << 20) + 1, 16),
        plain("output", "expect", "f32", 1 << 20, 8),
        plain("unordered", "expect", "u32", 1 << 20, 4),
        plain("output", "both", "bf16", (1 << 20) + 1, 8),
        plain("update", "expect", "i16", 1 << 23, 4),
        plain("update", "expect", "u16", (1 << 23) + 1, 4),
        plain("unordered", "reference", "u32", 1 << 24, 2),
        plain("unordered", "reference", "i32", (1 << 24) + 1, 2),
    ]


def short_round(random):
    firsts = {kernel.template: kernel for kernel in reversed(of_templates())}
    return [*firsts.values(), *small_plain(random), plain("update", "expect", "u8", (1 << 20) + 1, 4)]


def long_round(random):
    return [*of_templates(), *small_plain(random), *small_plain(random), *large_plain()]
