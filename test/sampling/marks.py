"""The lines that the test programs mark with `line: NAME`."""

import re
from pathlib import Path


def line_of(source, mark):
    lines = (Path(__file__).parent / source).read_text().splitlines()
    (number,) = [i for i, line in enumerate(lines, 1) if re.search(rf"line: {mark}\b", line)]
    return f"{source}:{number}"
