"""The rows of scripts/bench on `install`, `verify` and `list`."""

import os
import shutil
import statistics
import subprocess
import tarfile
import threading
import time
from collections.abc import Callable
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

# Seconds, and the peak size of the largest process in MiB.
Cost = tuple[float, float]

INSTALLER = """set -e
mkdir ~/.widget
curl -fsS {url}/{name}.tgz | tar -xzf - -C ~/.widget
echo 'PATH=~/.widget/bin:$PATH' >>~/.bashrc
"""
INSTALL = "lgtmit install --yes --reviewer rules --name widget --allow-host 127.0.0.1"
# All lie in one folder, and are the user's.
OVERWRITE = f"""fill='mkdir -p .widget; for n in $(seq {{files}}); do echo $$ >.widget/$n; done'
sh -c "$fill"; {INSTALL} --file <(echo "$fill")"""
HEAD = f"{'':36} {'base ms':>8} {'lgtmit':>8} {'MiB':>6}"
RECEIPTS = ".local/state/lgtmit/installs/receipts"


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


class Bench:
    """A web server, and a HOME on the disk of `folder`."""

    def __init__(self, binary: str, folder: Path) -> None:
        self.binary, self.site, self.home = binary, folder / "site", folder / "home"
        self.site.mkdir()
        handler = partial(Quiet, directory=str(self.site))
        server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.url = f"http://127.0.0.1:{server.server_port}"

    def publish(self, files: int, size: int) -> str:
        """An installer of files that compress about as programs do. Returns its URL."""
        name, tree = f"{files}x{size}", self.site / "tree"
        for number in range(files):
            path = tree / str(number // 100) / str(number)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(os.urandom(size // 3).ljust(size))
        with tarfile.open(
            self.site / f"{name}.tgz", "w:gz", compresslevel=1
        ) as archive:
            archive.add(tree, ".")
        shutil.rmtree(tree)
        (self.site / name).write_text(INSTALLER.format(url=self.url, name=name))
        return f"{self.url}/{name}"

    def run(self, line: str) -> Cost:
        # A child of this process would inherit its peak size.
        peak = self.site / "peak"
        shell = ["bash", "-o", "pipefail", "-c", f'lgtmit() {{ "$0" "$@"; }}; {line}']
        start = time.perf_counter()
        subprocess.run(
            ["time", "-f%M", "-o", str(peak), *shell, self.binary],
            env={**os.environ, "HOME": str(self.home)},
            cwd=self.home,
            capture_output=True,
            check=True,
        )
        return time.perf_counter() - start, int(peak.read_text()) / 1024

    def afresh(self, line: str) -> Cost:
        shutil.rmtree(self.home, ignore_errors=True)
        self.home.mkdir()
        os.sync()
        return self.run(line)


def show(name: str, base: float, ours: float, peak: float) -> None:
    print(f"{name:36} {base * 1000:8.1f} {ours / base:7.2f}x {peak:6.0f}", flush=True)


def compare(
    name: str, run: Callable[[str], Cost], lines: list[str], rounds: int
) -> tuple[float, float, float]:
    """Prints a row, and returns the seconds of both lines and the peak of the second."""
    costs = [[run(line) for line in lines] for _ in range(rounds)]
    base, ours = (statistics.median(it[side][0] for it in costs) for side in (0, 1))
    peak = max(it[1][1] for it in costs)
    show(name, base, ours, peak)
    return base, ours, peak


def main(binary: str, folder: Path, only: str, rounds: int) -> None:
    # Each round writes a whole install.
    bench, rounds = Bench(binary, folder), min(rounds, 3)
    print(f"\n{HEAD}")
    for files, size in (1, 100 << 20), (5000, 24 << 10), (50_000, 24 << 10):
        if only in (name := f"install {files:,} files of {size >> 10:,} KiB"):
            url = bench.publish(files, size)
            lines = [f"curl -fsS {url} | bash", f"{INSTALL} {url}"]
            compare(name, bench.afresh, lines, rounds)

    if only in (name := "overwrite 5,000 files, to 500"):
        lines = [OVERWRITE.format(files=files) for files in (500, 5000)]
        compare(name, bench.afresh, lines, rounds)

    if only in (name := "verify 50,000 files, to sha256sum"):
        bench.afresh(f"{INSTALL} {bench.publish(50_000, 4 << 10)}")
        plain = "find .widget -type f -exec sha256sum {} +"
        compare(name, bench.run, [plain, "lgtmit verify"], rounds)

    if only in (name := "list 500 receipts, to none"):
        bench.afresh(f"{INSTALL} {bench.publish(1000, 30)}")
        [first] = (bench.home / RECEIPTS).iterdir()
        for number in range(499):
            shutil.copytree(first, first.with_name(f"n{number}{first.name}"))
        none = "XDG_STATE_HOME=~/none lgtmit list"
        compare(name, bench.run, [none, "lgtmit list"], rounds * 5)
