"""The manual's links, and the source files that it names."""

import re

import pytest
from harness import PREFIX, SOURCE

PAGES = [SOURCE / "README", *sorted(SOURCE.glob("share/doc/*.md"))]
RELATIVE_LINK = re.compile(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)")


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def broken_links(page):
    for name, anchor in RELATIVE_LINK.findall(page.read_text()):
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield name, anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_resolves(page):
    assert list(broken_links(page)) == []
    assert list(broken_links(PREFIX / "share/doc/ranktap" / page.name)) == []


def test_every_page_can_be_reached_from_the_readme():
    reached = [SOURCE / "README"]
    for page in reached:
        linked = {page.parent / name for name, _ in RELATIVE_LINK.findall(page.read_text())}
        reached += (linked & set(PAGES)) - set(reached)
    assert sorted(reached) == sorted(PAGES)


def test_a_broken_link_is_seen(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("## The `x`, y\n[1](a.md#the-x-y) [2](#z) [3](b.md) [4](https://example.org)")
    assert list(broken_links(page)) == [("", "z"), ("b.md", "")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_source_path_exists(page):
    """Capitals, as in lib/modes/NAME, stand for any name."""
    paths = re.findall(r"`((?:lib|bin|config|test)/[a-z0-9_./-]+)`", page.read_text())
    assert [
        path for path in paths if not (SOURCE / path).exists() and not (PREFIX / path).exists()
    ] == []
