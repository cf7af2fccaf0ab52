"""OTF2 archives with exactly known times. test/analysis/write_trace.c describes their scripts."""

import subprocess

from harness import PREFIX

WRITER = PREFIX / "test" / "write_trace"


def write_trace(folder, script):
    """Lines may also be parted by semicolons."""
    subprocess.run([WRITER, folder], input=script.replace(";", "\n").encode(), check=True)
    return folder
