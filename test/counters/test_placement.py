"""Placement, with real bindings, on this machine's topology and on hwloc's synthetic ones."""

import os
import shutil
import socket

import pytest
from harness import MPIEXEC, OPEN_MPI, PREFIX
from printed_traces import needs_tracing

CONFIG = "spot(output=run.cali,overwrite)"
TWO_CORES = "package:1 core:2 pu:1"

pytestmark = pytest.mark.skipif(
    not (PREFIX / "lib/ranktap/placement.so").exists() or not {0, 1} <= os.sched_getaffinity(0),
    reason="needs the placement plug-in, and CPUs 0 and 1",
)


@pytest.fixture(scope="session")
def pinned(build):
    return build("test/counters/pinned.c")


def launch(work, ranks, topology=TWO_CORES, config=CONFIG, env=None):
    """`ranks` has each rank's CPU list and command."""
    command = [MPIEXEC, *(["--bind-to", "none"] if OPEN_MPI else [])]
    synthetic = ["env", "-uHWLOC_COMPONENTS", f"HWLOC_SYNTHETIC={topology}"] if topology else []
    for cpus, *words in ranks:
        command += ["-n", 1, "taskset", "-c", cpus, *synthetic, *words, ":"]
    assert work.run(command[:-1], config, env).messages == []
    run = work.report()
    assert run["warnings"] == []
    return run


def text(work):
    return " ".join(work.ranktap("report", "run.cali").stdout.split())


def problems(run):
    return {p["kind"]: (p["ranks"], p["oversubscription"]) for p in run["placement_problems"]}


def test_well_bound_ranks_are_recorded_and_draw_no_warning(work, pinned):
    run = launch(work, [("1", pinned), ("0", pinned)])
    host = socket.gethostname()
    assert [(r["rank"], r["host"], r["cpus"], r["threads"]) for r in run["placement"]] == [
        (0, host, [1], 1),
        (1, host, [0], 1),
    ]
    assert problems(run) == {}
    assert "(2 cores): rank 0 [1], rank 1 [0]" in text(work)


def test_the_real_topology_is_loaded_by_one_rank(work, pinned):
    (host,) = launch(work, [("0", pinned), ("1", pinned)], topology=None)["topology"]
    assert {cpu for core in host["cores"] for cpu in core["cpus"]} >= os.sched_getaffinity(0)
    rows = (work / "run.cali").read_text().split(";")
    assert [row.split()[3:] for row in rows if row.startswith("fact topology.cores ")] == [["0"]]


def test_ranks_on_one_core(work, pinned):
    run = launch(work, [("0", pinned), ("1", pinned), ("1", pinned)])
    assert problems(run) == {"shared_cores": ([1, 2], 2)}
    assert "Ranks 1-2 share cores" in text(work)


def test_ranks_on_the_hardware_threads_of_one_core(work, pinned):
    run = launch(work, [("0", pinned), ("1", pinned)], "package:1 core:1 pu:2")
    assert problems(run) == {"shared_cores": ([0, 1], 2)}


def test_unbound_ranks(work, pinned):
    run = launch(work, [("0,1", pinned), ("0,1", pinned)])
    assert problems(run) == {"unbound": ([0, 1], 1)}
    assert "Ranks 0-1 are not bound" in text(work)


def test_more_threads_than_cores(work, pinned):
    run = launch(work, [("0", pinned), ("1", pinned, "-", "-", "-")])
    assert [rank["threads"] for rank in run["placement"]] == [1, 3]
    assert problems(run) == {"too_many_threads": ([1], 3)}


def test_threads_that_the_program_pins_are_judged_as_pinned(work, pinned):
    run = launch(work, [("0,1", pinned, "0"), ("0,1", pinned, "1")])
    assert ([rank["cpus"] for rank in run["placement"]], problems(run)) == ([[0], [1]], {})
    assert problems(launch(work, [("0,1", pinned, "1", "1")])) == {"too_many_threads": ([0], 2)}


def test_a_rank_across_numa_nodes(work, pinned):
    run = launch(work, [("0,1", pinned, "0", "1")], "package:2 [numa] core:1 pu:1")
    assert run["placement"][0]["numa_nodes"] == [0, 1]
    assert problems(run) == {"spans_numa": ([0], 1)}


def test_only_listed_settings_are_kept(work, pinned):
    env = {"OMP_PLACES": "{0},{1}\n;x", "OMP_SECRET": "hunter2", "SLURM_JWT": "hunter2"}
    run = launch(work, [("0", pinned)], env=env)
    assert run["placement"][0]["settings"]["OMP_PLACES"] == "{0},{1}\\n;x"
    assert "hunter2" not in (work / "run.cali").read_text()


def test_it_can_be_switched_off(work, pinned):
    assert "placement" not in launch(work, [("0", pinned)], config=CONFIG + ",placement=false")


def test_a_plug_in_that_was_built_but_will_not_load_says_why(work, pinned):
    shutil.copy(__file__, work / "placement.so")
    (message,) = work.run([pinned], CONFIG, {"RANKTAP_PLUGIN_PATH": work.folder}).messages
    assert "placement.so: invalid ELF header" in message
    assert "placement" not in work.report()


def test_a_killed_run_keeps_its_binding_and_topology(work, build):
    command = ["taskset", "-c", "1", build("test/counters/faults.c"), "crash"]
    work.run(command, CONFIG, status=None)
    run = work.report()
    assert (run["placement"][0]["cpus"], "threads" in run["placement"][0]) == ([1], False)
    assert run["topology"][0]["cores"]


def test_traffic_on_one_host_stays_within_it(work, build):
    work.mpirun(2, build("test/mpi/ring.c"))
    run = work.report()
    assert run["locality"]["bytes_within_hosts"] == run["p2p"]["bytes_sent"] > 0
    assert run["locality"]["messages_between_hosts"] == 0


@needs_tracing
@pytest.mark.parametrize("config", ["trace", "trace,spot", "spot,trace"])
def test_a_trace_has_placement_wherever_it_stands(work, build, config):
    work.mpirun(1, build("test/mpi/ring.c"), config=config)
    assert [rank["rank"] for rank in work.report("ranktap-trace/profile.cali")["placement"]] == [0]
