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


def test_a_constructor_waits_for_an_older_thread_that_marks_the_first_region(work, load):
    (message,) = load("old_thread", FULL)
    assert "may be missing" in message and ("after",) in regions(work.report())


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
