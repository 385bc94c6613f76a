"""Runs the examples in the docs, and checks their relative links.

A page opts in with the line `<!-- The examples here run as tests. -->`. Its `python` and `sh`
blocks then run in order, in a directory with homes.csv, new-homes.csv and open-data/ (see
conftest.py). The Python blocks use one namespace. A block after `<!-- not run -->` is skipped.
"""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
OPT_IN = "<!-- The examples here run as tests. -->"
CODE_BLOCK = re.compile(r"^(<!-- not run -->\s+)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
RELATIVE_LINK = re.compile(r"\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)")
HEADING = re.compile(r"^#+ (.*)$", re.MULTILINE)
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), ROOT / "bench" / "README.md"])
EXAMPLE_PAGES = [page for page in PAGES if OPT_IN in page.read_text()]


def get_page_id(page):
    return str(page.relative_to(ROOT))


def read_prose(page):
    """Returns the text of `page` without its fenced code blocks."""
    return CODE_BLOCK.sub("", page.read_text())


def read_anchors(page):
    """Returns the anchor that GitHub generates for each heading of `page`."""
    headings = HEADING.findall(read_prose(page))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.usefixtures("workspace")
@pytest.mark.parametrize("page", EXAMPLE_PAGES, ids=get_page_id)
def test_examples_run(page):
    text, namespace = page.read_text(), {"__name__": "__main__"}
    blocks = [b for b in CODE_BLOCK.finditer(text) if b[2] in ("python", "sh") and not b[1]]
    assert blocks, "the page opts in, but has no runnable block"
    for block in blocks:
        # Leading newlines make a traceback report the line number in the page.
        code = "\n" * text.count("\n", 0, block.start(3)) + block[3]
        if block[2] == "python":
            exec(compile(code, page, "exec"), namespace)
        else:
            subprocess.run(["bash", "-euo", "pipefail", "-c", code, page], check=True)


@pytest.mark.parametrize("page", PAGES, ids=get_page_id)
def test_relative_links_and_anchors_resolve(page):
    broken_links = []
    for path, anchor in RELATIVE_LINK.findall(read_prose(page)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in read_anchors(target)):
            broken_links.append(f"{path}#{anchor}" if anchor else path)
    assert broken_links == []
