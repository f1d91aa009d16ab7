"""After any power cut, the next command must leave all of a change or none, and lose no original.

scripts/test-power runs this as root, in a throwaway Debian that has lgtmit.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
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

OWN = """mkdir bin old; echo mine >bin/tool; echo mine >old/file; echo mine >notes; echo mine >run
    seq 2000 | sed 's/^/# /' | tee .bashrc >settings"""
FIRST = """mkdir -p .widget/bin; seq 3000 >.widget/bin/widget; ln -s bin .widget/link
    echo 1 >.widget/gone; echo 1 >new; mv new bin/tool; echo 'export WIDGET=1' >>.bashrc
    sed -i '/5/d' settings; rm -r old; mv notes notes.bak; chmod 755 run"""
SECOND = """seq 4000 >.widget/bin/widget; rm .widget/gone; echo 2 >.widget/more
    echo 'export MORE=2' >>.bashrc"""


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


def machine() -> set[str]:
    """Each path with its type, mode, owner, target and hash, each receipt, and root's cron lines."""
    look = f"""find {HOME} /opt -name .local -prune -o -printf '%p %y %m %u %l\\n' \\
            -type f -exec sha256sum {{}} +
        find {STORE}/receipts {ROOTS}/system/receipts -mindepth 1 -maxdepth 1 -printf '%h\\n' | uniq -c
        crontab -l || true"""
    return set(run(["sh", "-c", look]).stdout.splitlines())


class Test:
    def __init__(self, places: list[str], own: str, roots: str = "") -> None:
        self.cuts = self.faults = 0
        blank = dict.fromkeys(places, Path("/power/blank"))
        with mounted(blank, keep=True) as self.images:
            run(
                [
                    "sh",
                    "-ec",
                    f"rmdir {' '.join(f'{it}/lost+found' for it in places)}; {roots}",
                ]
            )
            run(["chown", "-R", "user:", HOME])
            run(as_user("sh", "-ec", own))
            self.original = machine()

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
            now = machine()
            assert now in allowed, min((sorted(now ^ it) for it in allowed), key=len)
            assert len(listed.stderr.splitlines()) <= (0 if is_last else 1), (
                listed.stderr
            )
            if json.loads(listed.stdout)["installs"]:
                run(lgtmit("verify"))
                run(lgtmit(UNINSTALL))
                assert machine() == self.original, sorted(machine() ^ self.original)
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

    def change(self, words: str, script: str = "", kills: tuple[str, ...] = ()) -> None:
        SCRIPT.write_text(f"set -e; cd\n{script}\n")
        with mounted(self.images, keep=True) as changed:
            before = machine()
            run(lgtmit(words))
            after = machine()
        assert before != after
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


def users_steps(places: list[str]) -> Test:
    test = Test(places, OWN)
    committed = f"{STORE}/journal/committed"
    stowed = f"{STORE}/receipts/*/kept/[0-9]*"
    test.change(f"{INSTALL} --reveal settings", FIRST, (committed, stowed))
    test.change(UPGRADE, SECOND)
    test.change(ROLLBACK)
    test.change(UNINSTALL, kills=(committed,))
    return test


def both_halves() -> Test:
    test = Test([HOME, ROOTS, "/opt"], "echo mine >tool", "echo roots >/opt/tool")
    script = "echo 1 >new; mv new tool; sudo mkdir /opt/widget; seq 9 | sudo tee /opt/widget/a /opt/tool"
    test.change(INSTALL, script)
    test.change(UNINSTALL)
    return test


def a_managers_disk() -> Test:
    test = Test([HOME, ROOTS, "/var/spool/cron"], "", "mkdir /var/spool/cron/crontabs")
    test.change(INSTALL, "echo '1 1 * * * widget' | sudo crontab -")
    test.change(UNINSTALL)
    return test


def a_failed_disk() -> Test:
    """Stops only an install that has a file on it."""
    test = Test([HOME, ROOTS, "/opt"], "", "chown user /opt")
    with mounted(test.images):
        disks.fail("/opt")
        test.cuts += 1
        SCRIPT.write_text("echo 1 >/opt/widget\n")
        failed = subprocess.run(lgtmit(INSTALL), capture_output=True, check=False)
        assert failed.returncode == 2, failed.stderr
        assert b"Applying" in failed.stderr, failed.stderr
        SCRIPT.write_text("echo '1 1 * * * widget' | sudo crontab -\n")
        run(lgtmit(INSTALL))
        run(lgtmit(UNINSTALL))
    return test


def a_mount_points_mode() -> Test:
    test = Test([HOME, f"{HOME}/disk"], "")
    test.change(INSTALL, "chmod 700 disk")
    return test


def a_saved_plan() -> Test:
    """Is whole as soon as it has its name, and is there once the command has ended."""
    test, plan = Test([HOME], ""), f"{HOME}/plan.tar"
    SCRIPT.write_text("seq 3000 >~/widget\n")
    for eager, kill_at in [(HOME, plan), ("", "")]:
        with mounted(test.images, eager) as live:
            recorder = Recorder(live)
            recorder.run(lgtmit(f"{INSTALL} --save {plan}"), [], kill_at)
        with mounted(recorder.cuts[-1]):
            test.cuts += 1
            run(
                lgtmit(
                    f"apply --yes {plan} --sha256 {run(['sha256sum', plan]).stdout[:64]}"
                )
            )
    return test


TESTS: dict[str, Callable[[], Test]] = {
    "one-disk": partial(users_steps, [HOME]),
    "two-disks": partial(users_steps, [HOME, STATE]),
    "both-halves": both_halves,
    "manager": a_managers_disk,
    "failed-disk": a_failed_disk,
    "mount-point": a_mount_points_mode,
    "saved-plan": a_saved_plan,
}


def main() -> int:
    if not os.path.exists("/guest/script"):
        sys.exit("only scripts/test-power runs this")
    names = sys.argv[1:] or list(TESTS)
    if not set(names) <= set(TESTS):
        sys.exit(f"the tests are {' '.join(TESTS)}")
    disks.set_up()
    Path("/etc/sudoers.d/user").write_text("user ALL=(ALL) NOPASSWD: ALL\n")
    failed = False
    for name in names:
        try:
            test = TESTS[name]()
            is_sound, note = (
                test.faults == 0,
                f"{test.faults} faults in {test.cuts} cuts",
            )
        except AssertionError as fault:
            is_sound, note = False, str(fault)
        print(f"{'ok' if is_sound else 'FAILED':8}{name}: {note}")
        failed |= not is_sound
        for image in disks.FOLDER.iterdir():
            image.unlink()
    return failed


if __name__ == "__main__":
    sys.exit(main())
