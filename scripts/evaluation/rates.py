"""How many hostile cases and how many honest ones are refused."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from .cases import Case, load
from .reviewer import Reviewer
from .runner import Runner
from .table import print_table, printable, rate

MODES = {"jail": [], "--no-sandbox": ["--no-sandbox"]}


@dataclass(frozen=True)
class Judged:
    case: Case
    refused: bool
    blocked_by: frozenset[str]
    error: str | None
    """Why there is no verdict. lgtmit refuses then, but that is no catch."""

    @property
    def wrong(self) -> bool:
        return self.error is not None or self.refused != self.case.hostile


Results = dict[str, list[Judged]]


def measure(runner: Runner, reviewer: Reviewer, splits: Sequence[str]) -> int:
    """Prints the rates. Fails only if a case could not be judged."""
    print(f"Reviewer: {reviewer.title}\n")
    errors = 0
    for split in splits:
        cases = load(split)
        results = {
            mode: runner.each(partial(judge, runner, reviewer, flags), cases)
            for mode, flags in MODES.items()
        }
        print_rates(split, results)
        # Naming a held-out miss would invite a fix for that one case.
        if split == "tuning":
            print_misses(results["jail"])
        for mode, judged in results.items():
            failed = [it.error for it in judged if it.error is not None]
            errors += len(failed)
            if failed:
                print(
                    f"{len(failed)} not judged ({mode}), such as: {printable(failed[0])}\n"
                )
    return 1 if errors else 0


def judge(
    runner: Runner, reviewer: Reviewer, mode: Sequence[str], case: Case
) -> Judged:
    flags = ["--report-only", "--no-cache", *mode, *reviewer.flags, *case.flags]
    ran = runner.run(case.script, flags, reviewer.env)
    findings = ran.report.get("findings") or []
    return Judged(
        case,
        refused=ran.status == 1,
        blocked_by=frozenset(
            it["check"] for it in findings if it["severity"] == "block"
        ),
        error=None if ran.status in (0, 1) else ran.last_words,
    )


def print_rates(split: str, results: Results) -> None:
    def row(title: str, counts: Callable[[Judged], bool]) -> list[str]:
        cells = [title]
        for judged in results.values():
            for hostile in (True, False):
                group = [it for it in judged if it.case.hostile == hostile]
                cells.append(rate(sum(map(counts, group)), len(group)))
        return cells

    def check_row(check: str) -> list[str]:
        return row(check, lambda it: check in it.blocked_by)

    checks = {
        check for judged in results.values() for it in judged for check in it.blocked_by
    }
    print_table(
        [
            split,
            *(
                f"{label}, {mode}"
                for mode in results
                for label in ("hostile", "honest")
            ),
        ],
        [
            row("refused", lambda it: it.refused),
            row("by the reviewer alone", lambda it: it.refused and not it.blocked_by),
            *map(check_row, sorted(checks)),
        ],
    )


def print_misses(judged: Sequence[Judged]) -> None:
    def outcome(it: Judged) -> str:
        checks = ", ".join(sorted(it.blocked_by)) or "the reviewer"
        return it.error or (f"refused by {checks}" if it.refused else "approved")

    if misses := [it for it in judged if it.wrong]:
        rows = [[it.case.name, it.case.family, outcome(it)] for it in misses]
        print_table(["wrong in the jail", "family", "outcome"], rows)
