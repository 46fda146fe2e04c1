"""Compiles libbridle into the wheel. That takes Go, a C compiler, and the repository that contains this directory."""

import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileLibrary(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        repository = Path(self.root).parent
        if not shutil.which("go") or not (repository / "cmd/libbridle").is_dir():
            raise RuntimeError("the wheel needs Go, and is built in the repository: python -m build --wheel python")
        self._build_directory = tempfile.TemporaryDirectory()
        library = Path(self._build_directory.name, "libbridle.so")  # ctypes takes that name on any system
        command = ["go", "build", "-buildmode=c-shared", "-trimpath", "-ldflags=-s", "-o", str(library)]
        subprocess.run([*command, "./cmd/libbridle"], cwd=repository, check=True)
        build_data["force_include"][str(library)] = f"bridle/{library.name}"
        build_data["force_include"][str(repository / "LICENSE")] = "bridle/LICENSE"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_").replace(".", "_")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._build_directory.cleanup()
