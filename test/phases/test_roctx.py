"""ROCTx's ranges as regions, with a stand-in for AMD's library."""

from phase_calls import calls_by_path

USER = "test/phases/roctx_user.c"
SHARED = ("-shared", "-fPIC")
RANGES = ("outer", "outer/inner", "outer/span")


def roctx(build, copy):
    return build("test/phases/roctx_double.c", link=(*SHARED, f'-DCOPY="{copy}"'), compiler="cc")


def test_ranges_are_regions_and_still_reach_roctx(work, build, profiled):
    program = build(USER, link=(roctx(build, "first"),), compiler="cc")
    assert profiled(program).stdout == work.run([program]).stdout != ""
    assert calls_by_path(work.report()) == dict.fromkeys(RANGES, 1)


def test_libraries_that_are_opened_locally_each_reach_their_own_copy(work, build, profiled):
    users = [
        build(USER, link=(*SHARED, roctx(build, copy)), compiler="cc")
        for copy in ("first", "second")
    ]
    command = [build(USER, link=("-DOPENS_LIBRARIES",), compiler="cc"), *users]

    output = profiled(*command).stdout
    assert output == work.run(command).stdout and "second push inner" in output
    assert calls_by_path(work.report()) == dict.fromkeys(RANGES, 2)
