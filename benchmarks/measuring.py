"""What the benchmarks share: a command's cost, and a table in Markdown."""

import subprocess
from collections.abc import Iterator
from typing import Any

Row = dict[str, Any]


def usage(*arguments: object) -> tuple[float, float]:
    """A command's processor seconds and peak resident megabytes, on Linux."""
    line = ["/usr/bin/time", "-f", "%U %S %M", "realbm", "--quiet", *map(str, arguments)]
    last = subprocess.run(line, check=True, stderr=subprocess.PIPE, text=True).stderr.splitlines()[-1]
    user, system, kilobytes = map(float, last.split())
    return user + system, kilobytes / 1000


def print_table(rows: Iterator[Row]) -> None:
    for index, row in enumerate(rows):
        if index == 0:
            print("| " + " | ".join(row) + " |\n" + "|---" * len(row) + "|")
        print(
            "| "
            + " | ".join(f"{cell:.5g}" if isinstance(cell, float) else str(cell) for cell in row.values())
            + " |",
            flush=True,
        )
