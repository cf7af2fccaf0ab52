"""The installed completion scripts, typed into real shells; and the environment module."""

import os
import pty
import re
import select
import shutil
import subprocess

import pytest
from harness import PREFIX, RANKTAP

SHELLS = {
    "bash": (
        ["bash", "--norc", "-i"],
        f"source {PREFIX}/share/bash-completion/completions/ranktap",
    ),
    "zsh": (
        ["zsh", "-f", "-i"],
        f"fpath=({PREFIX}/share/zsh/site-functions $fpath); bindkey -e; "
        "autoload compinit; compinit -uD",
    ),
}
# What is typed, and the arguments that the line then has.
COMPLETED = {
    "sca\t": ["scaling"],
    "help cal\t": ["help", "calibrate"],
    "report --fo\tcs\t": ["report", "--format=csv"],
    "report --sort imb\tfir\t": ["report", "--sort", "imbalance", "first run.cali"],
    "recover --output=fir\t": ["recover", "--output=first run.cali"],
    "replay --network=drag\t--scale-m\t2": ["replay", "--network=dragonfly", "--scale-messages=2"],
    "run -c 'spot(diagn\t)' -- mktem\tfir\t": [
        "run",
        "-c",
        "spot(diagnose)",
        "--",
        "mktemp",
        "first run.cali",
    ],
    "check '$(touch harm)' --he\t": ["check", "$(touch harm)", "--help"],
}


def type_lines(shell, folder, lines):
    """The arguments of each line. It is run as that of a function which writes them down."""
    command, setup = SHELLS[shell]
    env = {"PATH": f"{PREFIX}/bin:{os.environ['PATH']}", "HOME": str(folder), "TERM": "vt100"}
    ours, theirs = pty.openpty()
    ends = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process = subprocess.Popen(command, cwd=folder, env=env, start_new_session=True, **ends)

    def enter(keys, mark):
        """Keys that come before the prompt would go to the terminal, and not to the shell."""
        os.write(ours, f"{keys}; PS1=ready-'{mark}:'\n".encode())
        seen = b""
        while f"ready-{mark}:".encode() not in seen:
            assert select.select([ours], [], [], 120)[0], seen
            seen += os.read(ours, 4096)

    try:
        enter(f"""{setup}; note() {{ printf '%s|' "$@" >>notes; echo >>notes; }}""", "start")
        for number, line in enumerate(lines):
            enter(f"ranktap {line}\x01note \x05", number)
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)
    return [line.split("|")[1:-1] for line in (folder / "notes").read_text().splitlines()]


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_options_values_configs_and_files(work, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    (work / "first run.cali").touch()
    assert type_lines(shell, work.folder, COMPLETED) == list(COMPLETED.values())
    assert not (work / "harm").exists()


def candidates(work, *words):
    return [
        line.split("\t")[0] for line in work.ranktap("--complete", *words).stdout.splitlines()[2:]
    ]


def test_every_option_of_every_command_is_offered(work):
    commands = candidates(work, "")
    assert commands == re.findall(r"^  (\w+) ", work.ranktap("--help").stdout, re.MULTILINE)

    for command in ("report", "diff", "scaling", "run", "check", "options", "recover", "calibrate"):
        listed = re.findall(
            r"^  (?:-\w, )?(--[a-z-]+=?)", work.ranktap(command, "--help").stdout, re.MULTILINE
        )
        assert sorted(candidates(work, command, "-")) == sorted(listed)


def test_a_config_is_offered_only_its_own_options(work):
    assert "output.format=" in candidates(work, "check", "spot(diagnose),runtime-profile(out")
    assert "output.format=" not in candidates(work, "check", "runtime-profile(diagnose),spot(out")
    assert candidates(work, "check", "spot(diagnose),runtime-r") == ["runtime-report"]


@pytest.mark.skipif(not shutil.which("modulecmd"), reason="Environment Modules is not installed")
@pytest.mark.parametrize("linked", [False, True])
def test_the_environment_module_finds_its_tree(work, linked):
    folder = PREFIX / "share/modulefiles"
    if linked:
        (work / "site/ranktap").mkdir(parents=True)
        (work / "site/ranktap/1").symlink_to(next(folder.glob("ranktap/*")))
        folder = work / "site"

    script = """eval "$(modulecmd sh load ranktap)"; command -v ranktap
                pkg-config --modversion ranktap
                eval "$(modulecmd sh unload ranktap)"; command -v ranktap || echo gone"""
    env = {"MODULEPATH": folder, "PATH": "/usr/bin:/bin"}
    version = work.ranktap("--version").stdout.split()[1]
    assert work.run(["sh", "-c", script], env=env).stdout.split("\n") == [
        str(RANKTAP.resolve()),
        version,
        "gone",
        "",
    ]
