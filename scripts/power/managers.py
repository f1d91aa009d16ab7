"""Cuts within and between the calls of the system's managers, whose own files are on images too."""

import base64
import shlex
from pathlib import Path

import disks
from disks import Images, Recorder, mounted
from trial import HOME, INSTALL, UNINSTALL, Test, lgtmit, run, shell, write_script

COMMANDS = "/usr/local/bin"
PLACES = [HOME, "/etc", "/var", "/opt", COMMANDS]
STATE = "dpkg-query --show --showformat='${Status}' widget || true"


class System(Test):
    def disk_for(self, place: str) -> Path:
        return disks.holding(place)

    def machine(self) -> set[str]:
        """Without the locks, drafts and backups that a manager clears away or overwrites by itself."""
        look = f"""find /etc/alternatives /etc/systemd/system /var/lib/dpkg/alternatives {COMMANDS} \\
                ! -name '*.dpkg-tmp' -printf '%p %y %l\\n'
            find /opt -printf '%p %U:%G\\n'
            grep . /etc/passwd /etc/shadow /etc/group /etc/gshadow
            crontab -u user -l || true"""
        return super().machine() | set(shell(look).splitlines())

    def cut(self, words: str, script: str = "", eager: str = "") -> None:
        """As `change`, but with one eager disk at most. Of the settling, only an install's undoing is cut."""
        changed, before, after = self.rehearse(words, script)
        cuts, case = self.record(self.images, eager, words)
        turning = self.check(cuts, case, [before, after])
        if turning and words == INSTALL:
            cuts = self.record(turning[0], eager, "list")[0]
            self.check(cuts, f"settling of {case}", [before])
        self.images = changed


def accounts() -> Test:
    """One that comes back must have its numbers again, which are no longer the next free ones."""
    test = System(PLACES, "")
    script = """sudo groupadd -r gadget; sudo useradd -r widget; sudo usermod -aG gadget user
        sudo install -d -o widget -g gadget /opt/widget"""
    test.cut(INSTALL, script)
    with mounted(test.images, keep=True) as test.images:
        shell(
            "useradd --system later; usermod --append --groups audio --comment Mine widget"
        )
    test.original = test.rehearse(UNINSTALL, "")[2]
    test.cut(UNINSTALL)
    return test


def a_unit_an_alternative_and_cron_lines() -> Test:
    test = System(PLACES, "echo '1 1 * * * mine' | crontab -")
    unit = r"[Service]\nExecStart=/opt/widget\n[Install]\nWantedBy=multi-user.target\nAlias=gadget.service\n"
    script = f"""sudo install /usr/bin/true /opt/widget
        sudo update-alternatives --install {COMMANDS}/widget widget /opt/widget 10
        printf '{unit}' | sudo tee /etc/systemd/system/widget.service; sudo systemctl enable widget
        (crontab -l; echo '2 2 * * * widget') | crontab -"""
    test.cut(INSTALL, script, "/etc")
    test.cut(UNINSTALL, eager="/etc")
    return test


class Package(System):
    """It may stay, in whatever state. Then lgtmit must say so, with advice that works."""

    def settle(self, cut: Images, allowed: list[set[str]], is_last: bool) -> set[str]:
        with mounted(cut):
            said = run(lgtmit("list")).stderr
            state = shell(STATE)
            is_installed = self.machine() == allowed[-1]
            assert is_installed or not is_last
            if not is_installed:
                assert not state or "Kept:" in said, f"{state}, and it said: {said}"
                if "`sudo dpkg --configure -a`" in said:
                    shell("dpkg --configure -a || true")
                # It takes the longest, and only such a state can make it fail.
                if "reinstreq" in shell(STATE):
                    cure = "dpkg --remove --force-remove-reinstreq widget"
                    said = shell(f"{shlex.join(lgtmit(INSTALL))} 2>&1 || true")
                    assert f"`sudo {cure}`" in said, said
                    shell(cure)
                if state:
                    run(lgtmit(INSTALL))
                    self.expect(allowed[-1])
                    run(["grep", "1", "/var/packaged"])
                else:
                    self.expect(allowed[0])
            unfinished = shell(
                "dpkg --audit; find /var/lib/dpkg/updates -name '[0-9]*'"
            )
            assert not unfinished, unfinished
        return allowed[-1]


def a_package_file() -> Test:
    """Its file is on the disk of dpkg's records, which else may outlast it."""
    shell("""mkdir -p /tmp/widget/DEBIAN /tmp/widget/var; cd /tmp/widget; echo 1 >var/packaged
        printf '%s\\n' 'Package: widget' 'Version: 1' 'Architecture: all' 'Maintainer: lgtmit' \\
            'Description: a test' >DEBIAN/control
        dpkg-deb --build . ../widget.deb""")
    package = base64.b64encode(Path("/tmp/widget.deb").read_bytes()).decode()
    test = Package(PLACES, "", "sed -i /force-unsafe-io/d /etc/dpkg/dpkg.cfg.d/*")
    script = f"cd /tmp; echo {package} | base64 -d >widget.deb; sudo dpkg -i widget.deb"
    test.cut(INSTALL, f"echo 1 | sudo tee /opt/widget; {script}")
    return test


def an_undoing_beside_a_failed_disk() -> Test:
    """The sound disks are synced all the same, before the journal goes."""
    test = System(PLACES, "")
    write_script("sudo useradd -r widget; echo 1 | sudo tee /opt/widget")
    with mounted(test.images) as live:
        disks.fail("/opt")
        recorder = Recorder(live)
        assert recorder.run(lgtmit(INSTALL), []) == 2, Path("/tmp/said").read_text()
    test.check(recorder.cuts, "install onto a failed disk", [test.original])
    return test
