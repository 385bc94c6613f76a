"""Lay out the program and the Python module as a wheel holds them, with the libraries they load.

auditwheel does nearly this, but it swaps the program for a Python script that starts it, leaves out
DuckDB, which is loaded on demand, and takes the C++ runtime from the system, which may be too old.
"""

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from elftools.elf.elffile import ELFFile

# With this prefix, the bundled libraries never collide with those of another package.
LIBRARY_PREFIX = "lakelift-"
LOADED_ON_DEMAND = ["libduckdb.so", "libonnxruntime.so"]
# A process must have only one unwinder.
SYSTEM_LIBRARIES = ["libgcc_s.so.1"]

PACKAGE = "platlib/lakelift"
VERSIONED_PYTHON = f"python{sys.version_info.major}.{sys.version_info.minor}"
# Where installers put packages, relative to the parent of their scripts directory.
SITE_DIRECTORIES = [
    f"lib/{VERSIONED_PYTHON}/site-packages",
    f"lib64/{VERSIONED_PYTHON}/site-packages",
    f"lib/{VERSIONED_PYTHON}/dist-packages",
    ".",
    "platlib",
]


def read_needed_libraries(file: Path, library_dir: Path) -> list[str]:
    """Return the DT_NEEDED entries of `file` that must be bundled."""
    with file.open("rb") as stream:
        tags = ELFFile(stream).get_section_by_name(".dynamic").iter_tags("DT_NEEDED")
        names = [tag.needed for tag in tags]
    return [
        name for name in names if (library_dir / name).exists() and name not in SYSTEM_LIBRARIES
    ]


def resolve_transitive_dependencies(names: Iterable[str], library_dir: Path) -> set[str]:
    found = set(names)
    needed = (read_needed_libraries(library_dir / name, library_dir) for name in found)
    return found.union(*(resolve_transitive_dependencies(n, library_dir) for n in needed))


def weaken_unique_symbols(file: Path) -> None:
    """Make the STB_GNU_UNIQUE symbols of `file` weak, as -fno-gnu-unique would have.

    The loader shares a unique symbol among all the libraries in a process, whatever their names, so
    our C++ runtime and the system's would number their locales' facets with each other's counters.
    """
    weak, unique = 2, 10  # STB_WEAK, STB_GNU_UNIQUE
    symbol_size, info_offset = 24, 4  # sizeof(Elf64_Sym), offsetof(Elf64_Sym, st_info)
    with file.open("r+b") as stream:
        section = ELFFile(stream).get_section_by_name(".dynsym")
        symbols = bytearray(section.data())
        for offset in range(info_offset, len(symbols), symbol_size):
            if symbols[offset] >> 4 == unique:
                symbols[offset] = weak << 4 | symbols[offset] & 0xF
        stream.seek(section["sh_offset"])
        stream.write(symbols)


def erase_conda_prefix(file: Path, prefix: Path) -> None:
    """Overwrite each occurrence of the conda `prefix` in `file` with a path under /dev/null.

    OpenSSL, for one, would load settings from the build's temporary directory, which no longer
    exists and which any user could recreate.
    """
    old = os.fsencode(prefix)
    file.write_bytes(file.read_bytes().replace(old, b"/dev/null".ljust(len(old), b"/")))


def relink(source: Path, copy: Path, library_dir: Path, rpath: str, *flags: str) -> None:
    """Copy `source`, stripped, so that it loads the bundled libraries from `rpath`."""
    copy.parent.mkdir(parents=True, exist_ok=True)
    temporary_file = copy.with_name(copy.name + ".part")
    subprocess.run(["strip", "--strip-unneeded", source, "-o", temporary_file], check=True)
    weaken_unique_symbols(temporary_file)
    erase_conda_prefix(temporary_file, library_dir.parent)
    renames = [
        argument
        for name in read_needed_libraries(source, library_dir)
        for argument in ("--replace-needed", name, LIBRARY_PREFIX + name)
    ]
    patchelf = shutil.which("patchelf", path=Path(sys.executable).parent) or "patchelf"
    # Unlike RUNPATH, an RPATH comes before LD_LIBRARY_PATH.
    command = [patchelf, *flags, *renames, "--force-rpath", "--set-rpath", rpath]
    subprocess.run([*command, temporary_file], check=True)
    temporary_file.replace(copy)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path, help="the output directory")
    parser.add_argument("--program", type=Path, required=True)
    parser.add_argument("--module", type=Path, required=True)
    parser.add_argument("--plugin", type=Path, required=True, help="the S3 plug-in")
    parser.add_argument("--libraries", type=Path, required=True, help="the libraries' directory")
    options = parser.parse_args()
    library_dir, package = options.libraries, options.wheel / PACKAGE

    binaries = (options.program, options.module, options.plugin)
    linked = [name for file in binaries for name in read_needed_libraries(file, library_dir)]
    for name in resolve_transitive_dependencies(linked + LOADED_ON_DEMAND, library_dir):
        source, copy = library_dir / name, package / "libs" / (LIBRARY_PREFIX + name)
        if not copy.exists() or copy.stat().st_mtime < source.stat().st_ctime:
            relink(source, copy, library_dir, "$ORIGIN", "--set-soname", copy.name)
    plugin_copy = package / "libs" / (LIBRARY_PREFIX + options.plugin.name)
    relink(options.plugin, plugin_copy, library_dir, "$ORIGIN")
    shutil.copyfile(
        library_dir.parent / "ssl" / "cacert.pem", package / "libs" / f"{LIBRARY_PREFIX}cacert.pem"
    )
    relink(options.module, package / options.module.name, library_dir, "$ORIGIN/libs")
    sites = ":".join(f"$ORIGIN/../{site}/lakelift/libs" for site in SITE_DIRECTORIES)
    relink(options.program, options.wheel / "scripts" / "lakelift", library_dir, sites)


if __name__ == "__main__":
    main()
