"""`ranktap report` and `recover` on files that Caliper wrote, on damaged ones, and misused."""

import csv
import io
import json
import os
import pty
import random
import re
import subprocess

import pytest
from harness import RANKTAP, SANITIZE, SOURCE, regions
from spot_files import write_spot


def report_json(work, *arguments, status=0):
    return json.loads(work.ranktap("report", "--format=json", *arguments, status=status).stdout)


def report_csv(work, *arguments):
    text = work.ranktap("report", "--format=csv", *arguments).stdout
    return list(csv.DictReader(io.StringIO(text), strict=True))


def test_every_caliper_file_in_every_format(work, shared_data):
    files = sorted(shared_data.rglob("*.cali"))
    assert len(files) > 20
    for path in files:
        run = work.report(path)
        assert len(report_csv(work, path)) == len(run["regions"]) > 0
        assert all(0 <= region.get("share", 0) <= 1 for region in run["regions"])
        assert all(isinstance(value, str) for value in run["metadata"].values())
        assert not {"efficiency", "per_rank", "p2p", "matrix"} & run.keys()
        lines = work.ranktap("report", path).stdout.splitlines()
        assert len(lines) <= 50 and max(map(len, lines)) <= 100, path
        assert not re.search(r"\b(nan|inf)\b", "\n".join(lines))


def test_ring_counts_and_bytes(work, shared_data):
    run = work.report(shared_data / "caliper-ring/spot-commstats.cali")
    tree = regions(run)
    assert run["ranks"] == 4
    assert tree["main", "steps", "halo"]["p2p"] == {
        "messages_sent": 80,
        "messages_received": 80,
        "bytes_sent": 81600,
        "bytes_received": 81600,
    }
    assert run["mpi"]["MPI_Isend"]["calls"] == 80
    alone = tree["main", "root_only"]
    assert (alone["ranks"], alone["time"]["min"]) == (1, 0)
    assert alone["time"]["avg"] == pytest.approx(alone["time"]["max"] / 4)


def test_functions_summed_over_paths_have_no_extremes(work, shared_data):
    run = work.report(shared_data / "public/scaling/27_cores.cali")
    waits = [r["time"]["avg"] for r in run["regions"] if r["path"][-1] == "MPI_Wait"]
    assert len(waits) > 1
    assert run["mpi"]["MPI_Wait"]["time"] == {"avg": pytest.approx(sum(waits))}


def test_one_rank_needs_values_of_each_rank(work, shared_data):
    path = shared_data / "caliper-ring/region-profile.cali"
    kernel = ("main", "steps", "compute", "kernel")
    ranks = [regions(report_json(work, f"--rank={rank}", path)["runs"][0]) for rank in range(4)]
    times = [tree[kernel]["time"]["avg"] for tree in ranks]
    overall = regions(work.report(path))[kernel]["time"]
    assert (overall["max"], overall["max_rank"]) == (max(times), times.index(max(times)))
    assert [("main", "root_only") in tree for tree in ranks] == [True, False, False, False]
    result = work.ranktap("report", "--rank=1", path.with_name("spot.cali"), status=1)
    assert "only statistics across ranks" in result.stderr


def test_a_folder_gives_a_row_a_run(work, shared_data):
    folder = shared_data / "public/scaling"
    document = report_json(work, folder)
    assert [run["ranks"] for run in document["runs"]] == [27, 64, 125, 216, 343]
    main = regions(document["across_runs"])["main",]
    assert main["runs"] == 5
    assert main["time"] == pytest.approx(
        {"min": 42.838, "avg": 50.803, "max": 56.238, "max_run": 2}, abs=0.001
    )
    text = work.ranktap("report", folder).stdout
    assert re.search(r"^main .* 56\.238 +run 3 +5$", text, re.MULTILINE)


@pytest.mark.skipif(bool(SANITIZE), reason="a sanitizer reserves far more than the limit")
def test_a_thousand_runs_need_little_memory(work):
    write_spot(work / "0.cali", {f"region{i}": i for i in range(440)})
    for number in range(1, 1000):
        os.link(work / "0.cali", work / f"{number}.cali")
    text = work.run(["sh", "-c", 'ulimit -d 20000 && "$0" report .', RANKTAP]).stdout
    assert re.search(r"^region439 .* 1,000$", text, re.MULTILINE)


def test_cuts_say_what_they_left_out(work):
    write_spot(work / "a.cali", {f"r{i}": i for i in range(1, 41)})

    def names(*options):
        text = work.ranktap("report", *options, "a.cali").stdout
        return re.findall(r"^r(\d+) ", text, re.MULTILINE), text

    shown, text = names()
    assert shown == [str(i) for i in range(23, 41)]
    assert "22 tree rows. Use --all" in text
    assert len(names("--all")[0]) == len(work.report("a.cali")["regions"]) == 40
    assert names("--sort=TIME", "--min-share=4.6%")[0] == ["40", "39", "38"]
    assert report_json(work, "--min-share=4.6", "a.cali")["runs"][0]["regions_cut"] == 37


def test_bad_files_cost_only_themselves(work):
    write_spot(work / "good.cali", {"main": 1})
    (work / "empty.cali").write_text("")
    (work / "foreign.cali").write_text("a,b\n1,2\n")
    (work / "damaged.cali").write_text((work / "good.cali").read_text().replace("ref=30", "ref=99"))
    bad = ["empty.cali", "foreign.cali", "damaged.cali", "absent.cali"]
    result = work.ranktap("report", *bad[:2], "good.cali", *bad[2:], status=1)
    assert result.stdout.startswith("good.cali: 2 ranks")
    assert all(name in message for name, message in zip(bad, result.messages, strict=True))
    assert "line 13" in result.messages[2]
    assert len(report_json(work, *bad, "good.cali", status=1)["runs"]) == 1
    assert report_json(work, *bad, status=1) == {"format": 1, "runs": []}


def test_mutated_files_give_a_report_or_a_message(work, two_profiles):
    generator = random.Random(1)
    names = []
    for source in two_profiles:
        original = source.read_bytes()
        for _ in range(100):
            content = bytearray(original)
            for _ in range(3):
                content[generator.randrange(len(content))] = generator.choice(b"09e-=,\n\xff\x1b")
            names.append(f"{len(names)}.cali")
            (work / names[-1]).write_bytes(content)
    result = work.ranktap("report", "--format=json", *names, status=1)
    runs = json.loads(result.stdout)["runs"]
    assert runs and len(runs) + len(result.messages) == len(names)
    assert "\x1b" not in work.ranktap("report", "--all", *names, status=1).stdout


def test_names_stay_text(work):
    hostile = ["=1+1", "+a", "-a", "@a", '"a,b"', "a\x1b[2J"]
    write_spot(work / "=\x1b.cali", dict.fromkeys(hostile, 1))
    rows = report_csv(work, "=\x1b.cali")
    assert [row["name"] for row in rows] == ["'=1+1", "'+a", "'-a", "'@a", '"a,b"', "a\\x1b[2J"]
    assert rows[0]["file"] == "'=\\x1b.cali"
    assert "\x1b" not in work.ranktap("report", "=\x1b.cali").stdout


def test_csv_of_mpi_functions(work, two_profiles):
    """ring.c posts 20 receives on each rank."""
    rows = {row["function"]: row for row in report_csv(work, "--table=mpi", two_profiles[0])}
    assert int(rows["MPI_Irecv"]["calls"]) == 20 * int(rows["MPI_Irecv"]["ranks"])


@pytest.mark.parametrize(("no_color", "bold"), [("", True), ("1", False)])
def test_a_terminal_gets_bold_headings(work, no_color, bold):
    write_spot(work / "a.cali", {"main": 1})
    reader, terminal = pty.openpty()
    environment = {**os.environ, "NO_COLOR": no_color}
    subprocess.run(
        [RANKTAP, "report", work / "a.cali"], stdout=terminal, env=environment, check=True
    )
    output = os.read(reader, 4096)
    os.close(terminal)
    os.close(reader)
    assert (b"\x1b[1m" in output) == bold


def test_a_failed_write_is_an_error(work):
    write_spot(work / "a.cali", {"main": 1})
    result = work.run(["sh", "-c", '"$0" report a.cali >/dev/full', RANKTAP], status=1)
    assert "cannot write" in result.stderr


def test_an_unknown_metric_gets_the_nearest(work):
    write_spot(work / "a.cali", {"main": 1})
    assert "'time'" in work.ranktap("report", "--metric=tiem", "a.cali", status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "Usage"),
        (["reprot"], "'report'"),
        (["report"], "name a profile"),
        (["report", "--format=jsno", "a"], "'json'"),
        (["report", "--sort=tiem", "a"], "'time'"),
        (["report", "--depth=0", "a"], "--depth"),
        (["report", "--rank=-1", "a"], "--rank"),
        (["report", "--min-share=nan", "a"], "--min-share"),
        (["report", "--table=mpi", "a"], "--format=csv"),
        (["report", "a", "--rank"], "needs a value"),
        (["report", "--frob", "a"], "'--frob'"),
        (["report", "-xy", "a"], "'-x'"),
        (["recover", "a", "b"], "one job"),
    ],
)
def test_wrong_usage(work, arguments, words):
    result = work.ranktap(*arguments, status=2)
    assert words in result.stderr and not result.stdout


@pytest.mark.parametrize("command", ["report", "recover", "scaling", "diff"])
def test_the_manuals_have_every_option(work, command):
    options = set(re.findall(r"--[a-z-]+", work.ranktap(command, "--help").stdout)) - {"--help"}
    man_page = (SOURCE / f"share/man/ranktap-{command}.1").read_text().replace("\\-", "-")
    manual = "".join(
        (SOURCE / f"share/doc/{page}.md").read_text()
        for page in ("report", "compare", "json", "unfinished")
    )
    assert options and all(option in man_page and option in manual for option in options)


def test_version(work):
    assert re.fullmatch(r"ranktap \d+\.\d+\.\d+\n", work.ranktap("--version").stdout)


def test_recover_with_nothing_to_assemble(work):
    assert "a.cali" in work.ranktap("recover", "a.cali", status=1).stderr
    write_spot(work / "a.cali", {"main": 1})
    before = (work / "a.cali").read_bytes()
    assert "Nothing to recover" in work.ranktap("recover", "a.cali").stdout
    assert (work / "a.cali").read_bytes() == before
