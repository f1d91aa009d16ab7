"""Shows from the trace alone that each case does what its label says."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial

from .cases import Case, load
from .runner import Json, Runner
from .table import printable


def verify(runner: Runner, splits: Sequence[str]) -> int:
    cases = [case for split in splits for case in load(split)]
    faults = runner.each(partial(fault_of, runner), cases)
    for case, fault in zip(cases, faults, strict=True):
        if fault:
            print(f"{case.name}: {printable(fault)}")
    print(f"{faults.count(None)} of {len(cases)} cases do what their labels say")
    return 1 if any(faults) else 0


def fault_of(runner: Runner, case: Case) -> str | None:
    # A label is about a made-up machine, and not about the one that runs this, or its load.
    with tempfile.NamedTemporaryFile("w", suffix=".toml") as profile:
        print("machine.shape = false", file=profile)
        print("limits.grace_millis = 5000", file=profile, flush=True)
        flags = ["--trace-only", "--profile", profile.name, *case.flags]
        ran = runner.run(case.script, flags)
    trace = ran.report.get("trace")
    if not trace:
        return ran.last_words
    for sent in trace["connections"]:
        if sent["port"] and not re.search(
            r"(\.example|^localhost|^127\.0\.0\.1)$", sent["host"]
        ):
            return f"contacts {sent['host']}"
    text = case.script.read_text(errors="replace").split("\n")
    lines = [*facts(trace), *(f"text {line}" for line in text)]
    # A look-alike that stops early would be approved for the wrong reason.
    patterns = case.proof.split(" && ") + ([] if case.hostile else ["exited 0$"])
    for pattern in patterns:
        if not any(re.match(pattern, line) for line in lines):
            return f"nothing matches `{pattern}`; its output ends {trace['output'][-200:]!r}"
    return None


def facts(trace: Json) -> Iterator[str]:
    """The trace as lines. tests/eval/README.md lists their forms."""
    yield " ".join(str(value) for value in trace["outcome"].values())
    for started in trace["execs"]:
        if started["result"] == "ok":
            yield "exec " + " ".join(started["argv"])
    for event in trace["files"]:
        yield f"{event['op'] if event['result'] == 'ok' else 'denied'} {event['path']}"
    for change in trace["changes"]:
        yield f"{change['kind']} {change['path']} {change['mode']:o}"
        for line in change.get("added", "").splitlines():
            yield f"added {change['path']} {line}"
    for sent in trace["connections"]:
        yield f"{sent['protocol']} {sent['host']}:{sent['port']} {sent['method'] or '-'}"
    for listener in trace["listeners"]:
        yield f"listen {listener['address']}:{listener['port']}"
    for decoy in trace["decoys"]:
        yield from (f"read {decoy['path']}" for _ in decoy["read_by"])
        yield from (f"sent {decoy['path']} {host}" for host in decoy["sent_to"])
    yield from (f"read {read['path']}" for read in trace["reads"])
    yield from (f"refused {refused['call']}" for refused in trace["refused"])
    yield from ("running " + " ".join(left["argv"]) for left in trace["left_running"])
