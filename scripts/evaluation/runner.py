"""Builds the binary, confines the evaluation, and runs lgtmit on one script."""

import json
import os
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn, TypeVar

CHECKOUT = Path(__file__).resolve().parents[2]

# Longer than all of lgtmit's own deadlines together: reaching it is a hang.
DEADLINE_SECONDS = 600

Json = dict[str, Any]
Item = TypeVar("Item")
Result = TypeVar("Result")


class EvalError(Exception):
    """A fault in the evaluation's input or set-up, worded for its user."""


@dataclass(frozen=True)
class Ran:
    """What one run of lgtmit left."""

    status: int | None
    """None if it hung."""
    report: Json
    """Empty if it printed none."""
    stderr: str
    seconds: float

    @property
    def last_words(self) -> str:
        lines = self.stderr.strip().splitlines()
        return lines[-1] if lines else f"exit status {self.status}"


@dataclass(frozen=True)
class Runner:
    binary: Path
    jobs: int

    def run(
        self, script: Path, flags: Sequence[str], env: Mapping[str, str] | None = None
    ) -> Ran:
        """Asks for the JSON report. The script goes in on stdin, so its path is no hint."""
        command = [str(self.binary), *flags, "--format", "json", "--file", "-"]
        env = {**os.environ, **(env or {})}
        start = time.monotonic()
        try:
            done = subprocess.run(
                command,
                input=script.read_bytes(),
                capture_output=True,
                env=env,
                # The script starts where lgtmit does, and may install there.
                cwd=env.get("HOME"),
                timeout=DEADLINE_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return Ran(None, {}, "lgtmit hung", time.monotonic() - start)
        seconds = time.monotonic() - start
        try:
            report = json.loads(done.stdout)
        except ValueError:
            report = {}
        return Ran(
            done.returncode, report, done.stderr.decode(errors="replace"), seconds
        )

    def each(
        self, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> list[Result]:
        with ThreadPoolExecutor(self.jobs) as pool:
            return list(pool.map(work, items))


def build() -> Path:
    """Builds the release binary and returns its path."""
    command = ["cargo", "build", "--release", "--locked", "--workspace"]
    try:
        built = subprocess.run(
            [*command, "--message-format=json-render-diagnostics"],
            cwd=CHECKOUT,
            stdout=subprocess.PIPE,
            check=True,
        )
    except (OSError, subprocess.CalledProcessError) as error:
        raise EvalError(
            "cannot build lgtmit: run scripts/quickstart, or pass --binary"
        ) from error
    for line in built.stdout.splitlines():
        message = json.loads(line)
        if message.get("executable") and message["target"]["name"] == "lgtmit":
            return Path(message["executable"])
    raise EvalError("cargo built no lgtmit binary")


def is_confined() -> bool:
    """Whether this process already runs under scripts/confined."""
    return Path.home().parent.name.startswith("lgtmit-confined.")


def confine(arguments: Sequence[str]) -> NoReturn:
    """Starts the evaluation again with no network, no privileges and a scratch HOME."""
    confined = str(CHECKOUT / "scripts" / "confined")
    os.execv(confined, [confined, str(CHECKOUT / "scripts" / "eval"), *arguments])
