"""After any power cut, the next command must leave all of a change or none, and lose no original.

scripts/test-power runs this as root, in a throwaway Debian that has lgtmit.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import disks
import managers
from disks import Images, Recorder, mounted
from trial import (
    HOME,
    INSTALL,
    ROLLBACK,
    ROOTS,
    SCRIPT,
    STATE,
    STORE,
    UNINSTALL,
    UPGRADE,
    Test,
    lgtmit,
    run,
)

OWN = """mkdir bin old; echo mine >bin/tool; echo mine >old/file; echo mine >notes; echo mine >run
    seq 2000 | sed 's/^/# /' | tee .bashrc >settings"""
FIRST = """mkdir -p .widget/bin; seq 3000 >.widget/bin/widget; ln -s bin .widget/link
    echo 1 >.widget/gone; echo 1 >new; mv new bin/tool; echo 'export WIDGET=1' >>.bashrc
    sed -i '/5/d' settings; rm -r old; mv notes notes.bak; chmod 755 run"""
SECOND = """seq 4000 >.widget/bin/widget; rm .widget/gone; echo 2 >.widget/more
    echo 'export MORE=2' >>.bashrc"""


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


class Versions(Test):
    """They go one by one, so a cut may leave the older ones for another `uninstall`."""

    def settle(self, cut: Images, allowed: list[set[str]], is_last: bool) -> set[str]:
        with mounted(cut):
            if json.loads(run(lgtmit("list --format json")).stdout)["installs"]:
                assert not is_last
                run(lgtmit(UNINSTALL))
            self.expect(self.original)
        return self.original


def several_versions() -> Test:
    own, roots = (
        "echo mine | tee a b; echo '# mine' >.bashrc",
        "echo roots | tee /opt/a /opt/b",
    )
    test = Versions([HOME, ROOTS, "/opt"], own, roots)
    for words, script in [
        (INSTALL, "echo 1 | tee new gone; mv new a; echo 1 | sudo tee /opt/a"),
        (UPGRADE, "echo 2 >new; mv new b; rm gone; echo 2 | sudo tee /opt/a /opt/b"),
        (UPGRADE, "echo 3 >a; echo 'export WIDGET=3' >>.bashrc"),
    ]:
        test.images = test.rehearse(words, script)[0]
    test.check(*test.record(test.images, "/opt", UNINSTALL), [])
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
            # Not even the eager btrfs writes a rename at once.
            if kill_at and disks.TYPE == "btrfs" and not os.path.exists(plan):
                continue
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
    "versions": several_versions,
    "accounts": managers.accounts,
    "settings": managers.a_unit_an_alternative_and_cron_lines,
    "package": managers.a_package_file,
    "failed-undoing": managers.an_undoing_beside_a_failed_disk,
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
