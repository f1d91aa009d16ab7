"""Runs a command on disk images, and judges what the next command makes of each cut."""

import json
import subprocess
from itertools import pairwise
from pathlib import Path

import disks
from disks import Images, Recorder, mounted

HOME = "/home/user"
STATE = f"{HOME}/.local/state"
STORE = f"{STATE}/lgtmit/installs"
ROOTS = "/var/lib/lgtmit"
# Before and after these, only staged files change.
WATCH = [f"{STORE}/journal", f"{ROOTS}/system/journal"]
SCRIPT = Path("/srv/install")
FLAGS = (
    f"--yes --reviewer rules --allow unseen-code --allow destruction --file {SCRIPT}"
)
INSTALL, UPGRADE = f"install {FLAGS} --name widget", f"upgrade {FLAGS} widget"
ROLLBACK, UNINSTALL = "rollback --yes widget", "uninstall --yes widget"


def as_user(*argv: str) -> list[str]:
    setpriv = ["setpriv", "--reuid=user", "--regid=user", "--init-groups"]
    return [
        *setpriv,
        "env",
        "-iC",
        HOME,
        f"HOME={HOME}",
        "PATH=/usr/local/bin:/usr/bin",
        *argv,
    ]


def run(argv: list[str]) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(argv, capture_output=True, text=True, check=False)
    assert done.returncode == 0, (
        f"{argv[-3:]}: {done.returncode}\n{done.stdout}{done.stderr}"
    )
    return done


def lgtmit(words: str) -> list[str]:
    return as_user("lgtmit", *words.split())


def shell(script: str) -> str:
    return run(["sh", "-ec", script]).stdout


def write_script(script: str) -> None:
    SCRIPT.write_text(f"set -e; cd\n{script}\n")


class Test:
    def __init__(self, places: list[str], own: str, roots: str = "") -> None:
        self.cuts = self.faults = 0
        blank = {place: self.disk_for(place) for place in places}
        with mounted(blank, keep=True) as self.images:
            shell(f"rm -rf {' '.join(f'{it}/lost+found' for it in places)}; {roots}")
            run(["chown", "-R", "user:", HOME])
            run(as_user("sh", "-ec", own))
            self.original = self.machine()

    def disk_for(self, place: str) -> Path:
        return disks.BLANK

    def machine(self) -> set[str]:
        """Each path with its type, mode, owner, target and hash, each receipt, and root's cron lines."""
        look = f"""find {HOME} /opt -name .local -prune -o -printf '%p %y %m %u %l\\n' \\
                -type f -exec sha256sum {{}} +
            find {STORE}/receipts {ROOTS}/system/receipts -mindepth 1 -maxdepth 1 -printf '%h\\n' | uniq -c
            crontab -l || true"""
        return set(run(["sh", "-c", look]).stdout.splitlines())

    def expect(self, state: set[str]) -> None:
        now = self.machine()
        assert now == state, sorted(now ^ state)

    def record(
        self, start: Images, eager: str, words: str, kill_at: str = ""
    ) -> tuple[list[Images], str]:
        """With `kill_at`, the command is killed once such a path exists, and `list` follows it."""
        with mounted(start, eager) as live:
            recorder = Recorder(live)
            status = recorder.run(lgtmit(words), WATCH, kill_at)
            if kill_at:
                assert status != 0, f"{words} never made {kill_at}"
                del recorder.cuts[:-1]
                status = recorder.run(lgtmit("list"), WATCH)
            assert status == 0, Path("/tmp/said").read_text()
        return (
            recorder.cuts,
            f"{words.split()[0]}, eager: {eager or 'none'}, kill: {kill_at}",
        )

    def settle(self, cut: Images, allowed: list[set[str]], is_last: bool) -> set[str]:
        with mounted(cut):
            listed = run(lgtmit("list --format json"))
            now = self.machine()
            assert now in allowed, min((sorted(now ^ it) for it in allowed), key=len)
            assert len(listed.stderr.splitlines()) <= (0 if is_last else 1), (
                listed.stderr
            )
            if json.loads(listed.stdout)["installs"]:
                run(lgtmit("verify"))
                run(lgtmit(UNINSTALL))
                self.expect(self.original)
            return now

    def check(
        self, cuts: list[Images], case: str, allowed: list[set[str]]
    ) -> list[Images]:
        """The last cut comes after the command has ended, and must leave the last of `allowed`.
        Returns the two cuts around the point of no return, which leave the most to settle."""
        ends = []
        for index, cut in enumerate(cuts):
            is_last = cut is cuts[-1]
            self.cuts += 1
            try:
                ends.append(
                    (
                        cut,
                        self.settle(cut, allowed[-1:] if is_last else allowed, is_last),
                    )
                )
            except AssertionError as fault:
                self.faults += 1
                print(f"{case}, cut {index + 1} of {len(cuts)}: {fault}")
        return next(([a[0], b[0]] for a, b in pairwise(ends) if a[1] != b[1]), [])

    def rehearse(self, words: str, script: str) -> tuple[Images, set[str], set[str]]:
        """With no cut. Returns the disks after it, and the machine before and after."""
        write_script(script)
        with mounted(self.images, keep=True) as changed:
            before = self.machine()
            run(lgtmit(words))
            after = self.machine()
        assert before != after
        return changed, before, after

    def change(self, words: str, script: str = "", kills: tuple[str, ...] = ()) -> None:
        changed, before, after = self.rehearse(words, script)
        for eager in ["", *self.images]:
            cuts, case = self.record(self.images, eager, words)
            for cut, end in zip(
                self.check(cuts, case, [before, after]), [before, after]
            ):
                self.check(
                    self.record(cut, eager, "list")[0], f"settling of {case}", [end]
                )
            for path in kills:
                self.check(
                    *self.record(self.images, eager, words, path), [before, after]
                )
        self.images = changed
