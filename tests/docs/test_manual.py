"""The manual is true: its programs print what it says, and its links and C names exist."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = Path(os.environ.get("ZARRPLAN_LIBRARY", ROOT / "target/release/libzarrplan.so"))
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
# Its programs are built against an installed library, by tests/install.
INSTALL_PAGE = ROOT / "docs/install.md"

COMPILERS = {
    "c": [*shlex.split(os.environ.get("CC", "cc")), "-std=c11"],
    "cpp": [*shlex.split(os.environ.get("CXX", "c++")), "-std=c++17"],
}
BLOCK = re.compile(r"^```(?P<language>.*)\n(?P<body>(?s:.*?))^```$", re.MULTILINE)


def name(page):
    return str(page.relative_to(ROOT))


def prose(page):
    return BLOCK.sub("", page.read_text())


def programs():
    """Each C or C++ block, with the text block that directly follows it, or None."""
    for page in PAGES:
        text = page.read_text()
        for block in BLOCK.finditer(text):
            if block["language"] in COMPILERS and page != INSTALL_PAGE:
                after = BLOCK.match(text[block.end() :].lstrip())
                output = after["body"] if after and after["language"] == "text" else None
                line = text.count("\n", 0, block.start()) + 1
                yield pytest.param(
                    block["language"], block["body"], output, id=f"{name(page)}:{line}"
                )


PROGRAMS = list(programs())
assert PROGRAMS, "the manual has no C blocks"


def run(*command, cwd=ROOT):
    done = subprocess.run(
        command, cwd=cwd, capture_output=True, text=True, timeout=300, check=False
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stderr + done.stdout
    return done.stdout


def build(language, source, folder):
    program, library = folder / "program", LIBRARY.resolve()
    flags = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-Iinclude"]
    run(
        *COMPILERS[language], *flags, "-o", program, source, library, f"-Wl,-rpath,{library.parent}"
    )
    return program


@pytest.fixture(scope="module")
def weather(tmp_path_factory):
    """The store that `make demo` writes."""
    folder = tmp_path_factory.mktemp("demo")
    run(build("c", ROOT / "examples/c/demo.c", folder), folder / "weather.zarr", "0, 0, 0")
    return folder / "weather.zarr"


@pytest.mark.parametrize(("language", "source", "output"), PROGRAMS)
def test_a_program_prints_what_follows_it(language, source, output, weather, tmp_path):
    assert output is not None, "a program must be followed directly by a text block, its output"
    shutil.copytree(weather, tmp_path / "build/weather.zarr")
    path = tmp_path / f"snippet.{language}"
    path.write_text(source)
    assert run(build(language, path, tmp_path), cwd=tmp_path) == output


def test_the_planners_page_shows_what_tables_prints(tmp_path):
    printed = run(build("c", ROOT / "examples/c/tables.c", tmp_path))
    assert f"```text\n{printed}```" in (ROOT / "docs/planner.md").read_text()


def anchors(page):
    """The anchors that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_relative_links_lead_somewhere(page):
    outside_code = re.sub(r"`[^`]*`", "", prose(page))
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", outside_code):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_c_functions_named_in_prose_are_in_the_header(page):
    declared = set(re.findall(r"\w+", (ROOT / "include/zarrplan.h").read_text()))
    nouns = "store|array|appender|jobs|read|write|layout|transform"
    nouns += "|grid|plan|partition|projection|copier|shard|ranges"
    named = re.findall(rf"`((?:zarrplan_)?(?:{nouns})_\w*[a-z])`", prose(page))
    missing = {each for each in named if not {each, f"zarrplan_{each}"} & declared}
    assert not missing


def test_the_recipe_for_zarr_io_runs(weather, tmp_path):
    shutil.copytree(weather, tmp_path / "build/weather.zarr")
    (tmp_path / "build/examples").mkdir()
    build("c", ROOT / "examples/c/zarr_io.c", tmp_path).rename(tmp_path / "build/examples/zarr_io")
    blocks = BLOCK.finditer((ROOT / "docs/recipes.md").read_text())
    (commands,) = (block["body"] for block in blocks if block["language"] == "sh")
    run("sh", "-ec", commands, cwd=tmp_path)
    assert (tmp_path / "cells.bin").stat().st_size == 20 * 30 * 180 * 4
