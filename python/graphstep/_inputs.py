"""The inputs that a caller gives: one sample, or an iterable of them."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from graphstep._arrays import write_arrays
from graphstep._options import FilePath, operand

Sample = Mapping[str, Any] | tuple[Any, ...]
Inputs = Sample | Iterable[Any] | FilePath | None


def is_array(value: object) -> bool:
    return hasattr(value, "__array__") and hasattr(value, "shape")


def is_one_sample(inputs: object) -> bool:
    return isinstance(inputs, Mapping | tuple) or is_array(inputs)


def as_sample(item: Any) -> Sample:
    if isinstance(item, Mapping):
        return dict(item)
    # A DataLoader gives its tuples as lists.
    if isinstance(item, tuple | list):
        return tuple(item)
    if is_array(item):
        return (item,)
    raise TypeError(f"a sample is a dict, a tuple or one array, and not a {type(item).__name__}")


def samples_of(inputs: Any) -> Iterator[Sample]:
    is_empty = True
    for item in [inputs] if is_one_sample(inputs) else inputs:
        is_empty = False
        yield as_sample(item)
    # Inputs would be generated instead, which a generator that is used up must not bring about.
    if is_empty:
        raise ValueError("the inputs hold no sample")


def by_position(arrays: Iterable[Any]) -> dict[str, Any]:
    return {f"arr_{position}": array for position, array in enumerate(arrays)}


def named(sample: Sample) -> Mapping[str, Any]:
    return sample if isinstance(sample, Mapping) else by_position(sample)


def write_samples(folder: Path, samples: Iterable[Mapping[str, Any]], is_one: bool) -> list[str]:
    """Writes them one at a time, so that an iterable may be larger than memory. Gives the program's flags."""
    if is_one:
        return [f"--inputs={write_arrays(folder / 'inputs.npz', sample)}" for sample in samples]
    (folder / "samples").mkdir()
    for index, sample in enumerate(samples):
        write_arrays(folder / "samples" / f"#{index}", sample)
    return [f"--samples={folder / 'samples'}"]


def feed(folder: Path, inputs: Inputs) -> list[str]:
    if inputs is None:
        return []
    if isinstance(inputs, str | os.PathLike):
        return [f"--inputs={operand(inputs)}"]
    return write_samples(folder, map(named, samples_of(inputs)), is_one_sample(inputs))
