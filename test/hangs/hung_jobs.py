"""Starts the planted programs, which mostly wait and so may overlap, and reads their reports."""

import json
import os
import re
import time

from harness import MPIEXEC, RANKTAP, SOURCE

ALARMS = {"deadlock", "collective_mismatch", "stuck_rank", "crash"}


def line_of(mark, suffix=".c"):
    lines = (SOURCE / f"test/hangs/planted{suffix}").read_text().splitlines()
    (number,) = [n for n, line in enumerate(lines, 1) if re.search(f"[*!] {mark}( \\*/)?$", line)]
    return f"planted{suffix}:{number}"


def start(work, program, case, ranks=2, options=""):
    """Its output is CASE.cali."""
    config = f"spot(output={case}.cali,diagnose{options})"
    return work.start([MPIEXEC, "-n", ranks, RANKTAP, "run", "-c", config, "--", program, case])


def look(work, case):
    """The run as it stands, or None before it has begun."""
    result = work.ranktap("report", "--format=json", f"{case}.cali", status=None)
    runs = json.loads(result.stdout)["runs"] if result.stdout else []
    return runs[0] if runs else None


def alarms(run):
    return [finding for finding in (run or {}).get("findings", []) if finding["kind"] in ALARMS]


def await_finding(work, case, kind):
    """The first finding, once one is of that kind."""
    deadline = time.monotonic() + 60
    while True:
        run = look(work, case)
        if kind in [finding["kind"] for finding in alarms(run)]:
            return run["findings"][0]

        assert time.monotonic() < deadline, f"{case}: {run and run.get('findings_note')}"
        time.sleep(0.2)


def finish(job):
    stdout, stderr = job.communicate(timeout=60)
    assert job.returncode == 0, stdout + stderr


def code_of(finding):
    return finding["code"]["function"], os.path.basename(finding["code"]["location"])
