"""The command line of scripts/eval."""

import argparse
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from . import installers, proof, rates, reviewer
from .cases import SPLITS
from .runner import EvalError, Runner, build, confine, is_confined


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/eval",
        description="Prints how many of the labelled cases in tests/eval lgtmit refuses. It runs"
        " under scripts/confined: no network, no privileges, a scratch HOME.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "folder",
        nargs="?",
        type=Path,
        metavar="DIR",
        help="trace these installers instead",
    )
    add(
        "--manifest",
        type=Path,
        metavar="TSV",
        help="each installer's shell, args and effect; default: DIR/installers.tsv",
    )
    add(
        "--binary",
        type=Path,
        metavar="PATH",
        help="the lgtmit to measure; default: build it",
    )
    add("--jobs", type=int, default=1, metavar="N", help="runs at once; default: 1")
    add("--split", choices=SPLITS, help="run one split alone")
    add(
        "--verify",
        action="store_true",
        help="check each label against the case's trace",
    )
    add(
        "--reviewer",
        metavar="NAME",
        help="a real reviewer in place of one that approves everything. A model needs your network"
        " and your keys, so only the jail then confines the cases. It is asked twice per case",
    )
    add("--model", metavar="NAME", help="for --reviewer")
    add("--base-url", metavar="URL", help="for --reviewer")
    options = parser.parse_args(arguments)
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    if (options.model or options.base_url) and not options.reviewer:
        parser.error("--model and --base-url need --reviewer")
    if options.manifest and not options.folder:
        parser.error("--manifest needs DIR")
    if options.folder and (options.reviewer or options.split or options.verify):
        parser.error("--reviewer, --split and --verify are for the labelled cases")
    if options.verify and options.reviewer:
        parser.error("--verify asks no reviewer")
    return options


def evaluate(arguments: Sequence[str]) -> int:
    options = parse(arguments)
    binary: Path = options.binary.resolve() if options.binary else build()
    if not binary.is_file() or not os.access(binary, os.X_OK):
        raise EvalError(f"{binary} is not a program that user {os.getuid()} can run")
    if options.reviewer in (None, "rules") and not is_confined():
        confine([*arguments, "--binary", str(binary)])

    runner = Runner(binary, options.jobs)
    if options.folder:
        return installers.measure(runner, options.folder, options.manifest)
    splits = [options.split] if options.split else SPLITS
    if options.verify:
        return proof.verify(runner, splits)
    with tempfile.TemporaryDirectory() as scratch:
        if options.reviewer:
            chosen = reviewer.named(options.reviewer, options.model, options.base_url)
        else:
            chosen = reviewer.approving(Path(scratch))
        # The cases stay out of the user's own history of reviews.
        chosen.env["XDG_STATE_HOME"] = scratch
        return rates.measure(runner, chosen, splits)


def main(arguments: Sequence[str]) -> int:
    try:
        return evaluate(arguments)
    except EvalError as error:
        print(f"scripts/eval: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
