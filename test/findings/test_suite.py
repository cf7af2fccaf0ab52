"""Programs without annotations, run as `ranktap run` does by default. `make bench-findings` runs
them for longer, and checks the savings too."""

import pytest
from harness import MPIEXEC, PREFIX, RANKTAP, SANITIZE
from planted import CAUSES, CONTROLS, SUITE, about_the_program, named_by

pytestmark = [
    pytest.mark.alone,
    pytest.mark.skipif(bool(SANITIZE), reason="the sanitizers' own code would take the time"),
    pytest.mark.skipif(
        not (PREFIX / "lib/ranktap/symbols.so").exists(), reason="needs the symbols plug-in"
    ),
]

STEPS, ATTEMPTS = 5, 5
# How long these take depends on the disk, and on how MPI moves small messages.
FOR_THE_BENCHMARK = {"syncs", "one_writer", "small_messages", "splits", "epochs"}


def quick(cases):
    """test/openmp has the same findings under libomp."""
    return [c for c in cases if c.name not in FOR_THE_BENCHMARK and c.runtime != "libomp"]


@pytest.fixture
def check_findings(request, work, build):
    def run_and_check(check, source, name, flags=(), has_threads=False):
        """A moment's load on the machine is a real delay, so a failure gets a longer run."""
        if has_threads:
            flags = (*flags, "-fopenmp")

        if source.endswith(".py"):
            python, env = request.getfixturevalue("mpi4py")
            program = [python, SUITE / source]
        else:
            program, env = [build(f"test/findings/suite/{source}", ("-O2", "-lm", *flags))], None

        if has_threads:
            env = {"OMP_PROC_BIND": "true", "OMPI_MCA_hwloc_base_binding_policy": "none"}

        for attempt in range(1, ATTEMPTS + 1):
            command = [RANKTAP, "run", "--", *program, name, STEPS * attempt]
            work.mpirun(1 if has_threads else 2, *command, config=None, env=env, timeout=60)
            try:
                return check(about_the_program(work.report()))
            except AssertionError:
                if attempt == ATTEMPTS:
                    raise

    return run_and_check


@pytest.mark.parametrize("case", quick(CAUSES), ids=str)
def test_the_first_finding_names_the_cause(check_findings, case):
    def check(findings):
        assert findings and named_by(findings[0]) == case.expected()
        assert case.advice in findings[0]["advice"]
        if case.kind == "file_io" and case.name != "prints":
            assert [finding["kind"] for finding in findings].count("file_io") == 1
            assert "/output" in findings[0]["file"] and "B/s" in findings[0]["evidence"]
        if str(case) == "causes.py-flushes":
            assert "The layers above those calls take" in findings[0]["evidence"]
        if case.ranks and case.kind not in ("role_sizes", "late_sender", "no_progress"):
            assert f"({case.line('wait: all')})" in findings[0]["evidence"]

    check_findings(check, case.source, case.name, has_threads=bool(case.runtime))


@pytest.mark.parametrize("case", quick(CONTROLS), ids=str)
def test_a_healthy_program_gets_no_finding(check_findings, case):
    """Each step lasts a set time, because a virtual machine's cores may differ in speed."""

    def check(findings):
        assert findings == []

    name = "paced" if case.name == "healthy" else case.name
    check_findings(check, case.source, name, has_threads=bool(case.runtime))


def test_work_before_a_send_that_nobody_waits_for_is_not_blamed(check_findings):
    def check(findings):
        assert "check_energy" not in [named_by(finding)[1] for finding in findings]

    check_findings(check, "causes.c", "two_sends")


def test_a_loop_that_polls_and_watches_the_clock_may_last_for_a_set_time(check_findings):
    def check(findings):
        (finding,) = (finding for finding in findings if finding["kind"] == "polling")
        assert "shorten that time" in finding["advice"]

    check_findings(check, "causes.c", "timed_polls")


def test_naps_are_found_in_a_program_that_also_has_parallel_regions(check_findings):
    def check(findings):
        assert ("sleeping", "await_turn") in [named_by(finding)[:2] for finding in findings]

    check_findings(check, "napping_team.c", "naps", ["-fopenmp"])


def test_tasks_that_never_overlap_are_serial_sections(check_findings):
    def check(findings):
        assert {named_by(finding)[:2] for finding in findings} == {
            ("serial_section", "push_particles"),
            ("serial_section", "collide"),
        }

    check_findings(check, "causes.c", "alternate")


def test_without_debug_information_the_finding_asks_for_it(check_findings):
    def check(findings):
        assert findings
        assert findings[0].get("code") == {"function": "physics::react", "location": "causes"}
        assert "Debug symbols (-g) for causes would give the line" in findings[0]["evidence"]

    check_findings(check, "causes.f90", "uneven", ["-g0", "-fno-inline"])


def test_a_run_without_diagnose_gives_the_command_that_has_it(work, build):
    program = build("test/findings/suite/causes.c", ("-O2", "-lm"))
    arguments = [program, "healthy", 1, "it's a, b", ""]
    old = "spot(output=run.cali,profile.mpi)"
    work.run([MPIEXEC, "-n", 2, RANKTAP, "run", "--", *arguments], old, timeout=60)
    before = work.report()
    assert f"\n    {before['rerun']}\n" in work.ranktap("report", "run.cali").stdout

    command = before["rerun"].replace("mpiexec", MPIEXEC, 1)
    command = command.replace(" ranktap run", f" {RANKTAP} run", 1)
    work.run(["sh", "-c", command], old, timeout=60)
    after = work.report()
    assert "rerun" not in after and "sampling" in after
    assert after["metadata"]["cmdline"] == before["metadata"]["cmdline"]
