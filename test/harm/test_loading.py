"""Constructors under dlopen, which hold the loader's lock while another thread starts a config."""

import pytest
from harness import FULL, LINK, regions

SOURCE = "test/harm/constructor.c"


@pytest.fixture
def load(work, build):
    def run_case(case, config):
        library = build(SOURCE, ("-DLIBRARY", "-shared", "-fPIC"))
        result = work.run([build(SOURCE, (*LINK, "-rdynamic")), library, case], config, timeout=60)
        assert result.stdout == "loaded\n"
        return result.messages

    return run_case


def test_a_constructor_waits_for_a_new_thread_that_marks_the_first_region(work, load):
    assert load("new_thread", FULL) == []
    assert set(regions(work.report())) == {("worker",), ("after",)}


@pytest.mark.parametrize(
    ("case", "calls"),
    [("old_thread", {("worker",): 1, ("after",): 1}), ("old_thread_alone", {("worker",): 1})],
)
def test_a_constructor_waits_for_an_older_thread_that_marks_the_first_region(
    work, load, case, calls
):
    assert load(case, FULL) == []
    assert {path: node["calls"] for path, node in regions(work.report()).items()} == calls


def test_a_region_that_began_under_the_constructor_goes_on_after_it(work, load):
    assert load("old_thread_goes_on", FULL) == []
    found = regions(work.report())
    calls = {path: node["calls"] for path, node in found.items()}
    assert calls == {("outer",): 1, ("outer", "worker"): 1001, ("after",): 1}
    assert found["outer",]["time"]["avg"] >= 0.1


def test_a_constructor_waits_for_a_thread_that_starts_a_manager(work, load):
    load("awaited_manager", None)
    assert ("managed",) in regions(work.report("worker.cali"))


def test_a_constructor_starts_a_manager_as_another_thread_does(work, load):
    assert load("two_managers", None) == []
    for name in ("worker.cali", "constructor.cali"):
        assert ("managed",) in regions(work.report(name))


def test_a_constructor_starts_mpi_as_another_thread_starts_a_manager(work, load):
    load("mpi_and_manager", None)
    assert ("managed",) in regions(work.report("worker.cali"))
