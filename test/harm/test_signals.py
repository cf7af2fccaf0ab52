"""A program finds its signals, stacks and system calls as it would alone."""

import signal

import pytest
from harness import ARCHIVE, LINK, PREFIX, SANITIZE

pytestmark = pytest.mark.skipif(bool(SANITIZE), reason="the sanitizers take signals themselves")

# Lazy binding would take more stack than the fibers have.
SHARED = (*LINK, "-Wl,-z,now")
STATIC = (ARCHIVE, "-lm", "-Wl,-z,now")
PLAIN = "spot(output=run.cali)"
CPU = "spot(output=run.cali,sampling,sample.frequency=1000)"
WALL = "spot(output=run.cali,sampling,sample.frequency=1000,sample.clock=wall)"
DIAGNOSE = "spot(output=run.cali,diagnose)"
PLUGINS = {"RANKTAP_PLUGIN_PATH": PREFIX / "lib/ranktap"}


def run_alike(work, command, config, status=0):
    alone = work.run(command, status=status)
    assert ("ended" in alone.stdout) == (status == 0)
    assert work.run(command, config, PLUGINS, status=None) == alone
    return work.report()


def seconds_in(run, function):
    return sum(
        row["time"]["avg"] for row in run["sampling"]["functions"] if row["function"] == function
    )


@pytest.mark.parametrize("config", [CPU, WALL, DIAGNOSE], ids=["cpu", "wall", "diagnose"])
@pytest.mark.parametrize(
    "case",
    [
        "query",
        "all_fatal",
        "all_blocked",
        "own_urgent",
        "set_user",
        "only_over_default",
        "fibers",
        "own_stacks",
        "system_calls",
        "children",
        "large_handler",
        "handler_jumps",
    ],
)
def test_nothing_shows_and_sampling_goes_on(work, build, case, config):
    run = run_alike(work, [build("test/harm/signals.c", SHARED), case], config)
    assert seconds_in(run, "burn") > 0.1 and run["warnings"] == []


def test_no_two_threads_share_a_signal_stack(work, build):
    run_alike(work, [build("test/harm/signals.c", SHARED), "waves_of_threads"], DIAGNOSE)


def test_a_signal_for_the_process_goes_on_to_the_main_thread_unless_that_blocks_it(work, build):
    result = work.run([build("test/harm/signals.c", SHARED), "passed_over"], DIAGNOSE, timeout=30)
    assert result.stdout.splitlines() == [
        "main thread, from 7",
        "other thread, from 8",
        "other thread, from 7",
        "ended",
    ]


@pytest.mark.parametrize(
    "case", ["freed_stack", "nested_handlers", "interrupted_sums", "jump_down", "suspended_handler"]
)
def test_the_programs_alternate_stack_gets_its_handlers_and_no_sample(work, build, case):
    run = run_alike(work, [build("test/harm/signals.c", SHARED), case], CPU)
    assert seconds_in(run, "burn") > 0.1 and run["warnings"] == []


@pytest.mark.parametrize("case", ["query", "all_fatal", "own_stacks", "system_calls"])
def test_the_static_library_hides_as_much(work, build, case):
    run = run_alike(work, [build("test/harm/signals.c", STATIC), case], WALL)
    assert seconds_in(run, "burn") > 0.1


@pytest.mark.parametrize("link", [SHARED, STATIC], ids=["shared", "static"])
@pytest.mark.parametrize("case", ["chained", "restored"])
def test_the_default_action_ends_the_program_and_saves_its_journal(work, build, case, link):
    run = run_alike(work, [build("test/harm/signals.c", link), case], PLAIN, -signal.SIGTERM)
    assert run["positions"][0]["state"] == "terminated"
    assert (work / "run.cali.journals/rank-0.journal").exists()


@pytest.mark.parametrize("config", [PLAIN, CPU], ids=["plain", "sampled"])
def test_sigterm_needs_none_of_a_fibers_stack(work, build, config):
    command = [build("test/harm/signals.c", SHARED), "fiber_terminated"]
    run_alike(work, command, config, -signal.SIGTERM)
    assert (work / "run.cali.journals/rank-0.journal").exists()


@pytest.mark.parametrize("config", [CPU, WALL], ids=["cpu", "wall"])
def test_no_sample_reaches_the_program_after_an_exec(work, build, config):
    run_alike(work, [build("test/harm/signals.c", SHARED), "replaced_by_exec"], config)


def test_no_sample_disturbs_the_saving_of_the_journal(work, build):
    program = build("test/harm/signals.c", SHARED)
    work.run([program, "large_terminated"], CPU, status=-signal.SIGTERM, timeout=30)
    assert (work / "run.cali.journals/rank-0.journal").exists()


@pytest.mark.alone
def test_an_old_kernel_gets_timers_of_user_time(work, build):
    """Time in the kernel then goes to the next sample, so the total is still right."""
    command = ["setarch", "--uname-2.6", build("test/harm/signals.c", SHARED), "system_calls"]
    run = run_alike(work, command, CPU)
    assert run["sampling"]["time"]["avg"] > 0.28
    assert seconds_in(run, "read") < 0.5 * run["sampling"]["time"]["avg"]


def test_a_library_that_comes_after_libc_can_close_others(work, build):
    program = build("test/harm/after_libc.c", ("-Wl,--no-as-needed", "-lc", *SHARED, "-ldl"))
    assert work.run([program], PLAIN).messages == []


def test_a_library_that_comes_after_libc_catches_nothing(work, build):
    program = build("test/harm/signals.c", ("-Wl,--no-as-needed", "-lc", *SHARED))
    run_alike(work, [program, "chained"], PLAIN, -signal.SIGTERM)
    assert seconds_in(run_alike(work, [program, "all_fatal"], CPU), "burn") > 0.1
