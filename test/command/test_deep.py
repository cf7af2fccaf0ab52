"""Deep trees: outputs grow in step with the depth, and still say where each region is."""

import pytest
from caliper_files import write_cali
from harness import regions

COMMANDS = [
    *[
        ["report", "--all", f"--format={name}", "1.cali"]
        for name in ("text", "json", "csv", "html")
    ],
    ["report", "--format=folded", "1.cali"],
    ["report", "--format=json", "1.cali", "2.cali"],
    *[
        [command, "--all", f"--format={name}", "1.cali", "2.cali"]
        for command in ("diff", "scaling")
        for name in ("text", "json", "html")
    ],
]


def write_chain(path, depth, ranks=1):
    """Each level of "step" has 1 s of its own on each rank."""
    write_cali(path, [{"mpi.rank": 0, "sum#time.duration": 0.0, "region": ("step",)}])
    lines = path.read_text().splitlines()
    ids = {line.split("data=")[1].split(",")[0]: line.split(",")[1][3:] for line in lines[:-2]}
    for level in range(depth):
        above = f",parent={99 + level}" if level else ""
        lines.append(f"__rec=node,id={100 + level},attr={ids['region']},data=step{above}")
        columns = f"{ids['mpi.rank']}={ids['sum#time.duration']}"
        lines += [f"__rec=ctx,ref={100 + level},attr={columns},data={r}=1" for r in range(ranks)]
    path.write_text("\n".join(lines) + "\n")


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_commands_grow_in_step_with_the_depth(work, command):
    sizes = []
    for depth in (1000, 4000):
        write_chain(work / "1.cali", depth)
        write_chain(work / "2.cali", depth, ranks=2)
        sizes.append(len(work.ranktap(*command).stdout))
    assert sizes[1] < 5 * sizes[0]


def test_shortened_paths_keep_their_depth_and_time(work):
    write_chain(work / "1.cali", 300)
    rows = work.report("1.cali")["regions"]
    assert rows[255]["path"] == ["step"] * 256 and "depth" not in rows[255]
    assert rows[256]["path"] == ["(249 levels)"] + ["step"] * 8
    assert (rows[256]["depth"], rows[256]["time"]["avg"]) == (257, 44)
    assert '"(249 levels)/step/' in work.ranktap("report", "--format=csv", "1.cali").stdout

    lines = work.ranktap("report", "--format=folded", "1.cali").stdout.splitlines()
    assert lines[-1] == "step;" * 256 + "(deeper levels) 44000000"
    assert sum(int(line.split()[-1]) for line in lines) == 300e6


def test_the_page_draws_every_level(work, browse):
    write_chain(work / "1.cali", 300)
    script = "return new Set(all('#flame button').map((frame) => frame.style.top)).size"
    assert browse(["report", "1.cali"], script) == 301


def test_outputs_of_a_job_grow_in_step_with_the_depth(work, build):
    configs = {
        "tree.txt": "runtime-report(output=%s,output.append=false)",
        "list.json": "runtime-profile(output=%s,output.format=json)",
        "split.json": "runtime-profile(output=%s,output.format=json-split)",
        "run.cali": "runtime-profile(output=%s)",
    }
    for depth in (1000, 4000):
        config = ",".join(form % f"{depth}-{name}" for name, form in configs.items())
        work.mpirun(1, build("test/command/deep.c"), depth, config=config + ",profile.mpi")
    for name in configs:
        assert (work / f"4000-{name}").stat().st_size < 5 * (work / f"1000-{name}").stat().st_size

    paths = regions(work.report("1000-run.cali")).keys()
    assert ("(993 levels)", *["step"] * 7, "MPI_Barrier") in paths
    for name in ("list.json", "split.json"):
        assert regions(work.report(f"1000-{name}")).keys() == paths
