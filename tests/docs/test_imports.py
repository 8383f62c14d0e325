"""The source has the layers that ARCHITECTURE.md gives it, and ffi/ and partition/ have no circle of imports."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SOURCE = ROOT / "src"

ROWS = re.findall(
    r"^\| ((?:`\w+(?:/|\.rs)`,? )+)\|", (ROOT / "ARCHITECTURE.md").read_text(), re.MULTILINE
)
DEPTHS = {name: depth for depth, row in enumerate(ROWS) for name in re.findall(r"`(\w+)", row)}
MODULES = sorted({path.stem for path in SOURCE.iterdir()} - {"lib"})

# An import of `crate::Grid` is one of the module that lib.rs takes it from.
HOMES = {
    name: module
    for module, names in re.findall(r"pub use (\w+)::([^;]+);", (SOURCE / "lib.rs").read_text())
    for name in re.findall(r"(\w+)\s*(?:[,}]|$)", names)
}


def names_after(prefix, path):
    """The first name of each path that follows `prefix`, outside comments and unit tests."""
    code = re.sub(r"//.*", "", path.read_text()).partition("#[cfg(test)]\nmod tests {")[0]
    for found in re.finditer(rf"(?<![\w:]){prefix}(\w+|\{{[^;]*)", code):
        members = found[1].removeprefix("{")
        while (flatter := re.sub(r"\{[^{}]*\}", "", members)) != members:
            members = flatter
        yield from re.findall(r"(?:^|,)\s*(\w+)", members)


def imports(module):
    """Each other top-level module that one names, with the file that does so."""
    for path in [*SOURCE.glob(f"{module}.rs"), *SOURCE.glob(f"{module}/**/*.rs")]:
        steps = len(path.relative_to(SOURCE).parts) - (path.name == "mod.rs")
        for name in names_after(rf"(?:crate::|(?:super::){{{steps}}})", path):
            if (home := HOMES.get(name, name)) != module:
                yield home, str(path.relative_to(ROOT))


def test_every_module_has_a_layer():
    assert sorted(DEPTHS) == MODULES


@pytest.mark.parametrize("module", MODULES)
def test_a_module_imports_only_from_below(module):
    assert not {(home, path) for home, path in imports(module) if DEPTHS[home] <= DEPTHS[module]}


def test_the_files_of_ffi_form_no_circle():
    files = {path.stem: path for path in SOURCE.glob("ffi/*.rs")}
    graph = {name: set(names_after("(?:super|crate::ffi)::", path)) for name, path in files.items()}
    assert "pointers" in graph["guard"]
    TopologicalSorter(graph).prepare()


def test_the_files_of_partition_form_no_circle():
    files = {path.stem: path for path in SOURCE.glob("partition/*/*.rs") if path.stem != "mod"}
    prefix = "(?:super|crate::partition::tables|crate::partition::views)::"
    graph = {name: set(names_after(prefix, path)) for name, path in files.items()}
    assert "cells" in graph["row"]
    TopologicalSorter(graph).prepare()
    views = {name for name, path in files.items() if path.parent.name == "views"}
    assert not any(graph[name] & views for name in files.keys() - views)
