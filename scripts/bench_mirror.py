"""The rows of scripts/bench on real installers, served by an offline mirror.

The mirror is a Python package from outside this repository. It moves this process into a network
of its own, and gives each run a throwaway machine.
"""

import argparse
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path

from bench_installs import HEAD, Cost, compare, show

INSTALL = ["install", "--yes", "--reviewer=rules", "--name=measured"]


def own_peak(binary: Path) -> float:
    """In MiB, of the largest process that runs `binary`. `wait4` would count the script's too."""
    peaks = [0]
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if binary.samefile(process / "exe"):
                status = (process / "status").read_text()
                peaks += map(int, re.findall(r"VmHWM:\s*(\d+)", status))
    return max(peaks) / 1024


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
        with machines.machine(net) as box, ThreadPoolExecutor() as pool:
            os.sync()
            running = pool.submit(box.run, line, tools=[binary, script], timeout=600)
            peak = 0.0
            while wait([running], timeout=0.1).not_done:
                peak = max(peak, own_peak(binary))
            ran = running.result()
            if ran.status:
                raise SystemExit(f"{line} ended with {ran.status}:\n{ran.output}")
            return ran.seconds, peak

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
