"""Where an array lives, and the little that differs between torch and CuPy.

Neither is imported here unless a device is asked for: whoever holds such an array has done that.
"""

from __future__ import annotations

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from eckart._base.errors import InputError
from eckart._base.types import Array, DType, is_a

# Tensors elsewhere are solved on the host: on "cpu" that is quicker, and "mps" has no float64.
ACCELERATORS = {"cuda"}


def is_lazy(A: object) -> bool:
    return is_a(A, "dask.array", "Array")


def dtype_of(A: Any) -> DType:
    """The NumPy type that holds A's entries."""
    if not is_a(A, "torch", "Tensor"):
        dtype: DType = np.dtype(A.dtype)
        return dtype
    name = str(A.dtype).removeprefix("torch.")
    return np.dtype(name if hasattr(np, name) else "F" if A.dtype.is_complex else "f")


class Entries(NamedTuple):
    """A sparse matrix on a device, row by row, with no entry listed twice."""

    rows: Any
    columns: Any
    values: Any
    shape: tuple[int, int]

    @property
    def dtype(self) -> DType:
        return dtype_of(self.values)


class Device(ABC):
    """``xp`` is the library itself. Only calls that both spell alike are made on it."""

    xp: Any
    accelerated = True

    @abstractmethod
    def put(self, array: Any, dtype: DType | None = None) -> Any:
        """A dense host array, or one of this library's, here and in this type."""

    @abstractmethod
    def get(self, array: Any) -> Array: ...

    @abstractmethod
    def empty(self, shape: tuple[int, ...], dtype: DType) -> Any: ...

    @abstractmethod
    def entries(self, A: Any) -> Entries | None:
        """The entries of this library's sparse matrix; None for a dense one."""

    @abstractmethod
    def csr(self, indptr: Any, indices: Any, values: Any, shape: tuple[int, int]) -> Any: ...

    @abstractmethod
    def free_bytes(self) -> float: ...

    @abstractmethod
    def _selected(self) -> tuple[Any, type[Exception]]:
        """The context to compute in, and the error that says the device is full."""

    @contextmanager
    def working(self) -> Iterator[None]:
        context, full = self._selected()
        try:
            with context:
                yield
        except full as error:
            message = "The device is out of memory. Lower the rank, or use device='cpu'."
            raise InputError(message) from error


class Torch(Device):
    def __init__(self, device: Any) -> None:
        self.xp, self._device = sys.modules["torch"], device
        self.accelerated = device.type in ACCELERATORS

    def put(self, array: Any, dtype: DType | None = None) -> Any:
        name = np.dtype(dtype or dtype_of(array)).name
        if isinstance(array, np.ndarray):
            # torch takes only writable arrays, in native byte order and with forward strides.
            forward = min(array.strides, default=0) >= 0
            array = self.xp.from_numpy(np.require(array, name, ["W"] if forward else ["W", "C"]))
        return array.detach().to(self._device, getattr(self.xp, name)).resolve_conj()

    def get(self, array: Any) -> Array:
        plain = array.detach().to("cpu", getattr(self.xp, dtype_of(array).name))
        return np.asarray(plain.numpy(force=True))

    def empty(self, shape: tuple[int, ...], dtype: DType) -> Any:
        return self.xp.empty(shape, dtype=getattr(self.xp, dtype.name), device=self._device)

    def entries(self, A: Any) -> Entries | None:
        torch = self.xp
        if A.layout == torch.strided:
            return None
        if A.dense_dim():
            raise InputError("The tensor is only partly sparse. Give its to_dense().")
        A = A.detach().to_sparse_coo()
        (rows, columns), values = A._indices(), A._values()
        outside = (rows < 0) | (rows >= A.shape[0]) | (columns < 0) | (columns >= A.shape[1])
        if outside.any():
            raise InputError(f"The tensor's indices point outside its shape {tuple(A.shape)}.")
        # torch takes a CSR tensor to be sorted and free of repeats, and by default never checks.
        if ((rows * A.shape[1] + columns).diff() <= 0).any():
            A = torch.sparse_coo_tensor(A._indices(), values, A.shape, check_invariants=False)
            A = A.coalesce()
            (rows, columns), values = A.indices(), A.values()
        return Entries(rows, columns, values, tuple(A.shape))

    def csr(self, indptr: Any, indices: Any, values: Any, shape: tuple[int, int]) -> Any:
        return self.xp.sparse_csr_tensor(indptr, indices, values, shape, check_invariants=False)

    def free_bytes(self) -> float:
        if self._device.type != "cuda":
            return math.inf
        cuda, device = self.xp.cuda, self._device
        cached = cuda.memory_reserved(device) - cuda.memory_allocated(device)
        return float(cuda.mem_get_info(device)[0] + cached)

    def _selected(self) -> tuple[Any, type[Exception]]:
        return self.xp.no_grad(), self.xp.cuda.OutOfMemoryError


class CuPy(Device):
    def __init__(self, device: Any) -> None:
        self.xp, self._device = sys.modules["cupy"], device

    def put(self, array: Any, dtype: DType | None = None) -> Any:
        with self._device:
            return self.xp.asarray(array, np.dtype(dtype or array.dtype).name)

    def get(self, array: Any) -> Array:
        return np.asarray(self.xp.asnumpy(array))

    def empty(self, shape: tuple[int, ...], dtype: DType) -> Any:
        return self.xp.empty(shape, dtype)

    def entries(self, A: Any) -> Entries | None:
        if isinstance(A, self.xp.ndarray):
            return None
        A = A.tocsr(copy=True)
        A.sum_duplicates()
        A = A.tocoo()
        return Entries(A.row, A.col, A.data, A.shape)

    def csr(self, indptr: Any, indices: Any, values: Any, shape: tuple[int, int]) -> Any:
        return import_module("cupyx.scipy.sparse").csr_matrix((values, indices, indptr), shape)

    def free_bytes(self) -> float:
        return float(self._device.mem_info[0] + self.xp.get_default_memory_pool().free_bytes())

    def _selected(self) -> tuple[Any, type[Exception]]:
        return self._device, self.xp.cuda.memory.OutOfMemoryError


def device_of(A: Any) -> Device | None:
    if is_a(A, "torch", "Tensor"):
        return Torch(A.device)
    if is_a(A, "cupy", "ndarray"):
        return CuPy(A.device)
    return CuPy(A.data.device) if is_a(A, "cupyx.scipy.sparse", "spmatrix") else None


def gpu(index: int | None, like: Any) -> Device:
    """A CUDA device, through the library that ``like`` is from, or else whichever has one."""
    home = device_of(like)
    if home is not None and home.accelerated and index is None:
        return home
    libraries = [home.xp.__name__] if home else [n for n in ("torch", "cupy") if find_spec(n)]
    count = 0
    for name in libraries:
        cuda = import_module(name).cuda
        if cuda.is_available():
            count = cuda.device_count() if name == "torch" else cuda.runtime.getDeviceCount()
        if (index or 0) < count and name == "cupy":
            return CuPy(cuda.Device(index))
        if (index or 0) < count:
            number = cuda.current_device() if index is None else index
            return Torch(sys.modules[name].device("cuda", number))
    reason = f"{' and '.join(libraries)} found {count} CUDA device(s)"
    if not libraries:
        reason = "it needs PyTorch (pip install torch) or CuPy"
    asked = "cuda" if index is None else f"cuda:{index}"
    raise InputError(f"device={asked!r} is not available: {reason}. Leave it out to use the CPU.")


def to_host(A: Any) -> Any:
    """A torch or CuPy array as NumPy's or SciPy's; anything else as it is."""
    device = device_of(A)
    if device is None:
        return A
    entries = device.entries(A)
    if entries is None:
        return device.get(A)
    from scipy import sparse

    rows, columns, values = map(device.get, entries[:3])
    values = values.astype(np.float32) if values.dtype == np.float16 else values
    return sparse.csr_array((values, (rows, columns)), entries.shape)


def beside(array: Any, other: Any) -> Any:
    """A dense array on the device of ``other``, or on the host if that has none."""
    device, origin = device_of(other), device_of(array)
    if array is None or device is None:
        return to_host(array)
    return device.put(array if origin and origin.xp is device.xp else np.asarray(to_host(array)))
