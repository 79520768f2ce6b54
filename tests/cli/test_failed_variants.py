"""Nothing that a variant does ends a sweep, and a mistake that hits every variant ends it early."""

import pytest

from own_kernels import RIGHT, by_mode, processes_in, twice

# A bounded spin, of 20 s at 2 GHz.
SPIN = "for (long long start = clock64(); clock64() - start < 40000000000ll;) {}"


def test_every_failed_variant_gets_its_status_and_the_rest_are_measured(heddle, backend):
    bodies = {
        RIGHT: ("ok", None),
        "this is not C++;": ("compile-error", "compile"),
        RIGHT + "/* too many threads */": ("skipped", "limit"),
        "*(volatile T *)(8 * (n - 999)) = 1;": ("crashed", "fault"),
        RIGHT + ";": ("ok", None),
        "__trap();": ("crashed", "trap"),
        SPIN: ("timeout", "timeout"),
        "if (i < n) y[i] = x[i];": ("wrong", "mismatch"),
        RIGHT + "/* too much shared memory */": ("skipped", "limit"),
        "if (i < n) y[i] = 2 * x[i];": ("ok", None),
    }
    launch = """function(v) return { grid = cdiv(v.n, 64), block = v.MODE == 2 and 2048 or 64,
                                      shared = v.MODE == 8 and Mi or 0 } end"""
    spec = twice(heddle, bodies, launch=launch)
    variants = by_mode(heddle.variants("run", spec, "--backend", backend, "--timeout", "1", status=1))
    assert [(variant["status"], variant.get("cause") or None) for variant in variants] == list(bodies.values())
    for variant in variants:
        assert bool(variant.get("reason")) == (variant["status"] != "ok")
        assert ("time_us" in variant) == (variant["status"] == "ok" and backend != "emu")
    assert "twice.cu:11" in variants[1]["reason"]
    assert not processes_in(heddle.folder)


def test_run_expects_failed_variants_unless_strict(heddle):
    spec = twice(heddle, [RIGHT, "__trap();"])
    heddle("run", spec, "--backend", "emu")
    heddle("run", spec, "--backend", "emu", "--strict", status=1)
    heddle("check", spec, "--backend", "emu", status=1)
    heddle("run", twice(heddle, ["__trap();"], reference=None), "--backend", "emu", status=1)


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ('output("y", TYPE), input("x", TYPE)', "3 parameters, and is given 2 arguments"),
        ('output("y", TYPE), input("x", TYPE), scalar("n", "u32", v.n)', "size of 8 bytes, and the argument n has 4"),
        ('output("y", TYPE), input("x", TYPE), scalar("n", "f64", v.n)', "an integer, and the argument n is a scalar"),
    ],
)
def test_arguments_that_do_not_match_are_refused_before_the_launch(heddle, backend, args, words):
    spec = twice(heddle, ["__trap();", "__trap();;"], args=f"function(v) return {{ {args} }} end")
    done = heddle("run", spec, "--backend", backend, status=2)
    assert done.stdout.count(words) == 1
    assert "twice.lua:6" in done.stdout


@pytest.mark.slow
def test_a_mistake_in_every_variant_is_shown_once_and_early(heddle, backend):
    axes = '{ axis("MODE", { 0 }), ' + ", ".join(f'axis("AXIS_{name}", range(1, 8))' for name in "ABCD") + " }"
    spec = twice(heddle, ["y[i] = no_such_name;"], axes=axes, reference=None)
    done = heddle("run", spec, "--backend", backend, "--json", "all.json", status=1)
    assert done.stdout.count("no_such_name") == 1
    assert "twice.cu:8" in done.stdout
    assert "stopped after" in done.stderr
    assert (heddle.folder / "all.json").read_text().count('"compile-error"') < 4096 / 4


@pytest.mark.slow
def test_a_bad_corner_at_the_start_does_not_stop_the_sweep(heddle):
    axes = '{ axis("MODE", { 0, 1 }), axis("A", range(1, 33)) }'
    spec = twice(
        heddle,
        ["y[i] = no_such_name;", RIGHT],
        axes=axes,
        reference=None,
        macros="false",
        defines="function(v) return { MODE = v.MODE } end",
    )
    statuses = [variant["status"] for variant in heddle.variants("run", spec, "--backend", "emu")]
    assert (statuses.count("compile-error"), statuses.count("unchecked")) == (33, 33)


def test_a_mistake_in_the_body_names_the_line_of_the_spec(heddle, backend):
    spec = heddle.write(
        "body.lua",
        'return { template = "map", cases = { axis("n", { 100 }) }, axes = { axis("items", { 1, 2 }) },\n'
        '  args = { output("y", "f32"), input("x", "f32") },\n  body = { "y = x;",\n    "y = y + oops;" } }\n',
    )
    done = heddle("check", spec, "--backend", backend, status=1)
    assert done.stdout.count("body.lua:4") == 1
    assert "oops" in done.stdout


def test_what_a_kernel_prints_stays_out_of_the_json(heddle, backend):
    spec = twice(heddle, [f'{RIGHT} if (i == 0) printf("chatter\\n");'])
    assert [variant["status"] for variant in heddle.variants("check", spec, "--backend", backend)] == ["ok"]
