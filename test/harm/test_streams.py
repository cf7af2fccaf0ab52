"""Reports and messages follow a redirected stream, and stay out of a file that took its number."""

import pytest
from harness import ARCHIVE, LINK

LINKS = pytest.mark.parametrize("link", [tuple(LINK), (ARCHIVE, "-lm")], ids=["shared", "static"])


@LINKS
def test_a_file_that_reuses_the_descriptor_is_left_alone(work, build, link):
    work.run([build("test/harm/streams.c", link), "close"], "runtime-report")
    assert (work / "taken").read_text() == "results\n"
    assert "\nopen " in (work / "ranktap-stderr.txt").read_text()


@LINKS
@pytest.mark.parametrize("how", ["dup2", "freopen"])
def test_a_redirection_is_followed(work, build, link, how):
    work.run([build("test/harm/streams.c", link), how], "runtime-report")
    written = (work / "taken").read_text()
    assert "\nopen " in written and "ranktap: " in written
    assert [path.name for path in work.folder.iterdir()] == ["taken"]
