"""`ranktap report` and `recover` on the files of single ranks."""

import pytest
from harness import CORE, regions


@pytest.fixture
def write_parts(work, build):
    writer = build("test/command/write_part.c", tuple(CORE), "cc")

    def write(*ranks):
        for rank in ranks:
            work.run([writer, "run.cali", rank, 4])

    return write


def files(work):
    return sorted(path.name for path in work.folder.iterdir())


def test_a_whole_run_replaces_its_parts(work, write_parts):
    write_parts(0, 1, 2, 3)
    before = work.report()
    assert work.ranktap("recover", "run.cali").stdout == "Wrote run.cali: 4 of 4 ranks.\n"
    assert files(work) == ["run.cali"]
    after = work.report()
    assert after["complete"] and after["regions"] == before["regions"]
    assert regions(after)["main",]["time"] == {"min": 1, "avg": 2.5, "max": 4, "max_rank": 3}


def test_parts_are_kept_until_no_rank_is_missing(work, write_parts):
    write_parts(0, 3)
    assert "Missing: ranks 1-2." in work.ranktap("report", "run.cali").stdout
    assert "Missing: ranks 1-2." in work.ranktap("recover", "run.cali").stdout
    assert len(files(work)) == 3
    assert work.report()["missing_ranks"] == [1, 2]
    write_parts(1, 2)
    work.ranktap("recover", "run.cali")
    assert files(work) == ["run.cali"]
    assert work.report()["complete"]


def test_parts_are_kept_unless_a_file_holds_them(work, write_parts):
    write_parts(0, 1, 2, 3)
    parts = files(work)
    work.ranktap("recover", "-o", "/dev/null", "run.cali")
    assert "cannot write" in work.ranktap("recover", "-o", "/dev/full", "run.cali", status=1).stderr
    assert files(work) == parts
    work.ranktap("recover", "-o", "other.cali", "run.cali")
    assert files(work) == ["other.cali"]


def test_one_part_does_not_replace_the_whole(work, write_parts):
    write_parts(0, 1, 2, 3)
    work.ranktap("recover", "run.cali")
    whole = (work / "run.cali").read_bytes()
    write_parts(2)
    (part,) = set(files(work)) - {"run.cali"}
    assert "-o" in work.ranktap("recover", part, status=1).stderr
    assert (work / "run.cali").read_bytes() == whole


@pytest.mark.parametrize(
    ("table", "heading", "row"),
    [
        ("ranks", "rank,host,time,mpi_time", '1,"node",2,0'),
        ("matrix", "from,to,block,messages,bytes", "1,0,1,1,8"),
    ],
)
def test_csv_of_one_rank(work, write_parts, table, heading, row):
    write_parts(0, 1, 2, 3)
    result = work.ranktap("report", "--format=csv", f"--table={table}", "--rank=1", "run.cali")
    assert result.stdout == f'file,ranks,complete,{heading}\n"run.cali",4,true,{row}\n'
