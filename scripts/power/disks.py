"""Disks in image files, and what they would hold after a power cut at each moment of a command.

An image has only what the kernel has sent to its disk, so a copy of it is that disk after a cut.
"""

import ctypes
import fcntl
import glob
import itertools
import os
import signal
import stat
import struct
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

# An image for each mount point.
Images = dict[str, Path]

FOLDER = Path("/images")
BLANK = Path("/power/blank")
TYPE = Path("/power/type").read_text().strip()
# With these, the kernel writes nothing unasked.
OPTIONS = {"ext4": "noauto_da_alloc,commit=600", "btrfs": "commit=300"}[TYPE]
NUMBERS = itertools.count()
LOOP = 7
# From <linux/ext4.h>.
SHUTDOWN, NOLOGFLUSH = 0x8004587D, 2

# From <sys/ptrace.h> and <sys/wait.h>.
DETACH, SYSCALL, SEIZE = 17, 24, 0x4206
SYSGOOD, FORK, VFORK, CLONE, EXEC = 1, 2, 4, 8, 16
EVENT_EXEC = 4
ALL_THREADS = 0x40000000
ptrace = ctypes.CDLL(None).ptrace
ptrace.argtypes = [ctypes.c_long] * 4


def set_up() -> None:
    FOLDER.mkdir()
    os.mknod("/dev/loop-control", stat.S_IFCHR, os.makedev(10, 237))
    for number in range(256):
        os.mknod(f"/dev/loop{number}", stat.S_IFBLK, os.makedev(LOOP, number))


def copy(image: Path) -> Path:
    new = FOLDER / str(next(NUMBERS))
    subprocess.run(["cp", "--sparse=always", image, new], check=True)
    return new


@contextmanager
def mounted(images: Images, eager: str = "", keep: bool = False) -> Iterator[Images]:
    """Mounts copies. A disk writes only what is synced, but the `eager` one commits its journal
    at each change of a name, without the data of the files."""
    with ExitStack() as stack:
        live = {place: copy(image) for place, image in images.items()}
        for place, image in live.items():
            options = f"loop,noatime,{OPTIONS}" + ",dirsync" * (place == eager)
            if not keep:
                stack.callback(image.unlink)
            os.makedirs(place, exist_ok=True)
            subprocess.run(
                ["mount", "-t", TYPE, "-o", options, image, place], check=True
            )
            stack.callback(subprocess.run, ["umount", place], check=True)
        yield live


def holding(folder: str) -> Path:
    """A new disk with a copy of all in the folder."""
    with mounted({"/mnt": BLANK}, keep=True) as live:
        subprocess.run(["cp", "-a", f"{folder}/.", "/mnt"], check=True)
    return live["/mnt"]


def device(place: str) -> str:
    """The name of the loop device that is mounted there. `stat` does not give it for btrfs."""
    rows = map(str.split, Path("/proc/self/mounts").read_text().splitlines())
    source = {row[1]: row[0] for row in rows}.get(place, "")
    if not source.startswith("/dev/loop"):
        raise SystemExit(f"{place} is no image")
    return source.removeprefix("/dev/")


def fail(place: str) -> None:
    """From now on, the image that is mounted there answers with errors."""
    device(place)
    folder = os.open(place, os.O_RDONLY)
    fcntl.ioctl(folder, SHUTDOWN, struct.pack("I", NOLOGFLUSH))
    os.close(folder)


class Recorder:
    """Collects each state that the mounted disks are in together."""

    def __init__(self, live: Images) -> None:
        self.live = live
        self.devices = {place: device(place) for place in live}
        self.cuts: list[Images] = []
        self.seen: dict[str, int] = {}

    def written(self, place: str) -> int:
        with open(
            f"/sys/block/{self.devices[place]}/stat", "rb", buffering=0
        ) as counters:
            return int(counters.read().split()[6])

    def look(self) -> None:
        new: Images = {}
        # Another thread may be in a sync, so a copy counts only if nothing was written meanwhile.
        while (now := {place: self.written(place) for place in self.live}) != self.seen:
            new |= {
                it: copy(self.live[it]) for it in now if now[it] != self.seen.get(it)
            }
            self.seen = now
        if new:
            self.cuts.append(self.cuts[-1] | new if self.cuts else new)

    def run(self, argv: list[str], watch: list[str], kill_at: str = "") -> int:
        """Looks at the command's end, and around each system call while a path of `watch` exists.
        It follows all that the command starts but the jail, which has a tracer of its own, and
        kills them once a path matches `kill_at`. Returns the command's status."""
        waiting = ["sh", "-c", 'read -r _; exec "$@" >/tmp/said 2>&1', "-", *argv]
        statuses = {}
        with (
            subprocess.Popen(waiting, stdin=subprocess.PIPE) as child,
            suppress(ChildProcessError),
        ):
            if ptrace(SEIZE, child.pid, 0, SYSGOOD | FORK | VFORK | CLONE | EXEC) != 0:
                raise OSError("the command cannot be traced")
            assert child.stdin
            child.stdin.close()
            while True:
                pid, status = os.waitpid(-1, ALL_THREADS)
                if any(map(os.path.exists, watch)):
                    self.look()
                event, cause = status >> 16, os.WSTOPSIG(status)
                if not os.WIFSTOPPED(status):
                    statuses[pid] = os.waitstatus_to_exitcode(status)
                elif kill_at and glob.glob(kill_at):
                    os.kill(pid, signal.SIGKILL)
                elif event == EVENT_EXEC and os.readlink(f"/proc/{pid}/exe").endswith(
                    "/bwrap"
                ):
                    ptrace(DETACH, pid, 0, 0)
                else:
                    ptrace(SYSCALL, pid, 0, 0 if event or cause & 0x80 else cause)
        self.look()
        return statuses[child.pid]
