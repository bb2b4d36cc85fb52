"""Arrays of NumPy and PyTorch, to and from the .npz files that the program reads and writes."""

import sys
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray


def is_a(value: object, module: str, name: str) -> bool:
    """isinstance, for a library that need not be installed: none of its objects exists unless it was imported."""
    kind = getattr(sys.modules.get(module), name, None)
    return isinstance(kind, type) and isinstance(value, kind)


def is_tensor(value: object) -> bool:
    return is_a(value, "torch", "Tensor")


def to_numpy(value: Any, name: str) -> "NDArray[Any]":
    import numpy as np  # Here, since the `graphstep` command loads this package and should start at once.

    if is_tensor(value):
        torch = sys.modules["torch"]
        value = value.detach().cpu()
        value = value.dequantize() if value.is_quantized else value
        if value.dtype == torch.bfloat16:
            # As ml_dtypes saves it. Widened, it would be held to the tolerance of float32.
            return np.asarray(value.view(torch.int16).numpy()).view("V2")
        value = (value.float() if value.is_floating_point() and value.element_size() == 1 else value).numpy(force=True)
    array = np.asarray(value)
    if array.dtype == object:
        if not all(isinstance(element, str | bytes) for element in array.flat):
            raise TypeError(f"'{name}' is a {type(value).__name__}, and no array of numbers or strings")
        words = [element.decode() if isinstance(element, bytes) else element for element in array.flat]
        return np.array(words, str).reshape(array.shape)
    return array


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> Path:
    import numpy as np

    # np.savez would take a tensor called "file" for its own parameter.
    with zipfile.ZipFile(path, "w") as archive:
        for name, value in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, to_numpy(value, name), allow_pickle=False)
    return path


def read_arrays(path: Path) -> "dict[str, NDArray[Any]]":
    import numpy as np

    with np.load(path) as archive:
        return dict(archive)
