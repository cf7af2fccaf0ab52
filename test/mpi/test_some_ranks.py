"""Jobs in which only some ranks have the library, a config, or a flush."""

import random

import pytest
from endings import each_with, names, runs
from harness import FULL, MPIEXEC, OPEN_MPI, RANKTAP, SOURCE, mpi_calls, regions

FLUSHES = "test/mpi/lone_flush.c"
# A launcher whose store ranktap does not use. The second gives the job no name either.
OTHER_LAUNCHER = ["env", "-u", "MPI_LOCALNRANKS", "SLURM_STEP_ID=3"]
NAMELESS_LAUNCHER = ["env", "-u", "MPI_LOCALNRANKS"]
needs_hydra = pytest.mark.skipif(OPEN_MPI, reason="Open MPI cannot run without PMIx's variables")


@pytest.fixture
def plain(build):
    return build("test/mpi/partial.c", ())


def mixes():
    chooser = random.Random(15)
    fixed = [[FULL, None], [None, FULL], ["", FULL, FULL]]
    return fixed + [chooser.sample([FULL] * 3 + [None, None, ""], 6) for _ in range(2)]


@pytest.mark.parametrize("configs", mixes(), ids=lambda mix: "".join("x-"[not c] for c in mix))
def test_one_profile_names_the_missing_ranks(work, plain, configs):
    result = work.run(each_with(configs, plain, "wildcard"), timeout=60)
    (message,) = result.messages
    assert result.stdout == "done\n" and "without ranktap or without its config" in message
    assert (names(work.folder), names(work.journals)) == (["run.cali"], [])

    run = work.report()
    assert run["missing_ranks"] == [rank for rank, config in enumerate(configs) if not config]
    assert mpi_calls(run)["MPI_Bcast"] == configs.count(FULL)

    text = work.ranktap("report", "run.cali").stdout
    assert "The job finished" in text and "UNFINISHED" not in text and "journals" not in text


def test_the_lowest_rank_that_is_present_writes_every_kind_of_output(work, plain):
    config = (
        "spot(output=run.cali,mpi.callsites),mpi-report(output=stdout),trace(output=trace),"
        "runtime-report(nonsense,output=tree.txt,profile.mpi)"
    )
    result = work.run(each_with([None, config, config, None], plain, "wildcard"), timeout=60)
    assert result.stdout.count("MPI_Bcast") == 1 and "disturbed" not in result.stdout
    assert sum("nonsense" in message for message in result.messages) == 1
    assert sum("ranks 0,3 ran without" in message for message in result.messages) == 1
    assert names(work.folder) == ["run.cali", "trace", "tree.txt"]
    assert work.report("trace")["missing_ranks"] == work.report()["missing_ranks"] == [0, 3]


def test_a_rank_that_starts_late_is_not_missed(work, plain):
    late = ["sh", "-c", 'sleep 1; exec "$@"', "sh", RANKTAP, "run", plain, "wildcard"]
    result = work.mpirun(1, RANKTAP, "run", plain, "wildcard", ":", "-n", 1, *late)
    assert result.messages == [] and work.report()["missing_ranks"] == []


@pytest.mark.parametrize(
    ("launcher", "env"),
    [([], {"OMPI_MCA_pmix_base_collect_data": 0})] if OPEN_MPI else [(NAMELESS_LAUNCHER, {})],
)
def test_where_presence_is_unknown_the_last_rank_merges_files(work, plain, launcher, env):
    """Not with pmix_base_async_modex, under which Open MPI 4.1 often fails to start by itself."""
    config = FULL + ",mpi-report(output=stdout),hatchet-region-profile(output.format=json-split)"
    result = work.mpirun(3, *launcher, RANKTAP, "run", plain, "wildcard", config=config, env=env)
    assert result.stdout.count("MPI_Bcast") == 1
    assert (names(work.folder), names(work.journals)) == (["region_profile.json", "run.cali"], [])
    run = work.report()
    assert run["complete"] and mpi_calls(run)["MPI_Bcast"] == 3


@needs_hydra
def test_under_another_launcher_ranks_meet_through_files(work, plain):
    """Only ranks that meet can take rank 0's config, and its random name."""
    profiled = [*OTHER_LAUNCHER, RANKTAP, "run", "-c"]
    first, others = [*profiled, "spot", plain, "wildcard"], [*profiled, FULL, plain, "wildcard"]
    (message,) = work.mpirun(1, *first, ":", "-n", 2, *others).messages
    (name,) = names(work.folder)
    assert "differed" in message and name != "spot.cali" and work.report(name)["ranks"] == 3


@needs_hydra
@pytest.mark.parametrize("absent", [0, 1])
def test_under_another_launcher_none_waits_for_an_absent_rank(work, plain, absent):
    commands = [[*OTHER_LAUNCHER, RANKTAP, "run", plain, "wildcard"]] * 3
    commands[absent] = [plain, "wildcard"]
    words = [word for command in commands for word in [":", "-n", 1, *command]]
    assert work.run([MPIEXEC, *words[1:]], FULL, timeout=60).stdout == "done\n"
    assert all(name.startswith("run.rank-") for name in names(work.folder))
    (run,) = runs(work, "run.cali")
    assert run["missing_ranks"] == [absent]


def test_a_flush_on_one_rank_does_not_pair_with_the_final_merge(work, build):
    (message,) = work.mpirun(3, build(FLUSHES), timeout=60).messages
    assert "without this flush" in message
    assert work.report("own.cali")["missing_ranks"] == [1, 2]
    run = work.report()
    assert run["complete"] is True and regions(run)["work",]["calls"] == 3


def test_flushes_of_different_managers_do_not_pair(work, build):
    work.mpirun(2, build("test/mpi/two_managers.c"), config=None, timeout=90)
    first, second = work.report("first.cali"), work.report("second.cali")
    assert (first["missing_ranks"], list(regions(first))) == ([1], [("first",)])
    assert (second["missing_ranks"], list(regions(second))) == ([], [("second",)])


def test_a_second_flush_on_one_rank_ends_when_the_others_finalize(work, build):
    (message,) = work.mpirun(3, build(FLUSHES), "again", config=None, timeout=60).messages
    assert "without this flush" in message
    assert regions(work.report("own.cali"))["work",]["calls"] == 3


def test_flushes_on_one_rank_end_while_the_others_wait_for_it(work, build):
    work.mpirun(2, build(FLUSHES), "barrier", timeout=90)
    assert work.report("own.cali")["missing_ranks"] == [1]
    assert regions(work.report())["work",]["calls"] == 2


def test_a_rank_that_flushes_long_after_the_others_is_merged_too(work, build):
    result = work.mpirun(2, build(FLUSHES), "late", config=None, timeout=90)
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["Path", "work"] * 2
    assert names(work.folder) == []


def test_a_manager_leaves_out_ranks_without_the_library(work, build):
    bare = build(FLUSHES, ("-DWITHOUT_RANKTAP",))
    work.mpirun(1, bare, "all", ":", "-n", 2, build(FLUSHES), "all", config=None, timeout=60)
    assert names(work.folder) == ["own.cali"] and work.report("own.cali")["missing_ranks"] == [0]


@pytest.mark.skipif(not OPEN_MPI, reason="it starts the hosts through Open MPI's launcher")
@pytest.mark.parametrize("store", [None, "hash"])
def test_ranks_on_several_hosts_agree_on_who_is_present(work, plain, store):
    if work.run(["unshare", "--uts", "true"], status=None).status:
        pytest.skip("this user may not make a namespace")
    settings = {
        "OMPI_MCA_plm_rsh_agent": SOURCE / "test/mpi/local_shell",
        "OMPI_MCA_oob_tcp_if_include": "lo",
        "OMPI_MCA_pml": "ob1",
        "OMPI_MCA_btl": "self,tcp",
        "OMPI_MCA_btl_tcp_if_include": "lo",
        "PMIX_MCA_gds": store,
    }
    command = ["-H", "a,b,c", RANKTAP, "run", plain, "wildcard"]
    result = work.mpirun(3, *command, env=settings, timeout=60)
    assert (result.stdout, result.messages) == ("done\n", [])
    assert work.report()["complete"]
