"""Reads and prints tables."""

import csv
from collections.abc import Sequence
from pathlib import Path

from .runner import EvalError


def read_tsv(path: Path, columns: Sequence[str]) -> list[dict[str, str]]:
    """The rows of a table whose first line names at least `columns`."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, ValueError) as error:
        raise EvalError(f"cannot read {path}: {error}") from error
    rows = list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
    for number, row in enumerate(rows, start=2):
        for column in columns:
            if not row.get(column):
                raise EvalError(f"{path}, line {number}: no {column}")
    return rows


def print_table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Prints Markdown that also lines up in a terminal."""
    cells = [
        [printable(cell).replace("|", "\\|") for cell in row] for row in [head, *rows]
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    for row in cells:
        padded = (cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        print("| " + " | ".join(padded) + " |")
    print()


def printable(text: str) -> str:
    """Escapes what a traced script could use to drive the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def rate(count: int, total: int) -> str:
    return f"{count}/{total} ({count / total:.1%})" if total else "-"
