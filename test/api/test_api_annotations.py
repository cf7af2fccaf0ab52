"""The annotation interface in each language, on worker threads, and with Adiak."""

import pytest
from harness import INCLUDE, LINK, MPICC, MPICXX, PREFIX, SANITIZE, SOURCE, regions

SPOT = "spot(output=run.cali)"
MODULES = PREFIX / "include/ranktap/caliper/fortran"


def calls(run):
    return {"/".join(path): region["calls"] for path, region in regions(run).items()}


@pytest.mark.parametrize("standard", ["c99", "c11", "c++11", "c++14", "c++17", "c++20"])
def test_headers_are_clean(work, standard):
    is_cxx = "++" in standard
    names = sorted(path.name for path in (SOURCE / "include/caliper").glob("*.h"))
    (work / "all.h").write_text(
        "".join(f"#include <caliper/{name}>\n" for name in names if is_cxx or name.islower())
    )
    flags = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-DOMPI_SKIP_MPICXX", "-fsyntax-only"]
    compiler, source = (MPICXX, "scopes.cpp") if is_cxx else (MPICC, "attributes.c")
    path = SOURCE / "test/api" / source
    work.run([compiler, f"-std={standard}", *flags, *INCLUDE, "-include", "all.h", path])


@pytest.mark.parametrize("language", ["c", "c++"])
def test_macros_work_wherever_a_call_would(work, language):
    (work / "library.c").write_text(
        """#include <caliper/cali.h>
        inline void marked(void) { CALI_MARK_FUNCTION_BEGIN; CALI_MARK_FUNCTION_END; }
        int run(void) {
            int evaluated = 0;
        #pragma omp parallel default(none) num_threads(2)
            { CALI_MARK_BEGIN("team"); CALI_MARK_END("team"); }
            for (int i = 0; i < 20000; i++)
                CALI_MARK_BEGIN((evaluated++, "a")), CALI_MARK_END((evaluated++, "a"));
            return evaluated != 40000;
        }"""
    )
    (work / "main.c").write_text("int run(void); int main(void) { return run(); }")
    sanitize = [f"-fsanitize={SANITIZE}"] if SANITIZE else []
    compiler = [MPICXX if "+" in language else MPICC, *sanitize, "-x", language]
    flags = ["-Wall", "-Werror", "-shared", "-fPIC", "-fopenmp"]
    work.run([*compiler, "library.c", *flags, *INCLUDE, *LINK, "-o", "library.so"])
    work.run([*compiler, "main.c", "-x", "none", "./library.so", "-o", "main"])
    assert work.run(["./main"]).stderr == ""
    work.run(["./main"], SPOT)
    assert calls(work.report()) == {"team": 2, "a": 20000}


def test_attributes(work, build):
    program = build("test/api/attributes.c")
    assert work.run([program]).stderr == ""
    result = work.run([program], f"{SPOT},spot(output=high.cali,level=5)")
    assert ["cali_push_snapshot is not served" in line for line in result.messages] == [True]
    run = work.report()
    assert calls(run) == {"first": 1, "first/steps": 1, "first/steps/step": 3, "second": 1}
    assert run["metadata"]["size"] in (-7, "-7")
    assert calls(work.report("high.cali")) == {"first": 1, "second": 1}


def test_cxx(work, build):
    result = work.run([build("test/api/scopes.cpp")])
    assert (result.stdout, result.stderr) == ("100\n", "")
    run = work.report()
    assert calls(run) == {
        "4": 1,
        "4/steps": 1,
        "4/steps/step": 3,
        "4/steps/step/part 0": 2,
        "4/steps/step/part 1": 1,
    }
    assert float(run["metadata"]["answer"]) == 2.5


def test_fortran(work, build):
    result = work.run([build("test/api/regions.f90", (f"-I{MODULES}", *LINK))])
    assert result.stdout.startswith("position 6: unknown option 'tpyo'")
    run = work.report()
    regions_made = ["main", "main/solve", "main/solve/inner", "late", "late/steps"]
    assert calls(run) == dict.fromkeys(regions_made, 1)
    assert int(run["metadata"]["cells"]) == 12


@pytest.mark.parametrize("flag", ["-pthread", "-fopenmp"])
def test_workers_count_once_under_the_main_thread(work, build, flag):
    work.run([build("test/api/workers.c", (flag, *LINK))], SPOT)
    run = work.report()
    assert calls(run) == {"solve": 1, "solve/work": 8}
    outer, inner = (regions(run)[path]["time"]["max"] for path in [("solve",), ("solve", "work")])
    assert 0.039 < inner <= outer


def test_adiak(work, build):
    everything = "spot(output=all.cali,adiak.import_categories=1)"
    result = work.run([build("test/api/adiak_double.c")], f"{SPOT},{everything}")
    found = {name: str(value) for name, value in work.report()["metadata"].items()}
    expected = {"cells": "5000000000", "user": "someone", "grid": "{4,8}", "merit": "0.25"}
    assert expected.items() <= found.items() and "own" not in found
    assert {"own", "fini", "odd"} & work.report("all.cali")["metadata"].keys() == {"own"}
    assert ["'odd'" in line for line in result.messages] == [True]
    reader = pytest.importorskip("caliperreader").CaliperReader()
    reader.read(str(work / "run.cali"))
    grid = reader.attribute("grid")
    metadata = [grid.get(f"adiak.{key}") for key in ("type", "category", "subcategory")]
    assert metadata == ["list of int", "2", "none"]
