"""Builds the programs with ./dev, and puts them into the wheel."""

import os
import platform
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PARTS = ("bin", "lib", "share/doc/graphstep")


class ProgramsHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.staged = Path(tempfile.mkdtemp(prefix="graphstep-"))
        # pip isolates this build through PYTHONPATH, which would break the Pythons that ./dev installs.
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        subprocess.run([Path(self.root, "dev"), "install", self.staged], check=True, env=environment)
        build_data["force_include"] |= {str(self.staged / part): f"graphstep/_programs/{part}" for part in PARTS}
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-manylinux_2_34_{platform.machine()}"  # The toolchain's sysroot.

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self.staged)
