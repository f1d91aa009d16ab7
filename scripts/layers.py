"""Fails if a folder of src/ uses one that comes after it.

python3 scripts/layers.py [SRC]
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ORDER = [
    "source",
    "shell",
    "facts",
    "checks",
    "review",
    "install",
    "history",
    "report",
    "app",
]

# Comments and literals, which may hold anything.
INERT = re.compile(
    r"""//[^\n]*|/\*.*?\*/|\bb?r(\#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.[^']*|[^'\\])'""",
    re.DOTALL,
)
TOKEN = re.compile(r"\w+|::|\S")


def reached(tokens: list[str], at: int, module: list[str]) -> Iterator[str]:
    """The first name below the crate's root, for each path of the use tree that starts at `at`."""
    if tokens[at] == "{":
        depth = 0
        for index in range(at, len(tokens)):
            depth += {"{": 1, "}": -1}.get(tokens[index], 0)
            if depth == 0:
                return
            if depth == 1 and tokens[index] in "{," and tokens[index + 1] != "}":
                yield from reached(tokens, index + 1, module)
    elif tokens[at] in ("crate", "super") and tokens[at + 1] == "::":
        yield from reached(tokens, at + 2, module[:-1] if tokens[at] == "super" else [])
    else:
        yield module[0] if module else tokens[at]


def uses(text: str, module: list[str]) -> Iterator[tuple[int, str]]:
    """Each line and folder that a `crate::` or `super::` path leads to."""
    code = INERT.sub(lambda found: "\n" * found[0].count("\n"), text)
    found = list(TOKEN.finditer(code))
    tokens = [token[0] for token in found]
    # For each open brace, the module that it begins, if it does.
    braces: list[str] = []
    for at, token in enumerate(tokens):
        if token == "{":
            braces.append(tokens[at - 1] if tokens[at - 2] == "mod" else "")
        elif token == "}":
            braces.pop()
        elif (
            token in ("crate", "super")
            and tokens[at + 1] == "::"
            and tokens[at - 1] != "::"
        ):
            line = code.count("\n", 0, found[at].start()) + 1
            for name in reached(tokens, at, module + [name for name in braces if name]):
                yield line, name


def faults(src: Path) -> Iterator[str]:
    for path in sorted(src.rglob("*.rs")):
        module = [
            part
            for part in path.relative_to(src).with_suffix("").parts
            if part != "mod"
        ]
        if module in (["lib"], ["main"]):
            continue
        if module[0] not in ORDER:
            yield f"{path}: {module[0]} has no place in the order of scripts/layers.py"
            continue
        # What the root itself holds comes from the last folder.
        allowed = ORDER[: ORDER.index(module[0]) + 1]
        for line, name in uses(path.read_text(encoding="utf-8"), module):
            if name not in allowed and module[0] != ORDER[-1]:
                yield f"{path}:{line}: {module[0]} uses {name}, which comes after it"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1] if sys.argv[1:] else "src"))) or None)
