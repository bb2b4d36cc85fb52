"""The folders of core/ and executors/ form layers."""

import graphlib
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def sources(*folders: str) -> list[Path]:
    found = [path for folder in folders for path in (ROOT / folder).rglob("*") if path.suffix in (".cpp", ".h")]
    assert found
    return sorted(found)


def room(path: Path) -> str:
    """A folder such as core/graph. A file beside those folders is a room of its own, with its header."""
    name = f"{path.parts[0]}/{Path(path.parts[1]).stem}"
    # These two are one library: platform is the half of base that speaks to the system.
    return "core/base" if name == "core/platform" else name


def test_no_folders_include_each_other() -> None:
    includes: dict[str, dict[str, Path]] = {}
    for path in sources("core", "executors"):
        own = path.relative_to(ROOT)
        for header in re.findall(r'^#include "(\w+/.+)"', path.read_text(), re.MULTILINE):
            if room(Path(header)) != room(own):
                includes.setdefault(room(own), {})[room(Path(header))] = own
    assert "core/base" in includes["core/graph"]
    try:
        graphlib.TopologicalSorter(includes).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1]
        edges = [f"{includes[user][used]} includes {used}" for used, user in zip(cycle, cycle[1:], strict=False)]
        raise AssertionError("a cycle of includes: " + ", ".join(edges)) from None
