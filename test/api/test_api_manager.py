"""ConfigManager and cali_flush, at each point of a process's life."""

import pytest
from harness import regions

ADD = "add=spot(output=run.cali,profile.mpi)"


def calls(work, name="run.cali"):
    run = work.report(name)
    assert run["complete"]
    return {"/".join(path): region["calls"] for path, region in regions(run).items()}


def left(work):
    return sorted(path.name for path in [*work.folder.iterdir(), *work.journals.iterdir()])


@pytest.fixture
def script(work, build):
    def run(steps, ranks=0, config=None):
        words = steps.split() if isinstance(steps, str) else steps
        command = [build("test/api/script.c"), *words]
        return work.mpirun(ranks, *command, config=config) if ranks else work.run(command, config)

    return run


@pytest.mark.parametrize(
    "steps",
    [
        f"{ADD} start init a barrier flush finalize delete",
        f"init {ADD} start a barrier flush delete finalize",
        f"init {ADD} start a barrier finalize flush",
        f"{ADD} start init a barrier stop finalize flush delete",
        f"init {ADD} start a flush barrier flush finalize",
        f"init {ADD} start a stop b barrier start barrier cali_flush flush finalize",
    ],
)
def test_any_order_around_mpi(work, script, steps):
    assert script(steps, ranks=2).messages == []
    found = calls(work)
    assert (found["a"], found["MPI_Barrier"], "b" in found) == (2, 2, False)
    assert left(work) == ["run.cali"]


def test_started_after_finalize_with_no_name(work, script):
    script("init finalize add=spot start a flush", ranks=2)
    assert calls(work, "spot.cali") == {"a": 2}


def test_inside_open_regions(work, script):
    script(f"+main early +inner {ADD} start a -inner b flush -main")
    assert calls(work) == {"main": 1, "main/inner": 1, "main/inner/a": 1, "main/b": 1}


@pytest.mark.parametrize("steps", ["start a", "start a delete", "a flush"])
def test_writes_only_when_started_and_flushed(work, script, steps):
    assert script(f"{ADD} {steps}").messages == []
    assert left(work) == []


def test_many_in_turn_beside_the_environment(work, script):
    turns = " ".join(f"output={i}.cali add=spot start r{i} flush delete new" for i in range(30))
    script(f"init +main {turns} -main finalize", ranks=2, config="spot(output=run.cali)")
    assert calls(work, "29.cali") == {"main": 2, "main/r29": 2}
    assert calls(work) == {"main": 2, **{f"main/r{i}": 2 for i in range(30)}}
    assert len(left(work)) == 31


@pytest.mark.parametrize(
    ("option", "error"), [("profile.mip", "1 position 22"), ("profile.cuda", "0 ")]
)
def test_valid_parts_run(work, script, option, error):
    result = script(f"add=spot(output=run.cali,{option}) error start a flush")
    assert result.stdout.startswith(error)
    assert [option in message for message in result.messages] == [True]
    assert calls(work) == {"a": 1}


def test_a_slip_is_told_but_is_no_error(work, script):
    result = script("add=,spot(output=run.cali error start a flush")
    assert result.stdout.startswith("0 ")
    assert ["never closed" in message for message in result.messages] == [True]
    assert calls(work) == {"a": 1}


def test_syntax_error_costs_its_string_alone(work, script):
    result = script(f"add=spot=x {ADD} error start a flush")
    assert result.stdout.startswith("1 position") and len(result.messages) == 1
    assert work.report()["warnings"] == []


@pytest.mark.parametrize("ending", ["flush finalize", "flush delete finalize", "finalize flush"])
def test_failed_flush_leaves_the_journals(work, script, ending):
    (work / "file").touch()
    result = script(f"init add=spot(output=file/run.cali) start a {ending}", ranks=2)
    assert "journals are kept" in result.stderr
    work.ranktap("recover", "-o", "saved.cali", "file/run.cali")
    assert regions(work.report("saved.cali"))[("a",)]["calls"] == 2


def test_cali_flush_in_one_process_writes_now(work, script):
    script(["a", "cali_flush", "sh=cp run.cali early.cali", "a"], config="spot(output=run.cali)")
    assert (calls(work, "early.cali"), calls(work)) == ({"a": 1}, {"a": 2})
    assert left(work) == ["early.cali", "run.cali"]


def test_cali_flush_on_one_rank_saves_journals(work, script):
    keep = "sh=mkdir kept && cp -r run.cali.journals kept"
    steps = ["init", "a", "barrier", "cali_flush", keep, "barrier", "a", "finalize"]
    script(steps, ranks=2, config="spot(output=run.cali)")
    assert regions(work.report("kept/run.cali"))[("a",)]["calls"] == 2
    assert calls(work) == {"a": 4}
    assert left(work) == ["kept", "run.cali"]
