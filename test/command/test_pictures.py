"""--format=folded, and --format=html as Chromium shows it."""

import re
import shutil
import subprocess

import pytest
from harness import CORE, RANKTAP, SOURCE
from spot_files import write_spot

HOSTILE = [
    "</script><script>window.ran=1</script>",
    "<img src=x onerror=window.ran=1>",
    "<!--<script>",
    "\"'&amp;`${1}`",
    "__proto__",
]


@pytest.fixture(scope="module")
def large(tmp_path_factory, build):
    """A profile of 4,096 ranks."""
    folder = tmp_path_factory.mktemp("large")
    writer = build("test/command/write_large.c", tuple(CORE), "cc")
    subprocess.run([writer, folder / "large.cali", "16"], check=True)
    return folder / "large.cali"


def test_folded_stacks_add_up_to_the_run(work, large):
    lines = work.ranktap("report", "--format=folded", large).stdout.splitlines()
    assert "step;hydro;fluxes 40000000" in lines
    assert sum(int(line.split()[-1]) for line in lines) == pytest.approx(100e6, abs=len(lines))
    assert (
        "step;hydro 65000000\n"
        in work.ranktap("report", "--format=folded", "--depth=2", large).stdout
    )
    write_spot(work / "a.cali", {"a;b\x1b": 1})
    assert work.ranktap("report", "--format=folded", "a.cali").stdout == "a,b\\x1b 1000000\n"


def test_a_large_run_fits_the_terminal(work, large):
    for width in (80, 100):
        lines = work.ranktap("report", large, env={"COLUMNS": width}).stdout.splitlines()
        assert max(map(len, lines)) <= width and len(lines) <= 50

        # Asking for rows lifts the limit on lines, but not that on columns.
        report = work.ranktap("report", "--min-share=0.1", large, env={"COLUMNS": width})
        lines = report.stdout.splitlines()
        assert max(map(len, lines)) <= width
        assert any(re.search("3584\\+  [·░▒▓█]{16}$", line) for line in lines)


def test_the_command_alone_writes_the_page(work):
    write_spot(work / "a.cali", {"main": 1})
    page = work.run([shutil.copy(RANKTAP, work.folder), "report", "--format=html", "a.cali"]).stdout
    assert (SOURCE / "share/page/tree.js").read_text() in page
    assert "default-src 'none'" in page and not re.search(r"\b(src|href)=|url\(|@import", page)


def test_a_large_run_can_be_explored(browse, large):
    seen = browse(
        ["report", large],
        """
        const seen = {small: all("*").length < 2500, topdown: texts("#topdown td:last-child")};
        const rows = () => texts("#tree .name");
        click("#tree th button", "Max");
        seen.sorted = rows().slice(0, 6);
        all("#tree button.twist")[1].click();
        seen.folded = rows().slice(0, 3);
        click("#flame button", "hydro");
        seen.zoomed = texts("#flame button").sort();
        click("#findings button", "step › chemistry");
        seen.chosen = [...texts("#tree .chosen .name"), ...texts("#ranks h2")];
        seen.peak = texts("#ranks title").filter((text) => text.includes("2184"));
        const map = document.querySelector("canvas"), box = map.getBoundingClientRect();
        const point = (type, x, y) => map.dispatchEvent(new MouseEvent(type,
            {clientX: box.left + box.width * x, clientY: box.top + box.height * y}));
        for (let i = 0; i < 3; i++) point("click", 0, 0);
        point("mousemove", 1.5 / 32, 0.5 / 32);
        seen.cell = texts(".readout");
        return seen;
        """,
    )
    assert seen == {
        "small": True,
        "topdown": ["backend bound"] * 3 + ["retiring"],
        "sorted": ["step", "hydro", "fluxes", "limiter", "update", "chemistry"],
        "folded": ["step", "hydro", "chemistry"],
        "zoomed": ["Whole run", "fluxes", "hydro", "limiter", "step", "update"],
        "chosen": ["chemistry", "Time by rank: chemistry"],
        "peak": ["Rank 2184: 30 s, 30 s outside MPI"],
        "cell": ["From rank 0 to rank 1: 1,000 messages, 32.8 MB"],
    }


@pytest.mark.parametrize(
    ("command", "section"),
    [(["report"], "flame"), (["scaling", "--by=fact"], "regions"), (["diff"], "regions")],
)
def test_names_stay_text(work, browse, command, section):
    files = ["<b>1.cali", "<b>2.cali"]
    for number, name in enumerate(files):
        facts = {"fact": HOSTILE[number], **dict.fromkeys(HOSTILE, number)}
        write_spot(work / name, dict.fromkeys(HOSTILE, 1 + number), 2 + 2 * number, facts)
    seen = browse(
        [*command, *files],
        f"""return [window.ran, all("img, main script").length, texts("#{section}")[0],
                    /NaN|undefined|null/.test(all("main")[0].innerHTML)];""",
    )
    assert seen[:2] == [None, 0] and not seen[3]
    assert all(name in seen[2] for name in HOSTILE)
