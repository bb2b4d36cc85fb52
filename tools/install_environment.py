"""Installs an environment.yml into a prefix with py-rattler, for machines that have no conda."""

import asyncio
import subprocess
import sys
from pathlib import Path

import rattler
import yaml


async def install(file: Path, prefix: Path) -> None:
    environment = yaml.safe_load(file.read_text())
    entries = environment["dependencies"]
    specs = [rattler.MatchSpec(entry) for entry in entries if isinstance(entry, str)]
    records = await rattler.solve(environment["channels"], specs, virtual_packages=rattler.VirtualPackage.detect())
    # Link scripts register Graphviz's plugins and the fonts.
    await rattler.install(records, prefix, execute_link_scripts=True, show_progress=False)
    for section in (entry for entry in entries if isinstance(entry, dict)):
        subprocess.run([prefix / "bin/python", "-m", "pip", "install", *section["pip"]], check=True)


if __name__ == "__main__":
    asyncio.run(install(Path(sys.argv[1]), Path(sys.argv[2])))
