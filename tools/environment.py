"""Install the project's dependencies into .dev/, without root and only when they change."""

import subprocess
import sys
import venv
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
REQUIREMENTS = ROOT / "tools" / "requirements"
DEV_DIRECTORY = ROOT / ".dev"
NATIVE = DEV_DIRECTORY / "native"


def _install_if_changed(requirements: Path, install: Callable[[], object]) -> None:
    """Call `install`, unless it has already succeeded for the same contents of `requirements`."""
    stamp = DEV_DIRECTORY / "installed" / requirements.name
    requested = requirements.read_text()
    if stamp.exists() and stamp.read_text() == requested:
        return
    print(f"Installing {requirements.relative_to(ROOT)}", file=sys.stderr)
    install()
    stamp.parent.mkdir(parents=True, exist_ok=True)
    stamp.write_text(requested)


def install_python(group: str, isolated: bool = False) -> Path:
    """Install a group of PyPI packages, and return the Python that has them.

    The groups share one environment, except `isolated` ones, whose versions conflict with it.
    """
    python = DEV_DIRECTORY / (f"python-{group}" if isolated else "python") / "bin" / "python"
    if not (python.parent / "pip").exists():
        venv.create(python.parent.parent, with_pip=True, symlinks=True)
    requirements = REQUIREMENTS / f"pypi-{group}.txt"
    command = (python, "-m", "pip", "install", "--quiet", "-r", requirements)
    _install_if_changed(requirements, lambda: subprocess.run(command, check=True))
    return python


def install_native(group: str) -> Path:
    """Install a group of conda-forge packages, and return their prefix."""
    requirements = REQUIREMENTS / f"conda-{group}.txt"
    prefix = NATIVE / group
    command = (install_python("setup"), ROOT / "tools" / "conda_install.py", requirements, prefix)
    _install_if_changed(requirements, lambda: subprocess.run(command, check=True))
    return prefix
