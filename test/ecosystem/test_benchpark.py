"""The config strings that Benchpark builds, and the example scripts."""

import itertools
import os

import hatchet
import pytest
import thicket
from harness import MPIEXEC, PREFIX
from readers import read_columns

RING = "test/mpi/ring.c"
EXAMPLES = PREFIX / "share/ranktap/examples"
HALO = ("main", "steps", "halo")
MODES = (
    "time.exclusive",
    "profile.mpi",
    "profile.cuda",
    "topdown-counters.all",
    "topdown-counters.toplevel",
    "topdown.all",
    "topdown.toplevel",
    "comm.stats",
)
COMBINATIONS = [
    [mode if chosen else "" for mode, chosen in zip(MODES, choice, strict=True)]
    for choice in itertools.product((False, True), repeat=len(MODES))
]
CONFIGS_A_JOB = 32


def check_profile(path, modes):
    run = read_columns(path)
    assert run[HALO]["Calls (total)"] == 20
    assert "Total time (exc)" in run[HALO]
    assert ((*HALO, "MPI_Isend") in run) == ("profile.mpi" in modes or "comm.stats" in modes)
    assert run[HALO].get("Sends (total)") == (40 if "comm.stats" in modes else None)


@pytest.mark.parametrize("first", range(0, len(COMBINATIONS), CONFIGS_A_JOB))
def test_every_combination_yields_a_profile(work, build, first):
    batch = COMBINATIONS[first : first + CONFIGS_A_JOB]
    config = ",".join(f"spot(output={i}.cali,{','.join(modes)})" for i, modes in enumerate(batch))
    work.mpirun(2, build(RING), config=config)
    for i, modes in enumerate(batch):
        check_profile(work / f"{i}.cali", modes)


def test_the_newer_modifier_with_every_mode(work, build):
    (work / "experiment.json").write_text('{"benchpark": {"spec": "ring"}}')
    config = (
        f"spot({','.join(MODES)}),metadata(file=experiment.json),"
        'metadata(file=node_info.json,keys="host.name,host.cluster,host.os")'
    )
    messages = work.mpirun(2, build(RING), config=config).messages
    assert len(set(messages)) == len(messages)
    assert not any("unknown" in message for message in messages)
    (path,) = work.folder.glob("*.cali")
    check_profile(path, MODES)
    assert hatchet.GraphFrame.from_caliperreader(str(path)).metadata["benchpark.spec"] == "ring"


def test_the_sweep_makes_an_ensemble(work, build):
    env = {"PATH": f"{PREFIX}/bin:{os.environ['PATH']}", "LAUNCHER": MPIEXEC}
    result = work.run(["sh", EXAMPLES / "sweep.sh", "my runs", "2 3", build(RING)], env=env)
    assert "2-ranks.cali" in result.stdout and "3-ranks.cali" in result.stdout
    ensemble = thicket.Thicket.from_caliperreader(str(work / "my runs"), disable_tqdm=True)
    halo = ensemble.dataframe[ensemble.dataframe["name"] == "halo"].droplevel("node")
    sizes = ensemble.metadata["jobsize"]
    assert {sizes[run]: sends for run, sends in halo["Sends (total)"].items()} == {2: 40, 3: 60}
    assert set(ensemble.groupby("mpi.world.size")) == {2, 3}
    assert all(ensemble.metadata["launchdate"] > 0)


# Takes only the options that Slurm needs for each step, and leaves the journals on the node.
SRUN = f"""#!/bin/sh
case "$*" in
"--kill-on-bad-exit=1 "*)
    shift
    {MPIEXEC} -n 2 "$@" && exit
    rm -f profiles/*.journals/*.journal
    exit 9 ;;
"--nodes=1 --ntasks=1 --ntasks-per-node=1 "*) shift 3 && exec "$@" ;;
*) exit 2 ;;
esac
"""


def run_job_script(work, *command, **options):
    (work / "srun").write_text(SRUN)
    (work / "srun").chmod(0o755)
    path = f"{work.folder}:{PREFIX}/bin:{os.environ['PATH']}"
    env = {"PATH": path, "SLURM_JOB_ID": 17, "SLURM_JOB_NUM_NODES": 1}
    return work.run(["sh", EXAMPLES / "job.sbatch", *command], env=env, **options)


def test_the_job_script_collects_a_dead_job(work, build):
    result = run_job_script(work, build("test/mpi/endings.c"), "one_killed", status=9)
    assert "UNFINISHED" in result.stdout
    for journal in work.journals.iterdir():
        journal.unlink()
    assert work.report("profiles/job-17.cali")["missing_ranks"] == []


def test_the_job_script_with_mpiexec_for_srun(work, build):
    result = run_job_script(work, build(RING))
    assert "halo" in result.stdout
    check_profile(work / "profiles/job-17.cali", ["comm.stats"])
    assert work.report("profiles/job-17.cali")["metadata"]["slurm.job"] == "17"
