"""The config that `ranktap run` gives to the program."""

import pytest


@pytest.mark.parametrize(
    ("given", "channels"),
    [
        ("sampling=false", ["spot: sampling=false output=run.cali diagnose=true"]),
        ("Output=a.cali,", ["spot: output=a.cali diagnose=true"]),
        ("diagnose=false,comm.stats", ["spot: diagnose=false comm.stats=true output=run.cali"]),
        ("metadata(n=3)", ["spot: output=run.cali diagnose=true metadata(n=3)"]),
        ("runtime-report,profile.mpi", ["runtime-report: profile.mpi=true"]),
        ("spot(output=a.cali)", ["spot: output=a.cali"]),
    ],
)
def test_options_with_no_config_change_the_default(work, given, channels):
    config = work.ranktap("run", "-c", given, "--", "printenv", "RANKTAP_CONFIG").stdout
    result = work.ranktap("check", config)
    assert (result.stdout.splitlines(), result.stderr) == (channels, "")


def test_a_mistake_keeps_its_position_and_costs_only_itself(work):
    config = work.ranktap(
        "run", "-c", "diagnose,smpling=false", "printenv", "RANKTAP_CONFIG"
    ).stdout
    result = work.ranktap("check", config, status=2)
    assert "position 10: unknown" in result.stderr
    assert result.stdout == "spot: diagnose=true output=run.cali\n"


def test_a_path_in_place_of_the_command(work):
    assert "'ranktap run' profiles a program" in work.ranktap("./app", status=2).stderr
