"""Install a list of conda-forge packages into a prefix: conda_install.py LIST PREFIX."""

import asyncio
import sys
from pathlib import Path

from rattler import Gateway, Platform, VirtualPackage, install, solve

CHANNELS = ["conda-forge"]
NO_DEPS_SUFFIX = " --no-deps"


async def main(requirements: Path, prefix: Path) -> None:
    lines = (line.partition("#")[0].strip() for line in requirements.read_text().splitlines())
    specs = [line for line in lines if line]
    gateway = Gateway()
    records = await solve(
        CHANNELS,
        [spec for spec in specs if not spec.endswith(NO_DEPS_SUFFIX)],
        gateway=gateway,
        virtual_packages=VirtualPackage.detect(),
    )
    for spec in (
        spec.removesuffix(NO_DEPS_SUFFIX) for spec in specs if spec.endswith(NO_DEPS_SUFFIX)
    ):
        [builds] = await gateway.query(CHANNELS, [Platform.current()], [spec], recursive=False)
        records.append(max(builds))
    await install(records, prefix, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]), Path(sys.argv[2])))
