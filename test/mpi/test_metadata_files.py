"""metadata(file=,keys=), and what happens without json.so."""

import json
import os
import shutil

import pytest
from harness import LIBRARY, PREFIX
from readers import read_columns, read_globals

WORKLOADS = "test/mpi/workloads.c"
NODE = {
    "host": {"name": "größe", "cluster": "a,b=c", "os": {"name": "toss", "version": 4}},
    "ratio": 0.1,
    "big": 2**62 + 1,
    "sizes": [1, 2.5, "x"],
    "debug": False,
    "user": "from the file",
    "tag": "from the file",
}
FLAT = {
    "host.name": "größe",
    "host.cluster": "a,b=c",
    "host.os.name": "toss",
    "host.os.version": "4",
    "ratio": "0.1",
    "big": "4611686018427387905",
    "sizes": '[1,2.5,"x"]',
    "debug": "false",
    "user": "from the file",
    "tag": "from the file",
}

needs_plugin = pytest.mark.skipif(
    not (PREFIX / "lib/ranktap/json.so").exists(), reason="json.so was not built"
)


def from_file(facts):
    return {key: value for key, value in facts.items() if FLAT.get(key) == value}


def test_values_keys_and_names(work, build):
    text = json.dumps(NODE, indent=1, ensure_ascii=False)
    (work / "node.json").write_text(text, encoding="utf-8")
    (work / "windows.json").write_text(text + "\n\n", encoding="utf-8-sig", newline="\r\n")
    config = (
        "spot(output=all.cali,metadata(file=node.json)),"
        "spot(output=%host.os.name%.cali,metadata(tag=typed),metadata(file=windows.json)),"
        'spot(output=some.cali,metadata(file=node.json,keys="host.os, ratio,absent"))'
    )
    (message,) = work.mpirun(2, build(WORKLOADS), "elsewhere", config=config).messages
    assert message.endswith("node.json: it has no key 'absent'")
    assert from_file(read_globals(work / "all.cali")) == FLAT
    facts = read_globals(work / "toss.cali")
    assert {key: facts[key] for key in FLAT} == {**FLAT, "tag": "typed"}
    assert set(from_file(read_globals(work / "some.cali"))) == {
        "host.os.name",
        "host.os.version",
        "ratio",
    }


def test_a_bad_file_only_warns_even_when_strict(work, build):
    (work / "broken").write_text('{"a": 1,\n "b": 2,\n "c" 3}')
    (work / "list").write_text("[1]")
    (work / "huge").write_text('{"a": "' + "x" * 2**20 + '"}')
    (work / "wide").write_text(json.dumps({f"k{i}": i for i in range(10001)}))
    (work / "good").write_text('{"kept": "yes"}')
    os.mkfifo(work / "pipe")
    reasons = {
        "missing": "No such file",
        "broken": "line 3",
        "list": "one object",
        "huge": "limit of 1048576 bytes",
        "wide": "first 10000",
        "pipe": "not a plain file",
    }
    config = "spot(output=run.cali)" + "".join(f",metadata(file={n})" for n in [*reasons, "good"])
    result = work.mpirun(2, build(WORKLOADS), "levels", config=config, env={"RANKTAP_STRICT": 1})
    for message, (name, reason) in zip(result.messages, reasons.items(), strict=True):
        assert f"/{name}: " in message and reason in message
    run = work.report()
    assert run["metadata"]["kept"] == "yes"
    assert [f"ranktap: {warning}" for warning in run["warnings"]] == result.messages


@needs_plugin
def test_a_killed_run_keeps_the_files_values(work, build):
    (work / "node.json").write_text(json.dumps(NODE))
    config = "runtime-profile(output=run,output.format=json),metadata(file=node.json)"
    work.mpirun(1, build(WORKLOADS), "killed", config=config, status=None)
    work.ranktap("recover", "run.json.cali")
    assert from_file(read_globals(work / "run.json.cali")) == FLAT


def test_without_the_plugin_only_the_format_is_lost(work, build):
    (work / "lib").mkdir()
    shutil.copy(LIBRARY, work / "lib")
    (work / "node.json").write_text(json.dumps(NODE))
    result = work.mpirun(
        2,
        build(WORKLOADS),
        "levels",
        config="runtime-profile(output.format=json-split),metadata(file=node.json,typed=1)",
        env={"LD_LIBRARY_PATH": work / "lib"},
    )
    assert ["json.so" in line for line in result.messages] == [True]
    facts = read_globals(work / "region_profile.cali")
    assert facts["typed"] == "1" and from_file(facts) == FLAT
    assert ("solve",) in read_columns(work / "region_profile.cali", rank=1)
