"""The installed artifacts: the wheel, the CMake package and the completions."""

import json
import os
import re
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from s3_server import make_aws_environment

STANDALONE_SCRIPT = """
import lakelift
result = lakelift.Lake("{lake}").discover("homes.csv", "price", output="wider.parquet")
print(*(column["name"] for column in result.to_dict()["columns"]))
print(*{{line.split()[-1] for line in open("/proc/self/maps") if ".so" in line}})
"""

IMPORT_ORDER_SCRIPT = """
import {first}, duckdb, polars, pandas, lakelift
homes = polars.read_csv("homes.csv")
augmented = lakelift.Lake("open-data", index="{first}").discover(homes, "price").table
print(duckdb.sql("select count(rating) from augmented").fetchall()[0][0])
"""


def get_output(*command, **options):
    completed = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert completed.returncode == 0, completed.stdout + completed.stderr
    return completed.stdout


@pytest.fixture
def get_cmake_variable(build_directory):
    """A function that returns a variable of the build's CMakeCache.txt."""
    cache = (build_directory / "CMakeCache.txt").read_text()
    return lambda name: re.search(rf"^{name}:\w+=(.*)$", cache, re.MULTILINE)[1]


def test_wheel_runs_in_clean_environment(
    workspace, repository_root, build_directory, get_cmake_variable, s3
):
    pip = (sys.executable, "-m", "pip", "--disable-pip-version-check")
    tools = Path(get_cmake_variable("CMAKE_COMMAND")).parent
    get_output(
        *(*pip, "wheel", repository_root, "--no-build-isolation", "--no-deps"),
        *("--wheel-dir", workspace, "-Ccmake.source-dir=tests/python/prebuilt"),
        f"-Ccmake.define.wheel={build_directory / 'wheel'}",
        env=os.environ | {"PATH": f"{tools}:{os.environ['PATH']}"},
    )
    venv_directory = workspace / "clean"
    venv.create(venv_directory)
    python, executable = venv_directory / "bin" / "python", venv_directory / "bin" / "lakelift"
    get_output(*pip, "--python", python, "install", "--no-deps", *workspace.glob("*.whl"))
    bare_env = {"env": {"HOME": str(workspace)}}

    assert executable.read_bytes().startswith(b"\x7fELF")
    flags = ("--lake", "open-data", "--target", "price", "--json")
    result = json.loads(get_output(executable, "discover", "homes.csv", *flags, **bare_env))
    assert [column["name"] for column in result["columns"]] == ["income", "rating"]
    assert (venv_directory / "share/bash-completion/completions/lakelift").exists()

    names, libraries = get_output(
        python, "-c", STANDALONE_SCRIPT.format(lake="open-data"), **bare_env
    ).splitlines()
    assert names == "income rating"
    assert "lakelift-libduckdb.so" in libraries
    assert "aws" not in libraries
    assert str(tools.parent) not in libraries + get_output("ldd", executable, **bare_env)

    url = s3.upload(workspace / "open-data")
    s3_env = {"env": bare_env["env"] | make_aws_environment(s3.proxy.endpoint)}
    assert json.loads(get_output(executable, "index", url, "--json", **s3_env))["tables"] == 3
    names, libraries = get_output(
        python, "-c", STANDALONE_SCRIPT.format(lake=url), **s3_env
    ).splitlines()
    assert names == "income rating"
    assert str(tools.parent) not in libraries

    [packages] = venv_directory.glob("lib/python*/site-packages")
    (packages / "others.pth").write_text("\n".join(site.getsitepackages()))
    for first in ("lakelift", "pyarrow"):
        assert (
            get_output(python, "-c", IMPORT_ORDER_SCRIPT.format(first=first), **bare_env) == "380\n"
        )


def test_documented_example_builds_against_cmake_package(
    workspace, repository_root, build_directory, get_cmake_variable, s3
):
    cmake = get_cmake_variable("CMAKE_COMMAND")
    page = (repository_root / "docs" / "reference" / "cpp.md").read_text()
    url = s3.upload(workspace / "open-data")
    for language, name in (("cmake", "CMakeLists.txt"), ("cpp", "main.cpp")):
        code = re.search(rf"```{language}\n(.*?)```", page, re.DOTALL)[1]
        (workspace / name).write_text(code.replace("open-data", url))

    get_output(cmake, "--install", build_directory, "--prefix", workspace / "prefix")
    generator = (
        "-G",
        get_cmake_variable("CMAKE_GENERATOR"),
        f"-DCMAKE_MAKE_PROGRAM={get_cmake_variable('CMAKE_MAKE_PROGRAM')}",
    )
    get_output(cmake, "-B", "out", *generator, f"-DCMAKE_PREFIX_PATH={workspace / 'prefix'}")
    get_output(cmake, "--build", "out")

    assert get_output("out/lift") == "income from census/income.csv\nrating from schools.parquet\n"
    assert json.loads(get_output("prefix/bin/lakelift", "index", url, "--json"))["tables"] == 3
    (workspace / "homes.csv").unlink()
    assert subprocess.run("out/lift", capture_output=True, check=False).returncode == 2


@pytest.mark.parametrize(
    ("line", "expected"),
    [("co", "correlate completions"), ("joins t.csv --t", "--top --threads"), ("joins ho", "")],
)
def test_bash_completes_commands_and_flags(workspace, line, expected):
    script = f"""source <(lakelift completions bash)
        COMP_WORDS=(lakelift {line}) COMP_CWORD={len(line.split())}
        _lakelift; echo "${{COMPREPLY[*]}}" """
    assert get_output("bash", "-c", script) == expected + "\n"
