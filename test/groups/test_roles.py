"""Ranks that run different code. Unit tests have the exact savings, and large jobs."""

import json
import shutil

import pytest
from harness import MPIEXEC, PREFIX, SANITIZE, timing_may_disturb

pytestmark = [
    pytest.mark.alone,
    pytest.mark.skipif(bool(SANITIZE), reason="the sanitizers' own code would take the time"),
    pytest.mark.skipif(
        not (PREFIX / "lib/ranktap/symbols.so").exists(), reason="needs the symbols plug-in"
    ),
]

CONFIG = "spot(output={}.cali,comm.groups,sampling,sample.clock=wall,sample.frequency=200)"
# Waiting ranks nap, as they do beside other tests.
NAPS = {"NAP_WHEN_IDLE": "1", "OMPI_MCA_mpi_yield_when_idle": "1"}


@pytest.fixture
def run_case(work, build):
    def run(case, ranks=4, more=""):
        program = build("test/groups/roles.c")
        work.mpirun(ranks, program, case, config=CONFIG.format(case) + more, env=NAPS, timeout=60)
        return work.report(f"{case}.cali")

    return run


def roles(run):
    return {role["name"]: role["ranks"] for role in run.get("roles", [])}


def kinds(run):
    return [finding["kind"] for finding in run["findings"]]


@timing_may_disturb
def test_the_parts_of_a_coupled_job_are_told_to_change_their_sizes(run_case, work):
    run = run_case("coupled")
    assert roles(run) == {"ocean_step": [0, 1], "air_step": [2, 3]}
    assert kinds(run) == ["role_sizes"]

    finding = run["findings"][0]
    assert (finding["ranks"], finding["code"]["function"]) == ([0, 1], "ocean_step")
    assert "give ocean_step 3 ranks (now 2) and air_step 1 rank (now 2)" in finding["advice"]
    assert "waiting for a role" in work.ranktap("report", "coupled.cali").stdout


@timing_may_disturb
def test_balance_is_judged_within_a_role(work, run_case):
    first = run_case("uneven_within")["findings"][0]
    assert (first["kind"], first["ranks"]) == ("sleeping", [1])


@pytest.mark.parametrize("ranks", [2, 4])
@timing_may_disturb
def test_a_master_that_waits_is_no_imbalance(work, run_case, ranks):
    run = run_case("farm", ranks)
    assert roles(run) == {"master": [0], "worker": list(range(1, ranks))}
    assert kinds(run) == []


@pytest.mark.parametrize("ranks", [2, 4])
def test_extra_output_is_no_role(run_case, ranks):
    run = run_case("extra_output", ranks)
    assert roles(run) == {} and run["findings"][0]["ranks"] == [0]


@timing_may_disturb
def test_the_programs_of_one_launch_are_roles(work, build):
    for name in ("fluid", "solid"):
        shutil.copy(build("test/groups/roles.c"), work / name)
    launch = ["-n", 1, "./fluid", "plain", 6, ":", "-n", 3, "./solid", "plain", 2]
    work.run([MPIEXEC, *launch], CONFIG.format("run"), NAPS, timeout=60)

    run = work.report()
    assert roles(run) == {"fluid": [0], "solid": [1, 2, 3]}
    assert "give fluid 2 ranks (now 1) and solid 2 ranks (now 3)" in run["findings"][0]["advice"]


def test_roles_feed_the_timeline_diff_and_scaling(run_case, work, browse):
    run_case("coupled", more=",timeline")
    assert browse(["report", "coupled.cali"], 'return texts(".lane-name")') == [
        "ocean_step",
        "air_step",
    ]

    run_case("even", 2)
    files = ["coupled.cali", "even.cali"]

    diff = json.loads(work.ranktap("diff", "--format=json", *files).stdout)
    account = {row["name"]: row["value"] for row in diff["account"]["rows"]}
    assert account["role_waiting"]["new"] < account["role_waiting"]["old"] / 2
    assert {row["name"] for row in diff["tables"]["roles"]["rows"]} == {"ocean_step", "air_step"}
    assert diff["tables"]["communicators"]["rows"][0]["name"] == "MPI_COMM_WORLD"

    scaling = json.loads(work.ranktap("scaling", "--format=json", *files).stdout)
    for i, name in enumerate(reversed(files)):
        whole = sum(row["values"][i] for row in scaling["account"]["rows"])
        assert whole == pytest.approx(work.report(name)["time"]["avg"])

    for command in ("diff", "scaling"):
        text = work.ranktap(command, *files).stdout
        assert "waiting for a role" in text and "Communicators (time)" in text
        headings = browse([command, *files], 'return texts("h2")')
        assert {"Account of the run", "Communicators", "Roles"} <= set(headings)
