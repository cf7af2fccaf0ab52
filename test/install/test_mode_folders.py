"""A mode is one folder: adding or deleting it takes no other edit."""

import json
import shutil
import subprocess

import pytest
from harness import MPICC, SOURCE, mpi_calls, regions
from test_install import make


def test_every_mode_is_deleted_and_another_is_added(work, tmp_path):
    for name in ("lib", "bin", "include", "config", "share"):
        shutil.copytree(SOURCE / name, tmp_path / name)
    for name in ("Makefile", "README", "COPYING"):
        shutil.copy(SOURCE / name, tmp_path)
    shutil.rmtree(tmp_path / "lib/modes")
    shutil.copytree(SOURCE / "test/install/naps", tmp_path / "lib/modes/naps")
    make(tmp_path)

    command = tmp_path / "build/bin/ranktap"
    options = work.run([command, "options"]).stdout
    assert "naps" in options and "sampling" not in options

    work.run([MPICC, SOURCE / "test/install/napper.c", "-o", "napper"])
    config = "spot(output=run.cali,profile.mpi,naps,sampling)"
    (message,) = work.mpirun(2, command, "run", "./napper", config=config, timeout=30).messages
    assert "unknown option 'sampling'" in message

    (run,) = json.loads(work.run([command, "report", "--format=json", "run.cali"]).stdout)["runs"]
    assert (regions(run)["usleep",]["calls"], mpi_calls(run)["MPI_Barrier"]) == (6, 2)

    # What the deleted modes once recorded still opens.
    for name in ("sampled.cali", "statistics.cali", "sampled.journal"):
        for form in ("text", "json", "html"):
            stored = SOURCE / "test/samples/format-1" / name
            assert "MPI_" in work.run([command, "report", f"--format={form}", stored]).stdout


@pytest.mark.parametrize(
    ("includes", "words"),
    [
        ({"base/a.c": "os/b.h"}, "higher layer"),
        ({"job/core/a.c": "modes/ga/names.h"}, "only a mode"),
        ({"modes/io/job/a.c": "modes/ga/names.h"}, "only a mode"),
        ({"tools/report/a.c": "job/core/b.h"}, "runs inside the job"),
        ({"modes/io/job/a.c": "tools/report/b.h"}, "runs after the job"),
        ({"modes/io/view/a.c": "job/core/b.h"}, "runs inside the job"),
        ({"base/a.c": "base/b.h", "base/b.c": "base/c.h", "base/c.h": "base/a.h"}, "those files"),
        ({"base/x/a.c": "base/y/b.h", "base/y/c.c": "base/x/d.h"}, "those folders"),
        ({"base/a.c": "base/a.h", "os/b.c": "base/a.h", "modes/io/job/c.c": "job/core/d.h"}, None),
    ],
)
def test_the_check_of_layers(tmp_path, includes, words):
    (tmp_path / "bin").mkdir()
    for name, header in includes.items():
        (tmp_path / "lib" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "lib" / name).write_text(f'#include "{header}"\n')

    command = [SOURCE / "config/check-layers", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert result.returncode == (1 if words else 0)
    assert (words or "") in result.stderr
