"""Which of a source's own headers an export writes in, and where it keeps to the machine code."""

import re

import pytest
from test_export import HOST_COMPILER, call, export_one

INCLUDING = """return { source = "k.cu", entry = "k", cases = { axis("n", { 64 }) }, axes = { axis("BLOCK", { 64 }) },
  options = { '-DGIVEN="two.h"' }, launch = { grid = 1, block = 64 }, args = { output("y", "f32") },
  expect = { y = function() return 2 end } }"""
CHOOSING = "#if BLOCK == 64\n#define NAME %s\n#else\n#define NAME %s\n#endif\n#include NAME\n"
RENAMING = '#undef NAME\n#define NAME "two.h"\n#include "once.h"\n#include NAME'
POPPING = """#define NAME "two.h"
#pragma push_macro("NAME")
#undef NAME
#define NAME "three.h"
#pragma pop_macro("NAME")
#include NAME"""


def export_with_includes(heddle, lines):
    headers = {"two.h": "#define F 2\n", "three.h": "#define F 3\n", "real/two.h": "#define F 3\n"}
    headers["real/outer.h"] = '#include "two.h"\n'
    headers["again.h"] = '#ifndef AGAIN\n#define AGAIN\n#include "again.h"\n#else\n#define F 2\n#endif\n'
    headers["once.h"] = '#pragma once\n#include "once.h"\n#define NAME "three.h"\n'
    headers["guarded.h"] = '#ifndef GUARD\n#define GUARD\n#if 1\n#include "guarded.h"\n#else\n#endif\n#endif\n'
    headers["there.h"] = '#ifdef BACK\n#define F 2\n#else\n#include "back.h"\n#endif\n'
    headers["back.h"] = '#define BACK\n#include "there.h"\n'
    headers["twin.h"] = headers["real/twin.h"] = '#pragma once\n#include "term.h"\n'
    headers.update({"term.h": "+ 1\n", "real/term.h": "+ 10\n", "operator.h": '_Pragma( "once" )\n#define F 2\n'})
    headers["maybe_once.h"] = "#ifdef NEVER\n#pragma once\n#endif\n+ 100\n"
    headers["plus.h"] = "// a guard\n#if !defined(PLUS)\n#define PLUS\n+ 1000\n#endif\n"
    headers["before.h"] = "+ 1\n#ifndef BEFORE\n#define BEFORE\n#endif\n"
    headers["after.h"] = "#ifndef AFTER\n#define AFTER\n#endif\n+ 1\n"
    headers["level.h"] = '#ifndef DEEP\n#ifndef LEVEL\n#define LEVEL\n#include "level.h"\n#endif\n#endif\n'
    headers["wide.h"] = f"// {'x' * (1 << 20)}\n"
    for k in range(24):
        headers[f"layer{k}.h"] = "#pragma once\n" + "".join(f'#include "layer{j}.h"\n' for j in reversed(range(k)))
    for name, text in headers.items():
        heddle.write(name, text)
    (heddle.folder / "link.h").symlink_to("real/outer.h")
    heddle.write("k.cu", lines + "\n__global__ void k(float *y) { y[threadIdx.x] = F; }\n")
    return export_one(heddle, heddle.write("k.lua", INCLUDING), "sm_90")


@pytest.mark.slow
@pytest.mark.parametrize(
    "lines",
    [
        '#include "link.h"',
        "#if defined(GIVEN)\n#include GIVEN\n#endif",
        "#include <real//..//two.h>",
        '#define COLOR "red"\n__device__ const char *text = COLOR"(";\n#include "two.h"',
        '#if 0\nR"old"\n#endif\n#include "two.h"',
        '__device__ const wchar_t *text = LR"(\n#include "three.h"\n)";\n#include "two.h"',
        '#define NAME "three.h"\n#undef NAME\n#define NAME LATER\n#define LATER "two.h"\n#include NAME',
        '#ifdef NEVER\n#include NEVER\n#endif\n#include "two.h"',
        CHOOSING % ("<cuda_fp16.h>", "<cuda_bf16.h>") + '#include "two.h"',
        '#define STD(x) <cuda/std/x>\n#include STD(cstdint)\n#include "two.h"',
        '#include "once.h"\n#include "guarded.h"\n#if __has_include ("two.h") && 1 < 2\n#include "two.h"\n#endif',
    ],
    ids=[
        "link",
        "option",
        "slashes",
        "ends in R",
        "not raw",
        "raw",
        "redefined",
        "unset",
        "libraries",
        "made",
        "guards",
    ],
)
def test_the_header_that_the_compiler_read_is_written_in(heddle, lines):
    text = export_with_includes(heddle, lines).read_text()
    assert "#define F 2" in text and "#define F 3" not in text and "// This source" not in text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lines", "total"),
    [
        ("twin.h, real/twin.h, real/../twin.h, layer23.h", 11),
        ("maybe_once.h, maybe_once.h, before.h, before.h, after.h, after.h", 204),
        ("#ifdef NEVER, twin.h, plus.h, #else, twin.h, #endif, plus.h, twin.h, plus.h, #undef PLUS, plus.h", 2001),
        ('#pragma push_macro("PLUS"), plus.h, #pragma pop_macro("PLUS"), plus.h', 2000),
    ],
    ids=["once", "no guards", "guards", "popped"],
)
def test_a_header_counts_as_often_as_it_did(heddle, lines, total):
    includes = re.sub(r"\S+\.h", r'#include "\g<0>"', lines).replace(", ", "\n")
    source = export_with_includes(heddle, f"enum {{ F = 2, N = 0\n{includes}\n}};\nstatic_assert(N == {total});")
    assert "// This source" not in source.read_text()
    call(*HOST_COMPILER, "-DHEDDLE_NO_MAIN", "-fsyntax-only", source)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lines", "why"),
    [
        (CHOOSING % ('"two.h"', '"three.h"'), "only a preprocessor can name"),
        ('#if 1\n#include "once.h"\n#endif\n' + RENAMING, "only a preprocessor can name"),
        (POPPING, "only a preprocessor can name"),
        ('#define HAS(x) __has_include(x)\n#if HAS("two.h")\n#define F 2\n#endif', "tests for a header"),
        ("#define HAS(x) __has_include(x)\n#if HAS(GIVEN)\n#define F 2\n#endif", "tests for a header"),
        ('#define HAS(x) __has_include(x)\n#define F (1 + 1)\n#define HAVE HAS("two.h")', "tests for a header"),
        ('#include "level.h"\n#define F 2', "includes itself"),
        ('#include "operator.h"', "_Pragma"),
        ('#include "wide.h"\n' * 9 + '#include "two.h"', "too large"),
        ('#include "again.h"', "includes itself"),
        ('#include "there.h"', "includes itself"),
    ],
    ids=["chosen", "once", "popped", "tested", "named", "defined", "level", "operator", "large", "again", "mutual"],
)
def test_headers_that_take_a_preprocessor_leave_the_checked_machine_code(heddle, lines, why):
    text = export_with_includes(heddle, lines).read_text()
    assert re.search(f"// This source .*{why}.*\n#if HEDDLE_CAN_LOAD\n", text) and "#define F 3" not in text
