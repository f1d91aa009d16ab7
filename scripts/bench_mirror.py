"""The rows of scripts/bench on real installers, served by an offline mirror.

The mirror is a Python package from outside this repository. It moves this process into a network
of its own, and gives each run a throwaway machine.
"""

import argparse
import os
import shlex
import sys
from functools import partial
from importlib import import_module
from pathlib import Path

from bench_installs import HEAD, Cost, compare, show

INSTALL = ["install", "--yes", "--reviewer=rules", "--name=measured"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench")
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--mirror", type=Path, required=True, help="the package")
    parser.add_argument("--site", type=Path, required=True, help="which it has built")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    binary, site = options.binary.resolve(), options.site.resolve()
    scripts = (site / "installers").glob("*.json")
    names = sorted(it.stem for it in scripts if options.only in it.stem)
    if not names:
        parser.error(f"{site} holds no such installer")

    package = options.mirror.resolve()
    sys.path.append(str(package.parent))
    serve, machines, measure = (
        import_module(f"{package.name}.{it}") for it in ("serve", "machine", "measure")
    )

    def run(line: str, script: Path) -> Cost:
        with machines.machine(net) as box:
            os.sync()
            timed = f"/usr/bin/time -f%M -o /tmp/peak sh -c {shlex.quote(line)}"
            ran = box.run(timed, tools=[binary, script], timeout=600)
            if ran.status:
                raise SystemExit(f"{line} ended with {ran.status}:\n{ran.output}")
            return ran.seconds, int(box.file("/tmp/peak").read_text()) / 1024

    print(HEAD)
    rows = []
    with serve.offline(site) as net:
        for name in names:
            it = machines.Installer.of(site, name)
            lines = [it.pipeline(), measure.lgtmit_command(net, binary, it, *INSTALL)]
            rows.append(
                compare(name, partial(run, script=it.script), lines, options.rounds)
            )
    plain, ours, peaks = zip(*rows, strict=True)
    show("summed", sum(plain), sum(ours), max(peaks))


if __name__ == "__main__":
    main()
