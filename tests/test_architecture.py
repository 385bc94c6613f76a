"""Checks that the includes under src/ follow the layering in docs/architecture.md."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SOURCE_DIRECTORY = ROOT / "src"


def read_layers():
    """Return the directories in the architecture page's table, lowest layer first."""
    page = (ROOT / "docs" / "architecture.md").read_text()
    section = page.split("\n## Directories\n")[1].split("\n## ")[0]
    return re.findall(r"^\| `(\w+)` \|", section, re.MULTILINE)


def read_include_graph(directory):
    """Map each C++ file under `directory` to the paths that it includes, relative to it."""
    return {
        path.relative_to(directory).as_posix(): re.findall(
            r'^\s*#\s*include\s*["<]([^">]+)[">]', path.read_text(), re.MULTILINE
        )
        for path in directory.rglob("*")
        if path.suffix in {".h", ".cpp"}
    }


def get_layer(path):
    return path.partition("/")[0]


def find_layer_violations(graph, layers):
    """Return the (file, include) pairs that reach a later layer, or that use a relative path."""
    return [
        (file, include)
        for file, includes in graph.items()
        for include in includes
        if ".." in include
        or (include in graph and layers.index(get_layer(include)) > layers.index(get_layer(file)))
    ]


def find_transitive_includes(graph, file):
    reached, pending = set(), [file]
    while pending:
        new_includes = set(graph.get(pending.pop(), ())) - reached
        reached |= new_includes
        pending.extend(new_includes)
    return reached


@pytest.fixture(scope="module")
def graph():
    return read_include_graph(SOURCE_DIRECTORY)


def test_table_lists_every_directory_in_build_order():
    layers = read_layers()
    directories = [path.name for path in SOURCE_DIRECTORY.iterdir() if path.is_dir()]
    assert sorted(layers) == sorted(directories)
    build_file = (SOURCE_DIRECTORY / "CMakeLists.txt").read_text()
    module_pattern = r"^(?:lakelift_module|add_subdirectory)\((\w+)[ )]"
    assert re.findall(module_pattern, build_file, re.MULTILINE) == layers


def test_directory_includes_only_earlier_directories(graph):
    assert find_layer_violations(graph, read_layers()) == []


def test_include_of_later_directory_is_detected(tmp_path):
    for name, text in {"low/a.h": '#include "high/b.h"', "high/b.h": '#include "low/a.h"'}.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    violations = find_layer_violations(read_include_graph(tmp_path), ["low", "high"])
    assert violations == [("low/a.h", "high/b.h")]


def test_selectors_do_not_depend_on_sharding(graph):
    reached = {
        (file, include)
        for file in graph
        if get_layer(file) == "selection"
        for include in find_transitive_includes(graph, file)
    }
    assert any(get_layer(include) == "features" for _, include in reached)
    assert [pair for pair in reached if get_layer(pair[1]) == "distributed"] == []


def test_public_headers_include_no_internal_header(graph):
    public_graph = read_include_graph(ROOT / "include")
    assert public_graph
    assert [path for paths in public_graph.values() for path in paths if path in graph] == []
