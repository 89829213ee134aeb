"""The manual's links lead somewhere."""

import re

import pytest

from support import paths

PAGES = [paths.SOURCE / "README.md", *sorted((paths.SOURCE / "docs").glob("*.md"))]


def read_prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def list_anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", read_prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_has_its_file_and_heading(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", read_prose(page)):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        assert not anchor or anchor in list_anchors(target), link


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\]\(docs/([\w-]+\.md)", PAGES[0].read_text()))
    assert linked == {page.name for page in PAGES[1:]}
