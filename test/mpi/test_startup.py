"""MPI_Init: mistakes in the config, ranks that differ, and ranks that work alone."""

import pytest
from endings import ENDINGS, assert_has_the_work, each_with, names, runs, states, wait_for_death
from harness import (
    FULL,
    MPI_VERSION,
    MPIEXEC,
    OPEN_MPI,
    RANKTAP,
    SANITIZE,
    mpi_calls,
    timing_may_disturb,
)

ALONE = FULL + ",aggregate_across_ranks=false"
TYPO = "spot(output=run.cali,profile.mpi,comm.stats,mpi.inclde=x)"
BROKEN = 'spot(output="run.cali,profile.mpi)'
STRICT = {"RANKTAP_STRICT": "1"}


@pytest.fixture
def program(build):
    return build(ENDINGS)


@pytest.fixture
def plain(build):
    return build("test/mpi/partial.c", ())


def assert_no_files(work):
    assert (names(work.folder), names(work.journals)) == ([], [])


@pytest.mark.parametrize("config", [None, ""])
def test_no_config_means_no_trace(work, program, config):
    result = work.mpirun(2, program, "clean", config=config)
    assert (result.stdout, result.messages) == ("", [])
    assert_no_files(work)


def test_an_unknown_option_costs_only_itself(work, program):
    (message,) = work.mpirun(3, program, "clean", config=TYPO).messages
    assert f"position {TYPO.index('mpi.inclde') + 1}" in message and "mpi.include" in message
    run = work.report()
    assert_has_the_work(run)
    assert run["warnings"] == [message.removeprefix("ranktap: ")]


def test_a_string_with_slips_is_profiled_as_meant(work, program):
    config = "\ufeff'spot(outdir=,output=run.cali profile.mpi,comm.stats,'"
    messages = work.mpirun(3, program, "clean", config=config).messages
    run = work.report()
    assert_has_the_work(run)
    assert len(messages) == len(run["warnings"]) == 3


def test_a_syntax_error_gives_an_unprofiled_run(work, plain):
    result = work.run(each_with([BROKEN] * 3, plain, "wildcard"))
    (message,) = result.messages
    assert "position" in message and "not profiled" in message
    assert result.stdout == "done\n"
    assert_no_files(work)


@pytest.mark.parametrize(
    ("configs", "reason"),
    [
        ([TYPO], "mpi.inclde"),
        ([TYPO] * 2, "mpi.inclde"),
        ([BROKEN] * 2, "position"),
        ([TYPO + ",aggregate_across_ranks=false"] * 2, "mpi.inclde"),
        (["spot(output=/dev/null/run.cali)"] * 2, "cannot write"),
        ([ALONE, TYPO + ",aggregate_across_ranks=false"], "mpi.inclde"),
    ],
)
def test_strict_stops_the_job_and_says_why(work, plain, configs, reason):
    result = work.run(each_with(configs, plain, "wildcard"), env=STRICT, status=1)
    why, stop = result.messages
    assert reason in why and "RANKTAP_STRICT" in stop
    assert result.stdout == ""
    if ALONE not in configs:
        assert names(work.folder) == []
    if "aggregate" not in configs[-1]:
        assert_no_files(work)


def test_strict_names_a_fault_that_one_rank_has(work, program):
    bad = ["env", "RANKTAP_JOURNAL_DIR=/dev/null/journals"]
    command = [MPIEXEC, "-n", 1, program, "clean", ":", "-n", 2, *bad, program, "clean"]
    why, _ = work.run(command, FULL, env=STRICT, status=1).messages
    assert "/dev/null/journals" in why
    assert_no_files(work)


def test_strict_lets_a_good_config_run(work, program):
    assert work.mpirun(2, program, "clean", env=STRICT).messages == []
    assert work.report()["complete"]


@pytest.mark.parametrize("other", ["runtime-report,spot(output=other.cali)", BROKEN])
def test_ranks_take_the_config_of_rank_0(work, program, other):
    (message,) = work.run(each_with([FULL, other], program, "clean")).messages
    assert "differed from rank 0's" in message
    assert_has_the_work(work.report())
    assert (names(work.folder), names(work.journals)) == (["run.cali"], [])


def test_a_broken_config_on_rank_0_stops_profiling_on_all(work, program):
    (message,) = work.run(each_with([BROKEN, FULL], program, "clean")).messages
    assert "not profiled" in message
    assert_no_files(work)


@pytest.mark.parametrize("env", [{"UCX_TLS": "all"}, {"UCX_TLS": None, "OWN_HOSTS": "1"}])
def test_ranks_that_may_use_tcp_pause_after_the_merge(work, build, env):
    result = work.mpirun(2, build("test/mpi/last_pause.c"), env=env)
    if "none" in result.stdout:
        pytest.skip("this MPI needs no pause")
    assert [float(seconds) >= 0.02 for seconds in result.stdout.split()] == [True, True]


def test_messages_that_are_left_at_the_end_neither_abort_the_job_nor_get_lost(work, build):
    """Only MPICH 4.1 and later abort, and only MPICH runs the callback."""
    result = work.mpirun(2, build("test/mpi/stray_message.c"), timeout=30)
    assert ("received 3" in result.stdout) == (not OPEN_MPI)
    assert work.report()["mpi"]["MPI_Send"]["calls"] == 4


@pytest.mark.skipif(OPEN_MPI, reason="Open MPI writes to the buffer without ranktap too")
@timing_may_disturb
def test_the_merge_completes_no_receive_that_was_abandoned(work, build):
    work.mpirun(2, build("test/mpi/abandoned_receive.c"), timeout=30)
    assert work.report()["mpi"]["MPI_Send"]["calls"] == 7


@pytest.mark.skipif(bool(SANITIZE), reason="sanitizers need more address space")
@pytest.mark.parametrize("config", [FULL, FULL + ",trace(output=trace)"])
@pytest.mark.parametrize("failing", [0, 1])
def test_a_rank_that_cannot_record_leaves_none_waiting(work, build, plain, config, failing):
    crowded = build("test/harm/crowded_space.c", ("-shared", "-fPIC"), "cc")
    limit = f'[ "${{PMI_RANK:-$OMPI_COMM_WORLD_RANK}}" != {failing} ] || ulimit -v 1000000'
    command = [
        "sh",
        "-c",
        f'{limit}; LD_PRELOAD={crowded} exec "$@"',
        "sh",
        RANKTAP,
        "run",
        "--",
        plain,
        "wildcard",
    ]
    result = work.mpirun(2, *command, config=config + ",journal.limit=1024", timeout=60)
    assert result.stdout == "done\n"
    assert any(f"rank {failing} could not start" in line for line in result.messages)
    run = work.report()
    assert run["missing_ranks"] == [failing] and mpi_calls(run)["MPI_Bcast"] == 1


def test_ranks_that_work_alone_need_not_all_have_ranktap(work, plain):
    work.run(each_with([FULL] * 3, plain, "wildcard"))  # Its file must not pass for the next run's.
    result = work.run(each_with([None, ALONE, ""], plain, "wildcard"))
    assert (result.stdout, result.messages) == ("done\n", [])
    run = work.report()
    assert run["missing_ranks"] == [0, 2] and mpi_calls(run)["MPI_Send"] == 1


NAMINGS = pytest.mark.parametrize(
    ("output", "part"), [("run.cali", "run.rank-{}.cali"), ("r%mpi.rank%.cali", "r{}.cali")]
)


@NAMINGS
def test_one_file_each_merges_into_one_run(work, program, output, part):
    config = ALONE.replace("run.cali", output)
    assert work.mpirun(3, program, "clean", config=config).messages == []
    files = [part.format(rank) for rank in range(3)]
    assert (names(work.folder), names(work.journals)) == (files, [])
    for given in (files, ["."], [output.replace("%mpi.rank%", "")]):
        (run,) = runs(work, *given)
        assert_has_the_work(run)
        assert run["complete"] and run["ranks"] == 3


@NAMINGS
def test_earlier_files_of_ranks_never_pass_for_a_dead_run(work, program, output, part):
    config = ALONE.replace("run.cali", output)
    work.mpirun(2, program, "clean", config=config)
    work.mpirun(2, program, "one_aborts", config=config, status=7)
    wait_for_death(work)
    for given in ([part.format(0), part.format(1)], ["."]):
        (run,) = runs(work, *given)
        assert_has_the_work(run)
        assert not run["complete"] and states(run)[1] == "aborted"


@pytest.mark.skipif(MPI_VERSION < 4, reason="needs MPI 4")
def test_sessions_leave_one_run_and_no_journal(work, build):
    program, config = build("test/mpi/exact/hard_cases.c"), FULL + ",overwrite"
    for _ in range(2):
        assert work.mpirun(2, program, "session", config=config).messages == []
    (run,) = runs(work, ".")
    assert run["complete"] and run["p2p"]["bytes_received"] == 400
    assert names(work.journals) == [] and not (work / "run.cali.journals").exists()


@pytest.mark.parametrize(("rank", "size", "told"), [(0, 4, 1), (1, 4, 0), (0, 1, 0)])
@pytest.mark.parametrize("launcher", ["mpiexec", "srun"])
def test_a_launcher_of_another_mpi_is_named(work, plain, launcher, rank, size, told):
    other = "PMI" if OPEN_MPI else "OMPI_COMM_WORLD"
    env = {f"{other}_RANK": rank, f"{other}_SIZE": size}
    if launcher == "srun":
        env = {"SLURM_PROCID": rank, "SLURM_STEP_NUM_TASKS": size}
    result = work.run([RANKTAP, "run", plain, "wildcard"], FULL, env)
    assert sum("job of one rank" in line for line in result.messages) == told
    assert any("--mpi=" in warning for warning in work.report()["warnings"]) == (size > 1)
