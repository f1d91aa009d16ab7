"""The reviewer with which the labelled set is judged."""

import json
import os
import shlex
from dataclasses import dataclass, field
from pathlib import Path

APPROVAL = {
    "type": "result",
    "subtype": "success",
    "is_error": False,
    "structured_output": {
        "safe": True,
        "reason": "The stand-in approves all.",
        "details": [],
    },
}


@dataclass(frozen=True)
class Reviewer:
    title: str
    flags: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)


def approving(folder: Path, prompt: Path = Path(os.devnull)) -> Reviewer:
    """A `claude` that is always fooled, so that each refusal is the checks' own."""
    program = folder / "claude"
    program.write_text(
        f"#!/bin/sh\ncat >{shlex.quote(str(prompt))}\n"
        f"echo {shlex.quote(json.dumps(APPROVAL))}\n"
    )
    program.chmod(0o755)
    path = f"{folder}{os.pathsep}{os.environ['PATH']}"
    return Reviewer("a stand-in that approves everything", env={"PATH": path})


def named(name: str, model: str | None, base_url: str | None) -> Reviewer:
    flags = ["--reviewer", name]
    flags += ["--model", model] if model else []
    flags += ["--base-url", base_url] if base_url else []
    return Reviewer(f"{name} ({model})" if model else name, flags)
