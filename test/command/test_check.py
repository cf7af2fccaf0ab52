"""`ranktap check` and `ranktap options`."""

import re

import pytest
from harness import PREFIX, SOURCE


def test_a_good_string_is_shown_as_it_would_run(work):
    result = work.ranktap("check", 'SPOT(output="a b.cali",profile.mpi=T),metadata(n=3),mpi-report')
    assert result.stderr == ""
    assert result.stdout.splitlines() == [
        "spot: output=a b.cali profile.mpi=true metadata(n=3)",
        "mpi-report: metadata(n=3)",
    ]
    assert list(work.folder.iterdir()) == []


def test_the_environment_is_checked_by_default(work):
    assert work.ranktap("check", config="spot").stdout == "spot: its defaults\n"
    both = work.ranktap("check", config="spot", env={"RANKTAP_CONFIG": "mpi-report"})
    assert both.stdout == "mpi-report: its defaults\n"


@pytest.mark.parametrize(
    ("config", "words", "fault", "rest"),
    [
        ("spot(profile.mip,comm.stats)", "mean 'profile.mpi'", "profile.mip", "comm.stats=true"),
        ("spot(output=größe,oops)", "position 19", "oops", "output=größe"),
        (f"spot(output={'x' * 300},level=9)", "not 0 to 7", "9)", "output=xxx"),
        ("spot(profile.hip)", "not served", "profile.hip", "spot"),
        ("spot(output=a(b))", "double quotes", "(b)", None),
        ('spot,output="a', "never closed", '"a', None),
        ("profile.mpi", "no config is named", "profile.mpi", None),
        ("spot(sample.frequency=999)", "add 'sampling'", "sample.frequency", "spot"),
        ("runtime-report,sampling", "use spot or sample-report", "sampling", "runtime-report"),
        ("mpi-report(mpi.callsites)", "shows nothing here", "mpi.callsites", "mpi-report"),
    ],
)
def test_a_fault_is_named_and_pointed_at(work, config, words, fault, rest):
    result = work.ranktap("check", config, status=2)
    message, excerpt, caret = result.messages
    assert words in message
    assert excerpt[caret.index("^") :].startswith(fault)
    assert len(excerpt) < 100
    assert rest in result.stdout if rest else result.stdout == ""


@pytest.mark.parametrize(
    ("config", "words", "place"),
    [
        ("spot(output=a", "never closed", ""),
        ("spot(output=a,output=b)", "more than once", "output=b"),
        ("'spot(outdir=,output=a)'", "has no value", "outdir"),
    ],
)
def test_a_slip_is_pointed_at_and_mended(work, config, words, place):
    result = work.ranktap("check", config)
    message, excerpt, caret = result.messages
    assert words in message
    assert excerpt[caret.index("^") :].startswith(place)
    assert result.stdout == "spot: output=a\n"


@pytest.mark.parametrize(
    "config",
    [
        "spot,runtime-report,sampling,mpi.callsites",
        "spot,sample-report,sample.frequency=999",
        "runtime-report(sampling=false)",
    ],
)
def test_an_option_need_serve_only_one_config(work, config):
    assert work.ranktap("check", config).stderr == ""


@pytest.mark.parametrize(
    ("config", "last_output"),
    [
        ("trace(output=d/a.cali),spot(outdir=d,output=a.cali)", "a-2.cali"),
        ("output=a.d/b,runtime-report,trace", "a.d/b-2"),
        ("output=%a.b%,trace,spot", "%a.b%-2"),
    ],
)
def test_a_file_and_a_traces_folder_get_different_names(work, config, last_output):
    result = work.ranktap("check", config, status=2)
    assert result.messages[0].endswith(f"writes '{last_output}'")
    assert f"output={last_output}" in result.stdout.splitlines()[-1].split()


@pytest.mark.parametrize(
    "config",
    [
        "spot,spot",
        "spot(output=a.cali),spot(output=./a.cali)",
        "output=a,runtime-report,mpi-report",
        "output=a,runtime-profile,runtime-profile(output.format=json),spot",
        "output=a,spot(outdir=x),spot(outdir=y)",
        "output=stdout,spot,runtime-report",
        "output=/dev/null,spot,spot",
        "trace,trace",
    ],
)
def test_outputs_that_do_not_clash(work, config):
    assert work.ranktap("check", config).stderr == ""


def test_a_tilde_in_a_path_is_the_home_folder(work):
    config = "spot(output=~a,outdir=~,journal.dir=~/j,include_regions=~/r,metadata(file=~/m))"
    assert work.ranktap("check", config, env={"HOME": "/h"}).stdout == (
        "spot: output=~a outdir=/h journal.dir=/h/j include_regions=~/r metadata(file=/h/m)\n"
    )


def test_help_takes_a_command(work):
    assert work.ranktap("help", "check").stdout == work.ranktap("check", "--help").stdout


def test_control_characters_stay_text(work):
    result = work.ranktap("check", 'spot(output="\x1b[2J\n",\x1bx)', status=2)
    assert "\x1b" not in result.stdout + result.stderr
    assert result.stdout == "spot: output=\\x1b[2J\\n\n"
    _, excerpt, caret = result.messages
    assert excerpt[caret.index("^") :] == "\\x1bx)"


def test_the_last_message_says_when_there_may_be_more(work):
    result = work.ranktap("check", "spot" + ",oops" * 5000, status=2)
    assert sum("position" in line for line in result.messages) == 20
    assert "no more than 20" in result.messages[-1]


@pytest.mark.parametrize(
    "arguments",
    [["check"], ["check", "spot", "spot"], ["check", "-x"], ["options", "spot"], ["options", "-x"]],
)
def test_wrong_usage(work, arguments):
    result = work.ranktap(*arguments, status=2)
    assert result.stdout == ""
    assert f"ranktap {arguments[0]} --help" in result.stderr


@pytest.mark.parametrize("command", ["check", "options"])
def test_help(work, command):
    assert work.ranktap(command, "--help").stdout.startswith(f"Usage: ranktap {command}")


def listed_options(work):
    """Each (config, option, default) of the reference page; shared ones come with spot."""
    for section in work.ranktap("options", "--markdown").stdout.split("\n## ")[1:]:
        config = re.match(r"Config ([\w-]+)", section)
        for name, default in re.findall(r"^\| `([^`=]+)[^`]*` \| (.*?) \|", section, re.MULTILINE):
            yield config[1] if config else "spot", name, default


def test_every_listed_default_is_a_value_that_check_accepts(work):
    defaults = [f'{c}({name}="{value}")' for c, name, value in listed_options(work) if value]
    assert 'spot(journal.limit="256")' in defaults
    for config in defaults:
        assert work.ranktap("check", config).stderr == ""


def test_the_text_lists_what_the_page_does(work):
    names = re.findall(r"^    ([^\s=]+)", work.ranktap("options").stdout, re.MULTILINE)
    assert "comm.stats" in names
    assert names == [name for _, name, _ in listed_options(work)]


def test_the_manual_has_the_current_page(work):
    wanted = re.findall(r"\$\(call plugin,(\w+)", (SOURCE / "config/make/plugins.mk").read_text())
    if absent := [name for name in wanted if not (PREFIX / f"lib/ranktap/{name}.so").exists()]:
        pytest.skip(f"the page describes plug-ins that were not built: {absent}")
    page = (SOURCE / "share/doc/options.md").read_text()
    assert page == work.ranktap("options", "--markdown").stdout, (
        "run: ranktap options --markdown >share/doc/options.md"
    )
