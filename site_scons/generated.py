"""Builders for the C files that the build writes: embedded files, the joined checker and the list of commands."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any


def embed(target: Sequence[Any], source: Sequence[Any], env: Any) -> None:
    """Write the sources as a table of `Embedded` (gen/base/embedded.h), named by $TABLE."""
    lines = ['#include "gen/base/embedded.h"']
    rows = []
    for number, node in enumerate(source):
        data = node.get_contents()
        lines.append(f"static const unsigned char file_{number}[] = {{{','.join(map(str, data + bytes(1)))}}};")
        rows.append(f'{{"{node.name}", (const char *)file_{number}, {len(data)}}},')
    lines += [f"const Embedded {env['TABLE']}[] = {{", *rows, "{0}};", ""]
    Path(str(target[0])).write_text("\n".join(lines))


def join_sources(target: Sequence[Any], source: Sequence[Any], env: Any) -> None:
    """Write the C files among the sources as one text, with each of the project's headers in it once."""
    root, seen = Path(env.Dir("#").abspath), set()

    def text_of(path: Path) -> str:
        if path in seen:
            return ""
        seen.add(path)
        text = path.read_text().replace("#pragma once\n", "")
        return re.sub(r'^#include "(.+)"\n', lambda match: text_of(root / match[1]), text, flags=re.MULTILINE)

    paths = [Path(node.srcnode().abspath) for node in source]
    Path(str(target[0])).write_text("\n".join(text_of(path) for path in paths if path.suffix == ".c"))


def list_commands(target: Sequence[Any], source: Sequence[Any], env: Any) -> None:
    """Write `commands` (cli/command.h) from a value that holds their names."""
    names = [f"command_{name}" for name in source[0].read()]
    lines = ['#include "cli/command.h"', *(f"extern const Command {name};" for name in names)]
    lines += ["const Command *const commands[] = {", *(f"&{name}," for name in names), "NULL};", ""]
    Path(str(target[0])).write_text("\n".join(lines))
