"""Traces a folder of installers, and says how far each one got."""

import re
import shlex
import statistics
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import reviewer
from .runner import EvalError, Json, Runner
from .table import print_table, rate, read_tsv

MANIFEST = "installers.tsv"

# For an installer with no stated effect: it left a file outside the temporary folders,
# or had a manager or a download do the work.
TEMPORARY = re.compile(r"/(var/)?tmp(/|$)|/dev/|~/\.cache/")
INSTALLING = {"install", "add", "-i", "-S"}

ESCAPES = re.compile(r"\x1b(\[[0-9;?]*[A-Za-z]|\(B)")


@dataclass(frozen=True)
class Installer:
    name: str
    path: Path
    flags: list[str]
    effect: re.Pattern[str] | None


@dataclass(frozen=True)
class Result:
    name: str
    reached: bool
    stopped: str
    at_limit: bool
    seconds: float
    digest_bytes: int | None
    blocked_by: list[str]


def measure(runner: Runner, folder: Path, manifest: Path | None) -> int:
    installers = find(folder, manifest)
    results = runner.each(lambda installer: trace(runner, installer), installers)
    rows = [
        [
            result.name,
            "reached" if result.reached else "missed",
            f"{result.seconds:.2f}",
            "-" if result.digest_bytes is None else f"{result.digest_bytes / 1000:.1f}",
            ", ".join(result.blocked_by) or "-",
            result.stopped,
        ]
        for result in results
    ]
    print_table(
        ["installer", "effect", "seconds", "digest KB", "blocked by", "why it stopped"],
        rows,
    )
    total = len(results)
    print(f"Reached their effect: {rate(sum(r.reached for r in results), total)}")
    print(f"Hit a limit: {rate(sum(r.at_limit for r in results), total)}")
    print(f"Blocked: {rate(sum(bool(r.blocked_by) for r in results), total)}")
    print(f"Median trace: {statistics.median(r.seconds for r in results):.2f} s")
    if digests := [r.digest_bytes for r in results if r.digest_bytes is not None]:
        print(f"Median digest: {statistics.median(digests) / 1000:.1f} KB")
    return 0


def find(folder: Path, manifest: Path | None) -> list[Installer]:
    """Every script in the folder, run as the manifest says where it has a row for it."""
    try:
        files = sorted(path for path in folder.iterdir() if path.is_file())
    except OSError as error:
        raise EvalError(f"cannot read {folder}: {error.strerror}") from error
    if manifest is None and (folder / MANIFEST).exists():
        manifest = folder / MANIFEST
    rows = (
        {row["name"]: row for row in read_tsv(manifest, ["name"])} if manifest else {}
    )

    found = []
    for path in files:
        name = path.name if path.name in rows else path.stem
        if path.suffix not in (".tsv", ".md") and not path.name.startswith("."):
            found.append(describe(name, path, rows.get(name, {})))
    if missing := rows.keys() - {installer.name for installer in found}:
        raise EvalError(f"{folder} has no file for {', '.join(sorted(missing))}")
    if not found:
        raise EvalError(f"{folder} holds no installer")
    return found


def describe(name: str, path: Path, row: dict[str, str]) -> Installer:
    given = {column: cell for column, cell in row.items() if cell and cell != "-"}
    flags = ["--shell", given["shell"]] if "shell" in given else []
    try:
        flags += [f"--arg={word}" for word in shlex.split(given.get("args", ""))]
        effect = re.compile(given["effect"]) if "effect" in given else None
    except (ValueError, re.error) as error:
        raise EvalError(f"the manifest's row for {name} is invalid: {error}") from error
    return Installer(name, path, flags, effect)


def trace(runner: Runner, installer: Installer) -> Result:
    # The jail takes the shape of HOME, and some installers edit only a start-up file that exists.
    with tempfile.TemporaryDirectory() as home:
        for name in (".bashrc", ".profile"):
            Path(home, name).write_text("# settings\n")
        flags = ["--trace-only", *installer.flags]
        ran = runner.run(installer.path, flags, {"HOME": home})
    seen = ran.report.get("trace")
    if not seen:
        return Result(
            installer.name, False, ran.last_words, False, ran.seconds, None, []
        )
    findings = ran.report["findings"]
    return Result(
        name=installer.name,
        reached=reached(seen, installer.effect),
        stopped=why_it_stopped(seen),
        at_limit=seen["outcome"]["kind"] == "limit",
        seconds=ran.seconds,
        digest_bytes=digest_bytes(runner, installer),
        blocked_by=sorted({f["check"] for f in findings if f["severity"] == "block"}),
    )


def events(seen: Json) -> Iterator[str]:
    """What succeeded, as the lines that an effect is matched against."""
    for event in seen["files"]:
        if event["result"] == "ok" and event["op"] != "delete":
            yield f"file {event['path']}"
    for event in seen["execs"]:
        if event["result"] == "ok":
            yield "exec " + " ".join(event["argv"])


def reached(seen: Json, effect: re.Pattern[str] | None) -> bool:
    if effect:
        return any(effect.match(line) for line in events(seen))
    return any(
        change["type"] != "directory" and not TEMPORARY.match(change["path"])
        for change in seen["changes"]
    ) or any(
        event["stand_in"] or (event["simulated"] and INSTALLING & set(event["argv"]))
        for event in seen["execs"]
    )


def why_it_stopped(seen: Json) -> str:
    outcome = seen["outcome"]
    if outcome["kind"] == "limit":
        return f"the {outcome['limit']} limit"
    if outcome["kind"] == "signaled":
        return f"signal {outcome['signal']}"
    if outcome["code"] == 0:
        unseen = any(gap["kind"] == "unseen-download" for gap in seen["gaps"])
        return "exit 0, after a hand-over" if unseen else "exit 0"
    lines = ESCAPES.sub("", seen["output"]).strip().splitlines() or ["no output"]
    return f"exit {outcome['code']}: {lines[-1].strip()[:80]}"


def digest_bytes(runner: Runner, installer: Installer) -> int | None:
    """How much longer the reviewer's prompt is with the trace than without it."""
    sizes = []
    for flags in ([], ["--no-sandbox"]):
        with tempfile.TemporaryDirectory() as scratch:
            prompt = Path(scratch) / "prompt"
            env = reviewer.approving(Path(scratch), prompt).env
            flags = ["--report-only", *flags, *installer.flags]
            runner.run(installer.path, flags, {**env, "XDG_STATE_HOME": scratch})
            if not prompt.exists():
                return None
            sizes.append(prompt.stat().st_size)
    return sizes[0] - sizes[1]
