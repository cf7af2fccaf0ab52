"""Programs that nvcc built. Most of these need a GPU."""

import os
import re
from pathlib import Path

import pytest
from gpu_profiles import CONFIG, HAS_GPU, check_known, launches, totals
from harness import MPICXX, PREFIX, RANKTAP, SANITIZE, SOURCE, regions

needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="this machine has no GPU")
LINK = (f"-L{PREFIX}/lib", "-Xlinker", f"-rpath={PREFIX}/lib", "-lranktap")
HABITS = SOURCE / "test/cuda/habits.cu"
WITH_CUDA = "profile.cuda,cuda.gputime"


@pytest.fixture
def nvcc(toolkit, build):
    """nvcc(NAME) builds test/cuda/NAME.cu."""
    compiler = Path(os.environ["CUDA_HOME"]) / "bin/nvcc"
    if SANITIZE or not compiler.exists():
        pytest.skip("the toolkit has no nvcc, or it would need the sanitizer's runtime")

    def compile_program(name, link=LINK):
        return build(f"test/cuda/{name}.cu", link=("-ccbin", MPICXX, *link), compiler=compiler)

    return compile_program


@pytest.fixture
def scenario(work, nvcc):
    """Runs one of scenarios.cu, and returns ranktap's messages and the report."""

    def run(name, status=0):
        result = work.mpirun(1, nvcc("scenarios"), name, config=CONFIG, status=status)
        return result.messages, work.report()

    return run


@pytest.fixture
def habit(work, nvcc):
    """Runs habits.cu under `ranktap run`, and returns the report."""

    def run(name, steps, options="diagnose", ranks=1):
        program = nvcc("habits", link=())
        work.mpirun(ranks, RANKTAP, "run", "-c", options, program, name, steps, config=None)
        return work.report()

    return run


def kernels_by_region(run):
    return {path[0]: count for path, count in totals(run, "gpu.kernels.self").items()}


def line_marked(mark):
    lines = HABITS.read_text().splitlines()
    (number,) = (n for n, line in enumerate(lines, 1) if line.endswith(f"// {mark}"))
    return f"{HABITS}:{number}"


def test_known_launches_and_bytes(work, nvcc):
    result = work.run([nvcc("known")], config=CONFIG, status=0 if HAS_GPU else 77)
    if HAS_GPU:
        check_known(work.report(), 1)
    else:
        assert len(result.messages) == 1 and ("solve", "download") in regions(work.report())


def test_the_default_run_names_the_line_that_launches(habit):
    """nvcc puts the runtime, and a function with each kernel's name, into the program."""
    run = habit("launches", 100 if HAS_GPU else 3000)
    functions = run["sampling"]["user_functions"]
    hottest = functions[0]
    assert (hottest["function"], hottest["location"]) == ("launch_each()", line_marked("launches"))
    assert not [f for f in functions if re.search("cuda|stub", f["function"])]
    assert "cuda" in [part["part"] for part in run["account"]]


@needs_gpu
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("graph", {"before": 1, "replay": 200}),
        ("threads", {"task": 20000}),
        ("flood", {"flood": 500000}),
        ("overtaken", {"before": 1, "long": 1, "short": 400000}),
        ("reset", {"before": 10, "after": 20}),
        ("child", {"before": 10, "after": 20}),
        ("early", {"after": 20}),
    ],
)
def test_every_kernel_counts_for_its_region(scenario, name, expected):
    messages, run = scenario(name)
    assert (messages, kernels_by_region(run)) == ([], expected)


@needs_gpu
def test_a_graph_is_priced_as_one_call(scenario):
    _, run = scenario("graph")
    assert totals(run, "gpu.calls.self")["replay", "cudaGraphLaunch"] == 20


@needs_gpu
@pytest.mark.alone
def test_times_are_the_gpus_own(scenario):
    _, run = scenario("streams")
    times = {path[0]: ns for path, ns in totals(run, "gpu.time.self").items()}
    assert times == pytest.approx({"alone": 100e6, "together": 200e6}, rel=0.002)
    assert run["gpu"]["busy_time"] == pytest.approx(0.2, rel=0.01)
    assert [rank["threads"] for rank in run["placement"]] == [1], "CUPTI's are not the program's"


@needs_gpu
def test_the_bytes_of_other_copies(scenario):
    _, run = scenario("copies")
    assert totals(run, "gpu.bytes.htod.self") == {
        ("rows", "cudaMemcpy2D"): 3000,
        ("symbol", "cudaMemcpyToSymbol"): 500,
    }
    assert (run["gpu"]["bytes_to_host"], run["gpu"]["bytes_other"]) == (1 << 20, 700)


@needs_gpu
def test_a_flush_does_not_break_a_capture(scenario):
    (message,), run = scenario("flush_in_capture")
    assert "being captured" in message and run["warnings"] == []
    assert kernels_by_region(run) == {"before": 1, "replay": 200}


@needs_gpu
@pytest.mark.parametrize("name", ["leave", "killed"])
def test_a_job_that_ends_early_keeps_its_finished_kernels(scenario, name):
    _, run = scenario(name, status=None)
    assert not run["complete"] and launches(run) == {"empty": 10}


@needs_gpu
def test_a_kernel_that_outlasts_mpi_does_not_hold_the_job(scenario):
    (message,), run = scenario("persistent")
    assert "unfinished" in message and launches(run) == {"empty": 30}


@needs_gpu
def test_a_kernel_that_faults_leaves_the_rest_of_the_profile(scenario):
    (message,), run = scenario("fault")
    assert "unfinished" in message and run["complete"]


@needs_gpu
@pytest.mark.alone
@pytest.mark.parametrize(
    ("name", "function"),
    [("launches", "launch_each()"), ("copies", "copy_each()"), ("allocation", "use_temporaries()")],
)
def test_costly_habits_are_found(habit, name, function):
    first, *others = habit(name, 200, WITH_CUDA)["findings"]
    assert (first["kind"], first["code"]["function"]) == (f"gpu_{name}", function)

    # Open MPI binds a rank to one core, which CUPTI's thread then shares.
    assert [f["text"] for f in others if "the CUDA options" not in f["evidence"]] == []


@needs_gpu
@pytest.mark.alone
def test_launches_are_not_blamed_while_the_gpu_is_busy(habit):
    assert habit("busy", 300, WITH_CUDA)["findings"] == []


@needs_gpu
@pytest.mark.alone
def test_uneven_kernels_are_blamed_on_the_line_that_waits(habit):
    run = habit("uneven", 300, ranks=2)
    finding = run["findings"][0]
    assert (finding["kind"], finding["code"]["location"]) == (
        "load_imbalance",
        line_marked("waits"),
    )
    assert WITH_CUDA in run["findings_note"]
