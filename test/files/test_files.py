"""profile.io: exact bytes for each file, region and site, and no harm to the program."""

import csv
import io
import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import (
    ARCHIVE,
    LIBRARY,
    LINK,
    MPIEXEC,
    PREFIX,
    RANKTAP,
    SANITIZE,
    cost_in_pairs,
    timing_may_disturb,
)

HERE = Path(__file__).parent
CONFIG = "spot(output=run.cali,profile.io)"
BESIDE_PIPES = {"first.0": (0, 7), "second.0": (0, 9), "third.0": (0, 3), "fourth.0": (0, 4)}
HAS_NAMES = (PREFIX / "lib/ranktap/symbols.so").exists()
needs_names = pytest.mark.skipif(not HAS_NAMES, reason="needs the symbols plug-in")


def files(run):
    return {file["name"]: file for file in run["files"]}


def moved(run):
    return {file["name"]: (file["bytes_read"], file["bytes_written"]) for file in run["files"]}


def size(work, pattern):
    return sum(path.stat().st_size for path in work.folder.glob(pattern))


def written_by_line(run, name):
    return {
        Path(site["location"]).name: (site["function"], site["writes"], site["bytes_written"])
        for site in run["file_sites"]
        if Path(site["path"]).name == name and site["writes"]
    }


def line(source, marker):
    lines = (HERE / source).read_text().splitlines()
    (number,) = (i for i, text in enumerate(lines, 1) if marker in text)
    return f"{source}:{number}"


@pytest.fixture
def run_calls(work, build):
    def run(*cases, ranks=2, config=CONFIG, program=None, **options):
        program = program or build("test/files/calls.c")
        result = work.mpirun(ranks, program, *cases, config=config, timeout=60, **options)
        assert result.messages == []
        return work.report()

    return run


def test_posix_calls_are_counted_by_kind(work, run_calls):
    run = run_calls("posix")
    assert moved(run) == {"posix.*": (2 * 1611, 2 * 1111), "copy.*": (0, 2 * 500)}

    posix = files(run)["posix.*"]
    counts = [posix[key] for key in ("reads", "writes", "opens", "closes", "stats", "syncs")]
    assert counts == [10, 8, 4, 4, 4, 4]
    assert posix["path"] == f"{work.folder}/posix.*" and posix["ranks"] == 2
    assert {"from": 512, "to": 1023, "reads": 2, "writes": 2} in posix["sizes"]
    assert files(run)["copy.*"]["changes"] == 2

    parts = [posix[f"{kind}_time"] for kind in ("read", "write", "open", "close", "stat", "sync")]
    assert min(parts) > 0 and posix["time"] == pytest.approx(sum(parts), abs=1e-7)
    assert run["files"][0]["time"] >= run["files"][1]["time"]
    assert "note" not in run["file_check"]


@pytest.mark.skipif(bool(SANITIZE), reason="sanitizers do not go with _FORTIFY_SOURCE")
def test_fortified_stdio_has_every_byte(work, build, run_calls):
    program = build("test/files/calls.c", ("-O2", "-D_FORTIFY_SOURCE=2", *LINK))
    run = run_calls("stdio", program=program)

    text = size(work, "text.*")
    assert moved(run) == {
        "text.*": (text, text),
        "wide.*": (0, 2 * 8),
        "reopened.*": (0, 2 * 5),
        "unclosed.*": (0, 2 * 5000),
    }


def test_pipes_sockets_and_system_files_stay_out(run_calls):
    run = run_calls("not_files", ranks=1, config="spot(output=run.cali,diagnose),trace")
    assert moved(run) == BESIDE_PIPES
    assert "note" not in run["file_check"]


def test_files_of_one_name_in_several_folders_stay_apart(run_calls):
    run = run_calls("folders", ranks=1)
    assert moved(run) == {"a/out": (0, 1), "b/out": (0, 10), "c/out": (0, 100), "d/out": (0, 1000)}


@pytest.mark.parametrize("case, least_pairs", [("tiny_writes", 3), ("many_stats", 5)])
def test_the_stated_cost_follows_the_calls(run_calls, case, least_pairs):
    """A stat costs more, since its file is named anew each time."""
    assert cost_in_pairs(run_calls(case, ranks=1)) >= least_pairs * 50000


def test_mpi_io_counts_once_and_by_name(run_calls):
    run = run_calls("mpi")
    assert moved(run) == {"shared.dat": (2 * 600, 2 * 1111), "alone.*": (0, 2 * 5)}

    shared = files(run)["shared.dat"]
    assert [shared[key] for key in ("writes", "opens", "closes", "syncs")] == [8, 2, 2, 2]
    by_interface = {}
    for site in run["file_sites"]:
        by_interface.setdefault(site["interface"], []).append(site["bytes_written"])
    assert {name: sum(each) for name, each in by_interface.items()} == {
        "independent MPI-IO": 2 * 1006,
        "collective MPI-IO": 2 * 110,
    }
    assert "mpi_files" in [part["part"] for part in run["account"]]


@needs_names
def test_regions_and_sites_have_their_own_bytes(run_calls):
    run = run_calls("regions")
    by_region = {tuple(row["path"]): row["bytes_written"] for row in run["file_regions"]}
    assert by_region == {(): 240, ("outer",): 240, ("outer", "inner"): 120}
    assert written_by_line(run, "log.*") == {
        line("calls.c", "site: short"): ("log_twice", 40, 80),
        line("calls.c", "site: long"): ("log_twice", 40, 160),
    }


def test_files_before_the_run_are_listed_but_no_part_of_it(run_calls):
    run = run_calls("before_mpi", ranks=1)
    assert moved(run) == {"log.0": (0, 120)}
    assert "files" not in [part["part"] for part in run["account"]]


def test_a_config_without_a_profile_is_told_so(work):
    result = work.ranktap("check", "runtime-report,profile.io", status=None)
    assert "writes a profile" in result.stdout + result.stderr
    work.ranktap("check", "runtime-report,diagnose")


def test_a_repeated_call_does_not_walk_the_stack_again(work, build):
    result = work.mpirun(1, build("test/files/calls.c"), "repeated", config=CONFIG, timeout=60)
    assert 0 < int(result.stdout) < 30


@pytest.mark.parametrize("limit", ["", ",flush.limit=1"])
def test_many_files_are_grouped_with_exact_totals(work, build, limit):
    config = f"spot(output=run.cali,profile.io{limit})"
    work.mpirun(2, build("test/files/calls.c"), "many", config=config, timeout=60)
    run = work.report()

    assert len(run["files"]) <= 130
    assert sum(file["bytes_written"] for file in run["files"]) == 2 * (300 * 3 + 2000 * 5)
    assert sum(file["opens"] for file in run["files"]) == 2 * 2300
    assert moved(run)["case07-step*.r*.h5"] == (0, 2 * 300 * 3)


def test_bytes_that_pass_no_wrapper_are_owned_up_to(work, run_calls):
    check = run_calls("missed")["file_check"]
    assert 2 << 20 <= check["missed_bytes_written"] < (2 << 20) + 10_000
    assert "Some I/O was missed" in work.ranktap("report", "run.cali").words


def test_a_files_name_stays_text(work, run_calls):
    (file,) = run_calls("odd_name", ranks=1)["files"]
    assert file["name"] == '<b>\\x1b[31m\t"a?b",\n.0'
    assert "\033" not in work.ranktap("report", "--all", "run.cali").stdout
    assert "<b>\\" not in work.ranktap("report", "--format=html", "run.cali").stdout

    table = work.ranktap("report", "--format=csv", "--table=files", "run.cali").stdout
    (row,) = csv.DictReader(io.StringIO(table))
    assert row["bytes_written"] == "4"


def test_a_killed_job_keeps_its_files(work, build):
    program = build("test/files/calls.c")
    work.mpirun(2, program, "posix", "mpi", "killed", config=CONFIG, status=None, timeout=60)
    run = work.report()
    assert not run["complete"]
    assert moved(run)["posix.*"] == (2 * 1611, 2 * 1111)
    assert moved(run)["shared.dat"] == (2 * 600, 2 * 1111)


@timing_may_disturb
def test_files_are_a_part_of_the_account_the_timeline_and_a_diff(work, run_calls):
    config = "spot(output=run.cali,profile.io,timeline)"
    run_calls("posix", ranks=1, config=config)
    os.rename(work / "run.cali", work / "before.cali")
    run = run_calls("posix", "phases", ranks=1, config=config)

    measured = sum(file["time"] for file in run["files"])
    parts = {part["part"]: part["seconds"] for part in run["account"]}
    assert 0 < parts["files"] <= measured * 1.001
    assert sum(parts.values()) == pytest.approx(run["time"]["avg"])

    (group,) = run["timeline"]["groups"]
    bins = group["parts"]["files"]
    assert sum(bins) == pytest.approx(measured, rel=0.05) and bins[-1] == 0
    assert all(part <= whole + 1e-5 for part, whole in zip(bins, group["outside_mpi"], strict=True))

    assert "early.0" in work.ranktap("diff", "before.cali", "run.cali").stdout


def test_the_page_and_a_scaling_study_show_files(work, run_calls, browse):
    config = "spot(output=run.cali,profile.io,timeline)"
    run_calls("mpi", ranks=1, config=config)
    os.rename(work / "run.cali", work / "one.cali")
    run_calls("mpi", "missed", "phases", config=config)
    assert "early.*" in work.ranktap("scaling", "--all", "one.cali", "run.cali").stdout

    script = 'return ["#timeline .legend span", "#files td", "#file-check"].map(texts)'
    legend, cells, check = browse(["report", "run.cali"], script)
    assert "File I/O" in legend and "early.*" in cells and "was missed" in check[0]


def test_the_program_sees_no_difference(work, build):
    library = build("test/files/late.c", ("-shared", "-fPIC"), "cc")
    command = [build("test/files/hazards.c"), library]
    plain = work.mpirun(1, *command, config=None, timeout=60)
    for path in work.folder.iterdir():
        path.unlink()

    profiled = work.mpirun(1, *command, config="spot(output=run.cali,diagnose)", timeout=60)
    assert (profiled.stdout, profiled.stderr) == (plain.stdout, plain.stderr)

    written = {name: pair[1] for name, pair in moved(work.report()).items()}
    exact = ["results", "interrupted", "last words", "parent", "threads", "late"]
    assert {name: written[name] for name in exact} == {name: size(work, name) for name in exact}
    assert written.keys() == {*exact, "ticks", "cancelled"}

    # A handler that interrupts ranktap's own work is not recorded.
    assert size(work, "ticks") - 5 <= written["ticks"] <= size(work, "ticks")


@pytest.mark.skipif(bool(SANITIZE), reason="sanitizers put off signals")
def test_alarms_whose_handler_leaves_by_longjmp(work, build):
    program = build("test/files/alarms.c")
    result = work.mpirun(1, program, config="spot(output=run.cali,diagnose)", timeout=30)
    assert result.stdout == "2000\n"


@pytest.mark.skipif(bool(SANITIZE), reason="needs a library without a sanitizer")
def test_a_program_s_thread_sanitizer_reports_nothing_of_ours(work, build):
    program = build("test/files/threads.c", ("-fsanitize=thread", *LINK))
    env = {"UCX_MEM_EVENTS": "no", "TSAN_OPTIONS": "exitcode=0"}  # MPI may have reports of its own.
    result = work.mpirun(1, program, config=CONFIG, env=env, timeout=60)
    assert not re.search(r"#[0-2] (?!pthread_create).*libranktap", result.stderr)
    assert moved(work.report()) == {"left": (0, 20), "right": (0, 20)}


@pytest.mark.skipif(bool(SANITIZE), reason="the sanitizer must come first")
@pytest.mark.parametrize("order", [1, -1])
def test_another_tool_in_front_of_libc_still_sees_its_calls(work, build, order):
    tool = build("test/files/other_tool.c", ("-shared", "-fPIC", "-ldl"), "cc")
    preload = "LD_PRELOAD=" + ":".join(map(str, [tool, LIBRARY][::order]))
    result = work.mpirun(1, "env", preload, build("test/files/calls.c"), "posix", config=CONFIG)
    assert result.stdout == "the tool saw it\n"
    assert moved(work.report())["posix.0"] == (1611, 1111)


def test_the_static_library_counts_the_same(build, run_calls):
    program = build("test/files/calls.c", (ARCHIVE, "-ldl", "-lm"))
    run = run_calls("posix", "not_files", ranks=1, program=program)
    assert moved(run) == {"posix.0": (1611, 1111), "copy.0": (0, 500), **BESIDE_PIPES}


def test_the_library_exports_no_file_call():
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", LIBRARY], text=True).split()
    assert not {"open", "read", "write", "fopen", "fwrite", "close"} & set(symbols)


def run_unlinked(work, *command, env=None):
    """As `ranktap run` does by default."""
    result = work.run([MPIEXEC, "-n", 1, RANKTAP, "run", "--", *command], env=env, timeout=60)
    assert result.messages == []
    return work.report()


@needs_names
def test_cxx_streams(work, build):
    run = run_unlinked(work, build("test/files/streams.cpp", ()))
    whole = size(work, "streams.dat")
    assert moved(run) == {"streams.dat": (whole, whole)}

    sites = run["file_sites"]
    assert {site["function"] for site in sites if site["bytes_written"]} <= {"save", "save()"}
    assert {site["function"] for site in sites if site["bytes_read"]} <= {"load", "load()"}


@needs_names
def test_fortran_units(work, build):
    run = run_unlinked(work, build("test/files/units.f90", ()))
    assert moved(run) == {
        "formatted.dat": (0, 2000 * 21),
        "unformatted.dat": (160_000, 160_000),
        "mpi.dat": (0, 800),
    }
    assert all("units.f90:" in site["location"] for site in run["file_sites"])


def test_python_and_numpy(work, mpi4py):
    python, env = mpi4py
    run = run_unlinked(work, python, HERE / "arrays.py", env=env)

    written = {name: pair[1] for name, pair in moved(run).items()}
    names = ["field.npy", "field.raw", "field.txt", "copy.raw", "log.txt"]
    assert written == {name: size(work, name) for name in names}
    assert moved(run)["field.raw"][0] == 40_000 and moved(run)["field.npy"][0] >= 40_000

    assert {site[0] for site in written_by_line(run, "field.txt").values()} == {"save"}
    assert written_by_line(run, "log.txt") == {
        line("arrays.py", "site: short"): ("log", 10, 20),
        line("arrays.py", "site: long"): ("log", 10, 40),
    }


@pytest.mark.skipif(bool(SANITIZE), reason="ranktap has a sanitizer of its own")
@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_a_sanitized_program_is_counted_and_has_nothing_reported(work, build, sanitizer):
    program = build("test/files/calls.c", (f"-fsanitize={sanitizer}", *LINK))
    env = {"UCX_MEM_EVENTS": "no", "TSAN_OPTIONS": "exitcode=0"}  # The MPIs have races.
    result = work.mpirun(1, program, "posix", "stdio", "threads", config=CONFIG, env=env)
    assert "ranktap_" not in result.stderr

    counted = moved(work.report())
    assert counted["posix.0"] == (1611, 1111) and counted["thread.*"] == (0, 4 * 50)
    assert counted["text.0"] == (size(work, "text.0"),) * 2


def test_samples_do_not_repeat_a_finding_about_mpi_io(work):
    """In this run of test/mpi/real/slabs.c, shared cores made HDF5's own time uneven."""
    run = work.report(HERE / "hdf5_on_shared_cores.cali")
    (finding,) = (finding for finding in run["findings"] if finding["kind"] == "file_io")
    assert finding["file"] == "/scratch/field.h5"
    assert "H5Pset_dxpl_mpio" in finding["advice"]
