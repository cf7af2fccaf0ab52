"""The wrapper of getenv, through which ranktap hears frameworks look for their tools."""

SOURCE = "test/phases/early_reader.c"


def test_other_readers_get_what_they_would_alone(work, build, profiled):
    library = build(SOURCE, link=("-shared", "-fPIC", "-Wl,-z,now"), compiler="cc")
    program = build(SOURCE, link=("-DPROGRAM", library), compiler="cc")
    env = {"COLORS": "many", "COLOR": "red"}

    alone = work.run([program], env=env).stdout
    assert profiled(program, env=env).stdout == alone
    assert alone.endswith(" red red\nunset unset\n")
