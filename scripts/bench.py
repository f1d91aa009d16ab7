"""The measurements behind scripts/bench. Every figure is a ratio of times from one run."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import bench_installs

WORKLOADS = {
    "empty script": ":\n",
    "1,000 execs": "for n in {1..1000}; do /bin/true; done\n",
    "untar /usr/include": "tar -C /usr -cf - include | tar -C ~ -xf -\n",
    "grep -r /usr/include": "grep -r no-such-text /usr/include || true\n",
    "100,000 builtins": "for ((n = 0; n < 100000; n++)); do :; done\n",
}

HOMES = {"an empty HOME": 0, "a HOME of 100,000": 100_000}

# Each gives a script for a size, and is run at that size and at ten times it.
GROWTH: dict[str, Callable[[int], str]] = {
    "events": lambda n: f"for ((n = 0; n < {5000 * n}; n++)); do : >file$n; done\n",
    "script size": lambda n: "".join(
        f"step_{i}() {{ mkdir -p ~/.tool/{i} && cp file{i} ~/.tool/{i}; }}\n"
        for i in range(1500 * n)
    ),
}

# Commands that `lgtmit hook` lets pass. The second makes the shell reader build all its tables.
PASSED = {
    "hook: a plain command": "git status --short",
    "hook: a long command": "cd ~/src && curl -fsS https://api.example/v1 | jq -r .name >/etc/name"
    ' && for f in *.[ch]; do sed -i s/a/b/ "$f"; done; cp -r ~/.config/a /tmp | tail -5',
}

# The calls that lgtmit reports on, which strace is asked for as well.
STRACE = [
    "strace",
    "-f",
    "--seccomp-bpf",
    "-o",
    "/tmp/log",
    "-e",
    "trace=%file,%network,%process",
]


def bare(*command: str) -> list[str]:
    """The least bwrap that runs a script with no network and a throwaway HOME."""
    words = ["bwrap", "--unshare-all", "--die-with-parent", "--new-session"]
    words += [
        "--ro-bind",
        "/usr",
        "/usr",
        "--ro-bind",
        "/etc/ld.so.cache",
        "/etc/ld.so.cache",
    ]
    for folder in map(Path, ["/bin", "/lib", "/lib64"]):
        if folder.is_symlink():
            words += ["--symlink", os.readlink(folder), str(folder)]
        elif folder.exists():
            words += ["--ro-bind", str(folder), str(folder)]
    words += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", "/home"]
    return [*words, "--setenv", "HOME", "/home", "--chdir", "/home", "--", *command]


def traced(binary: str, script: Path) -> list[str]:
    return [binary, "--trace-only", "--file", str(script)]


def seconds(command: list[str], script: Path) -> float:
    """The time of the whole process, until it has ended and its output has closed."""
    with script.open("rb") as stdin:
        start = time.perf_counter()
        subprocess.run(command, stdin=stdin, capture_output=True, check=True)
        return time.perf_counter() - start


def medians(
    runs: list[tuple[list[str], Path]], rounds: int, pause: float = 0.1
) -> list[float]:
    """Takes turns, so that a busy moment hits all alike. The first round only warms up."""
    times: list[list[float]] = [[] for _ in runs]
    for _ in range(rounds + 1):
        for taken, run in zip(times, runs, strict=True):
            # The kernel goes on clearing away the last jail, which must not slow the next.
            time.sleep(pause)
            taken.append(seconds(*run))
    return [statistics.median(taken[1:]) for taken in times]


def save(binary: str, path: Path, text: str) -> Path:
    """Writes a script, and makes sure that it runs to its end: a failure would be fast."""
    path.write_text(text)
    done = subprocess.run(
        [*traced(binary, path), "--format", "json"], capture_output=True, check=True
    )
    outcome = json.loads(done.stdout)["trace"]["outcome"]
    if outcome != {"kind": "exited", "code": 0}:
        raise SystemExit(f"{text[:60]!r} ended with {outcome}")
    return path


def hook(binary: str, event: Path, command: str, rounds: int) -> list[float]:
    """The times of `sh -c :` and of the hook, which must pass the command."""
    tool = {"tool_name": "Bash", "tool_input": {"command": command}}
    event.write_text(json.dumps({"hook_event_name": "PreToolUse", **tool}))
    ours = [binary, "hook", "claude"]
    if subprocess.check_output(ours, input=event.read_bytes()):
        raise SystemExit(f"the hook denied {command!r}")
    # A millisecond needs many more rounds than a jail does.
    return medians([(["/bin/sh", "-c", ":"], event), (ours, event)], rounds * 20, 0)


def crowd(home: Path, files: int) -> None:
    """Half lie in HOME itself, and half in a folder that every run is shown."""
    cache = home / ".cache"
    cache.mkdir(parents=True)
    for number in range(files):
        ((home, cache)[number % 2] / f"file{number}").touch()


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench")
    parser.add_argument("--binary", required=True)
    parser.add_argument("--baseline", help="an earlier build, for the HOME rows")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument(
        "--only", default="", help="run the rows whose name holds this word"
    )
    options = parser.parse_args()

    options.binary = os.path.abspath(options.binary)
    options.baseline = options.baseline and os.path.abspath(options.baseline)

    with tempfile.TemporaryDirectory() as folder:
        # The scripts start where lgtmit does, and some write there.
        os.chdir(folder)
        print(f"{'':22} {'bare ms':>8} {'lgtmit':>8} {'strace':>8}")
        for name, text in WORKLOADS.items():
            if options.only in name:
                script = save(options.binary, Path(folder, "script"), text)
                commands = [
                    bare("bash"),
                    traced(options.binary, script),
                    bare(*STRACE, "bash"),
                ]
                base, ours, theirs = medians(
                    [(each, script) for each in commands], options.rounds
                )
                print(
                    f"{name:22} {base * 1000:8.1f} {ours / base:7.2f}x {theirs / base:7.2f}x"
                )

        print(f"\n{'empty script in':22} {'plain ms':>8} {'shaped':>8}")
        for name, files in HOMES.items():
            if options.only in name:
                script = save(options.binary, Path(folder, "script"), ":\n")
                home = Path(folder, f"home{files}")
                crowd(home, files)
                there = ["env", "-C", str(home), f"HOME={home}"]
                binary = options.binary
                plain = [*traced(binary, script), "--profile", "strict"]
                if options.baseline:
                    plain = traced(options.baseline, script)
                commands = [there + plain, there + traced(binary, script)]
                base, ours = medians(
                    [(each, script) for each in commands], options.rounds
                )
                print(f"{name:22} {base * 1000:8.1f} {ours / base:7.2f}x")

        print(f"\n{'ten times the':22} {'once ms':>8} {'lgtmit':>8}")
        for name, make in GROWTH.items():
            if options.only in name:
                scripts = [
                    save(options.binary, Path(folder, str(n)), make(n)) for n in (1, 10)
                ]
                runs = [(traced(options.binary, script), script) for script in scripts]
                once, tenfold = medians(runs, options.rounds)
                print(f"{name:22} {once * 1000:8.1f} {tenfold / once:7.2f}x")

        print(f"\n{'against sh -c :':22} {'sh ms':>8} {'lgtmit':>8}")
        for name, command in PASSED.items():
            if options.only in name:
                event = Path(folder, "event")
                base, ours = hook(options.binary, event, command, options.rounds)
                print(f"{name:22} {base * 1000:8.2f} {ours / base:7.2f}x")

        bench_installs.main(options.binary, Path(folder), options.only, options.rounds)


if __name__ == "__main__":
    main()
