"""The CUDA plug-in: on a double of the GPU, and on the real libcupti."""

import re
import subprocess

import hatchet
import pytest
import thicket
from gpu_profiles import CONFIG, HAS_GPU, SCALE, check_known, launches, totals
from harness import PREFIX, SOURCE, mpi_calls, regions, timing_may_disturb
from printed_traces import Trace, needs_tracing
from readers import read_columns, read_records

LEFT_OUT = "profile.cuda and the cuda.* options are left out"


def test_work_is_credited_to_where_it_was_launched(work, on_double):
    assert work.mpirun(2, on_double, "known", config=CONFIG).messages == []
    run = work.report()
    check_known(run, 2)
    assert totals(run, "gpu.time.self") == {
        ("upload", "cudaMemcpy"): 8002000,
        ("solve", "cudaLaunchKernel"): 13000000,
        ("solve", "download", "cudaMemcpy"): 4000000,
    }
    assert [rank["busy_time"] for rank in run["gpu"]["by_rank"]] == [0.010501, 0.014501]
    columns = read_columns(work / "run.cali")
    solve = columns[("solve",)]
    assert (solve["Min GPU time (I)"], solve["Max GPU time (I)"]) == (0.0065, 0.0105)
    assert columns["upload", "cudaMemcpy"]["Copy CPU->GPU (avg)"] == 4
    frame = thicket.Thicket.from_caliperreader(str(work / "run.cali"), disable_tqdm=True).dataframe
    assert frame[frame["name"] == "solve"]["Total GPU time (I)"].sum() == pytest.approx(0.017)
    text = re.sub(" +", " ", work.ranktap("report", "run.cali").stdout)
    for line in (
        "\nRank GPU busy Kernels To GPU From GPU",
        "1 14.5 ms 5 4.00 MB 2.00 MB 1.00 kB",
        f"{SCALE} 8 6.00 ms",
        "solve > cudaLaunchKernel 10 6.50 ms",
    ):
        assert f"\n{line}" in text


def test_each_channel_shows_what_it_asked_for(work, on_double):
    config = f"{CONFIG},spot(output=times.cali,cuda.gputime),spot(output=calls.cali,profile.cuda)"
    work.mpirun(1, on_double, "known", config=config)
    check_known(work.report(), 1)
    assert totals(work.report("times.cali"), "gpu.time.self") == {
        ("upload",): 4001000,
        ("solve",): 4500000,
        ("solve", "download"): 2000000,
    }
    calls = work.report("calls.cali")
    assert "gpu" not in calls and regions(calls)["upload", "cudaMemcpy"]["calls"] == 2


def test_libraries_threads_and_overlapping_streams(work, on_double):
    assert work.mpirun(1, on_double, "other_ways", config=CONFIG).messages == []
    run = work.report()
    assert launches(run) == {'gemm<"a,b">': 1, "pack": 1, "piece": 3000}
    assert totals(run, "gpu.time.self") == {
        ("library",): 300000,
        ("library", "cudaMemcpyPeer"): 5000000000,
        ("library", "cudaMemset"): 64,
        ("MPI_Reduce_local", "cudaLaunchKernel"): 7000,
        ("task", "cudaLaunchKernel"): 6000000,
    }
    assert run["gpu"]["bytes_other"] == 5000000000
    assert run["gpu"]["busy_time"] == 5.000307064, "the threads' streams overlap the first"


def test_the_activity_configs(work, on_double):
    config = "cuda-activity-profile,cuda-activity-report(output=stdout,show_kernels)"
    lines = work.mpirun(2, on_double, "known", config=config).stdout.splitlines()
    heading = "Path Avg Host Time Max Host Time Avg GPU Time Max GPU Time GPU %"
    assert lines[0].split() == heading.split()
    rows = {line.split()[0]: line.split()[1:] for line in lines}
    assert rows["solve"][2:4] == ["0.008500", "0.010500"]
    assert rows["f"][2:] == ["0.000500", "0.000500"]
    frame = hatchet.GraphFrame.from_caliperreader(str(work / "cuda_profile.cali")).dataframe
    assert list(frame[frame["name"] == SCALE]["time (gpu)"]) == [0.004, 0.008]
    assert (frame[frame["name"] == "cudaLaunchKernel"]["time"] > 0).all()
    # Kernels are leaves with no time of the host's.
    for form in ("text", "csv", "folded", "html"):
        output = work.ranktap("report", f"--format={form}", "cuda_profile.cali").stdout
        assert "cudaLaunchKernel" in output and not re.search(r"\bnan\b", output)
    work.ranktap("diff", "cuda_profile.cali", "cuda_profile.cali")


def test_a_program_without_mpi_is_flushed_before_cuda_ends(work, on_double):
    assert work.run([on_double, "serial"], config=CONFIG).messages == []
    check_known(work.report(), 1)


def test_a_program_whose_main_thread_leaves_still_ends(work, on_double):
    work.run([on_double, "main_leaves"], config=CONFIG, timeout=20)
    run = work.report()
    assert (launches(run), run["gpu"]["dropped_records"]) == ({SCALE: 3}, 2), "two are unfinished"


def test_a_killed_run_keeps_what_was_delivered(work, on_double):
    work.mpirun(1, on_double, "killed", config=CONFIG, status=None)
    run = work.report()
    assert not run["complete"] and launches(run) == {SCALE: 3}


def test_records_past_the_buffers_are_counted(work, on_double):
    (message,) = work.mpirun(1, on_double, "flood", config=CONFIG).messages
    gpu = work.report()["gpu"]
    assert "dropped" in message and gpu["dropped_records"] > 0
    assert gpu["kernels"] + gpu["dropped_records"] == 700000


def test_a_late_record_still_counts_for_its_region(work, on_double):
    assert work.mpirun(1, on_double, "late", config=CONFIG).messages == []
    run = work.report()
    assert totals(run, "gpu.kernels.self") == {
        ("long", "cudaLaunchKernel"): 1,
        ("short", "cudaLaunchKernel"): 300000,
    }


def test_a_flush_leaves_a_capture_alone(work, on_double):
    """The double aborts if it is waited for during one. The kernels are not finished by then."""
    (message,) = work.mpirun(1, on_double, "capture", config=CONFIG).messages
    assert "being captured" in message
    check_known(work.report(), 1)


@timing_may_disturb
def test_launches_that_leave_the_gpu_idle_are_found_and_their_cost_is_stated(work, on_double):
    config = "spot(output=run.cali,diagnose,profile.cuda,cuda.gputime)"
    work.mpirun(1, on_double, "many", config=config, env={"DOUBLE_FAULT": "slow"})
    run = work.report()
    (finding,) = (f for f in run["findings"] if f["kind"].startswith("gpu_"))
    assert finding["kind"] == "gpu_launches" and "50,000 kernels" in finding["evidence"]
    assert finding["code"]["location"].startswith(f"{SOURCE}/test/cuda/")
    assert 50000 * 1.7e-6 <= run["ranktap_cost"]["avg"] < run["time"]["avg"] / 2


def test_launches_are_not_blamed_for_idleness_in_another_phase(work, on_double):
    config = "spot(output=run.cali,diagnose,profile.cuda,cuda.gputime)"
    work.mpirun(1, on_double, "busy", config=config, env={"DOUBLE_FAULT": "slow"})
    assert not [f for f in work.report()["findings"] if f["kind"].startswith("gpu_")]


def test_a_kernel_that_never_ends_does_not_hold_the_job(work, on_double):
    result = work.mpirun(1, on_double, "known", config=CONFIG, env={"DOUBLE_FAULT": "endless"})
    run = work.report()
    assert len(result.messages) == 1 and "unfinished" in result.messages[0]
    assert (launches(run), run["gpu"]["dropped_records"]) == ({SCALE: 3}, 2)


def test_work_whose_launch_was_not_seen_counts_for_the_run(work, on_double):
    result = work.mpirun(1, on_double, "known", config=CONFIG, env={"DOUBLE_FAULT": "unseen"})
    run = work.report()
    assert len(result.messages) == 1 and "no region" in result.messages[0]
    assert run["gpu"]["kernels"] == 5 and totals(run, "gpu.kernels") == {}


def test_another_subscriber_costs_only_the_cuda_options(work, on_double):
    result = work.mpirun(2, on_double, "known", config=CONFIG, env={"DOUBLE_FAULT": "subscriber"})
    (message,) = result.messages
    assert LEFT_OUT in message and "another tool" in message
    run = work.report()
    assert "gpu" not in run and mpi_calls(run)["MPI_Barrier"] == 2
    assert regions(run)["solve", "download"]["calls"] == 2


@pytest.mark.skipif(HAS_GPU, reason="this machine has a GPU")
def test_without_a_gpu_or_the_plugin_the_rest_is_whole(work, build):
    program = build("test/mpi/ring.c")
    (message,) = work.mpirun(2, program, config=f"{CONFIG},cuda-activity-profile").messages
    built = (PREFIX / "lib/ranktap/cuda.so").exists()
    assert LEFT_OUT in message and ("no driver or no GPU" in message) == built
    run = work.report()
    assert run["complete"] and "gpu" not in run and LEFT_OUT in run["warnings"][0]
    assert regions(run)["main", "steps", "halo"]["calls"] == 20
    assert not any("GPU" in alias for alias in read_columns(work / "run.cali")[("main",)])


def test_regions_reach_an_nvtx_tool(work, toolkit, on_double):
    tool = work / "tool.so"
    source = SOURCE / "test/cuda/nvtx_tool.c"
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", tool, *toolkit], check=True)
    env = {"NVTX_INJECTION64_PATH": tool}
    result = work.mpirun(1, on_double, "known", config="nvtx", env=env)
    ranges = "push upload,pop,push solve,push download,pop,pop"
    assert (",".join(result.stdout.splitlines()), result.stderr) == (ranges, "")
    result = work.mpirun(1, on_double, "known", config="nvtx(profile.mpi)", env=env)
    assert f"{ranges},push MPI_Barrier,pop" in ",".join(result.stdout.splitlines())
    assert list(work.folder.iterdir()) == [tool]


@needs_tracing
def test_a_trace_has_the_calls_and_the_work(work, on_double):
    config = "trace(output=trace,profile.cuda,cuda.gputime)"
    assert work.mpirun(2, on_double, "known", config=config).messages == []
    trace = Trace(work / "trace")
    calls = trace.calls()
    assert [calls[name,] for name in (SCALE, "f", "memcpy HtoD", "memcpy DtoH")] == [8, 2, 2, 2]
    assert calls["solve", "cudaLaunchKernel"] == 10
    of_first = [event for event in trace.of("ENTER", "LEAVE") if event.rank == 0]
    start, end = (event.ns for event in of_first if event.path == ("memcpy HtoD",))
    asked, _ = (event.ns for event in of_first if event.path == ("upload",))
    assert end - start == 4000000 and -1e9 < start - asked < 1e10, "on the trace's clock"


def test_the_page_lists_ranks_and_kernels(work, on_double, browse):
    work.mpirun(2, on_double, "known", config=CONFIG)
    script = 'return [texts("#gpu td:nth-child(3)"), texts("#kernels td:first-child")]'
    assert browse(["report", "run.cali"], script) == [["5", "5"], [SCALE, "f"]]


def test_gpu_time_is_read_from_calipers_profile(work, shared_data):
    path = shared_data / "public/sw4-cuda-activity-profile.cali"
    given = [
        float(row.get("sum#scale#cupti.activity.duration", 0)) for row in read_records(path)[1]
    ]
    assert work.report(path)["metrics"]["gpu.time"]["sum"] == pytest.approx(1e9 * sum(given))
    assert "GPU work launched from" in work.ranktap("report", path).stdout
