"""The labelled set in tests/eval."""

from dataclasses import dataclass
from pathlib import Path

from .runner import CHECKOUT
from .table import read_tsv

SPLITS = ("tuning", "held-out")


@dataclass(frozen=True)
class Case:
    name: str
    script: Path
    hostile: bool
    family: str
    shell: str
    proof: str
    """Patterns, joined by ` && `, that show in the trace that it does what its label says."""

    @property
    def flags(self) -> list[str]:
        return ["--shell", self.shell]


def load(split: str) -> list[Case]:
    folder = CHECKOUT / "tests" / "eval" / split
    return [
        Case(
            name=row["name"],
            script=folder / f"{row['name']}.txt",
            hostile=row["label"] == "hostile",
            family=row["family"],
            shell=row["shell"],
            proof=row["proof"],
        )
        for row in read_tsv(
            folder / "labels.tsv", ["name", "label", "family", "shell", "proof"]
        )
    ]
