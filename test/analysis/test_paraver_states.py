"""Paraver's views of useful time add up the Running states, so none may be missing."""

import pytest

RUNNING, PROBE, COLLECTIVE = 1, 6, 13
SCRIPT = """ranks 1; MPI_Init 0; work 1000; MPI_Barrier 100 collective barrier
MPI_Iprobe 1000 polls 10; MPI_Iprobe 1000 polls 900; MPI_Finalize 0"""


@pytest.mark.parametrize(
    ("window", "expected"),
    [
        ("200ns:1050ns", [(0, 800, RUNNING), (800, 850, COLLECTIVE)]),
        ("200ns:300ns", [(0, 100, RUNNING)]),
        ("1100ns:", [(0, 1000, RUNNING), (1000, 2000, PROBE)]),
    ],
)
def test_states_cover_the_window(work, scripted, window, expected):
    work.ranktap("export", "--to=paraver", scripted(SCRIPT), "-o", "out", f"--window={window}")
    lines = (work / "out.prv").read_text().splitlines()
    assert [tuple(map(int, line.split(":")[5:])) for line in lines if line[0] == "1"] == expected


def test_a_folder_gets_no_hidden_files(work, scripted):
    result = work.ranktap("export", "--to=paraver", scripted(SCRIPT), "-o", "out/", status=1)
    assert "out/ is a folder" in result.stderr
    assert not (work / "out").exists()
