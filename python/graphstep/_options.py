"""The keyword options of the commands, and the flags that they become."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict

from graphstep._arrays import write_arrays
from graphstep._progress import Progress

FilePath = str | os.PathLike[str]


class ReadOptions(TypedDict, total=False):
    weights: FilePath | Mapping[str, Any]
    signature: str


class FeedOptions(ReadOptions, total=False):
    shapes: Mapping[str, Sequence[int]]
    dims: Mapping[str, int]
    seed: int
    image_layout: Literal["auto", "nchw", "nhwc"]
    image_resize: Literal["stretch", "crop", "none"]
    image_norm: Literal["unit", "none", "signed", "imagenet"]
    image_bgr: bool
    threads: int
    memory: int | str
    progress: Progress


class EngineOptions(FeedOptions, total=False):
    engine_options: Mapping[str, object]
    engine_timeout: int
    lenient: bool


class RunOptions(EngineOptions, total=False):
    engine: str
    break_on: str | Sequence[str]
    supply: FilePath | Mapping[str, Any]
    trace: FilePath


class PairOptions(FeedOptions, total=False):
    samples: FilePath
    map: FilePath | Mapping[str, str]
    weights_b: FilePath


class DiffOptions(PairOptions, EngineOptions, total=False):
    outputs: str | Sequence[str]
    rtol: float
    atol: float
    probe: bool
    engine_a: str
    engine_b: str
    html: FilePath
    save_inputs: FilePath


class RepairOptions(PairOptions, total=False):
    target: str
    max_widened: float | str


# A flag that is repeated for each item has a name in the singular.
SINGULARS = {"shapes": "shape", "dims": "dim", "engine_options": "engine_option"}


def operand(path: FilePath) -> str:
    """A path that the program cannot take for a flag or for standard input."""
    word = os.fspath(path)
    return os.path.join(os.curdir, word) if word.startswith("-") else word


def words_of(name: str, value: Any, folder: Path) -> list[object]:
    if isinstance(value, Mapping) and name == "map":
        (folder / "map.json").write_text(json.dumps(dict(value)))
        return [folder / "map.json"]
    if isinstance(value, Mapping) and name in SINGULARS:
        return [f"{key}={','.join(map(str, one)) if name == 'shapes' else one}" for key, one in value.items()]
    if isinstance(value, Mapping):
        return [write_arrays(folder / f"{name}.npz", value)]
    if isinstance(value, os.PathLike):
        return [operand(value)]
    return list(value) if isinstance(value, Sequence) and not isinstance(value, str) else [value]


def flags_of(options: Mapping[str, Any], known: Any, folder: Path) -> list[str]:
    """`known` is the TypedDict that lists the command's options."""
    flags = []
    for name, value in options.items():
        if name not in known.__annotations__:
            raise TypeError(f"there is no option '{name}'; the options are {', '.join(sorted(known.__annotations__))}")
        if name == "progress" or value is None or value is False:
            continue
        flag = "--" + SINGULARS.get(name, name).replace("_", "-")
        flags += [flag] if value is True else [f"{flag}={word}" for word in words_of(name, value, folder)]
    return flags
