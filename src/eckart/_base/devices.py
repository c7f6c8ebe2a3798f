"""Where an array lives, and the little that differs between torch and CuPy.

Neither is imported here unless a device is asked for: whoever holds such an array has done that.
"""

from __future__ import annotations

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from eckart._base.errors import InputError
from eckart._base.types import Array, DType, is_a

# Tensors elsewhere are solved on the host: on "cpu" that is quicker, and "mps" has no float64.
ACCELERATORS = {"cuda"}


class Entries(NamedTuple):
    """A sparse matrix on a device, row by row, with no entry listed twice."""

    rows: Any
    columns: Any
    values: Any
    shape: tuple[int, int]

    @property
    def dtype(self) -> DType:
        """The NumPy type of the values."""
        return dtype_of(self.values)


class Device(ABC):
    """One device, as torch or CuPy reaches it."""

    xp: Any
    """The library itself. Only calls that both libraries spell alike are made on it."""
    accelerated = True
    """Whether to solve there, and not on the host."""

    @abstractmethod
    def put(self, array: Any, dtype: DType | None = None) -> Any:
        """Move a dense array, the host's or this library's, to the device and into ``dtype``."""

    @abstractmethod
    def get(self, array: Any) -> Array:
        """Bring a dense array from the device to the host."""

    @abstractmethod
    def empty(self, shape: tuple[int, ...], dtype: DType) -> Any:
        """Allocate an array on the device."""

    @abstractmethod
    def entries(self, A: Any) -> Entries | None:
        """Return the entries of this library's sparse matrix, or None for a dense one."""

    @abstractmethod
    def csr(self, indptr: Any, indices: Any, values: Any, shape: tuple[int, int]) -> Any:
        """Make this library's CSR matrix from arrays that are on the device."""

    @abstractmethod
    def free_bytes(self) -> float:
        """Count the memory that is free on the device, or that the library holds in reserve."""

    @abstractmethod
    def _context(self) -> AbstractContextManager[object]:
        """Return the context in which the library must compute."""

    @abstractmethod
    def _out_of_memory(self) -> type[Exception]:
        """Return the error by which the library says that the device is full."""

    @contextmanager
    def working(self) -> Iterator[None]:
        """Compute on this device, and turn a lack of memory there into advice."""
        try:
            with self._context():
                yield
        except self._out_of_memory() as error:
            message = "The device is out of memory. Lower the rank, or use device='cpu'."
            raise InputError(message) from error


class Torch(Device):
    """A ``torch.device``."""

    def __init__(self, device: Any) -> None:
        self.xp = sys.modules["torch"]
        self.accelerated = device.type in ACCELERATORS
        self._device = device

    def put(self, array: Any, dtype: DType | None = None) -> Any:
        dtype = np.dtype(dtype or dtype_of(array))
        if isinstance(array, np.ndarray):
            # torch takes only writable arrays, in native byte order and with forward strides.
            forward = min(array.strides, default=0) >= 0
            requirements: list[Any] = ["WRITEABLE"] if forward else ["WRITEABLE", "C_CONTIGUOUS"]
            array = self.xp.from_numpy(np.require(array, dtype.name, requirements))
        moved = array.detach().to(self._device, self._torch_type(dtype))
        return moved.resolve_conj()

    def get(self, array: Any) -> Array:
        on_host = array.detach().to("cpu", self._torch_type(dtype_of(array)))
        return np.asarray(on_host.numpy(force=True))

    def empty(self, shape: tuple[int, ...], dtype: DType) -> Any:
        return self.xp.empty(shape, dtype=self._torch_type(dtype), device=self._device)

    def entries(self, A: Any) -> Entries | None:
        torch = self.xp
        if A.layout == torch.strided:
            return None
        if A.dense_dim():
            raise InputError("The tensor is only partly sparse. Give its to_dense().")
        A = A.detach().to_sparse_coo()
        height, width = A.shape
        rows, columns = A._indices()
        values = A._values()
        outside = (rows < 0) | (rows >= height) | (columns < 0) | (columns >= width)
        if outside.any():
            raise InputError(f"The tensor's indices point outside its shape {(height, width)}.")

        # torch takes a CSR tensor to be sorted and free of repeats, and by default never checks.
        steps = (rows * width + columns).diff()
        if (steps <= 0).any():
            A = torch.sparse_coo_tensor(A._indices(), values, A.shape, check_invariants=False)
            A = A.coalesce()
            rows, columns = A.indices()
            values = A.values()
        return Entries(rows, columns, values, (height, width))

    def csr(self, indptr: Any, indices: Any, values: Any, shape: tuple[int, int]) -> Any:
        return self.xp.sparse_csr_tensor(indptr, indices, values, shape, check_invariants=False)

    def free_bytes(self) -> float:
        if self._device.type != "cuda":
            return math.inf
        cuda = self.xp.cuda
        free, _total = cuda.mem_get_info(self._device)
        in_reserve = cuda.memory_reserved(self._device) - cuda.memory_allocated(self._device)
        return float(free + in_reserve)

    @contextmanager
    def _context(self) -> Iterator[None]:
        # Autocast would round the products by which norms and errors are measured.
        with self.xp.no_grad(), self.xp.autocast(self._device.type, enabled=False):
            yield

    def _out_of_memory(self) -> type[Exception]:
        error: type[Exception] = self.xp.cuda.OutOfMemoryError
        return error

    def _torch_type(self, dtype: DType) -> Any:
        return getattr(self.xp, dtype.name)


class CuPy(Device):
    """A ``cupy.cuda.Device``."""

    def __init__(self, device: Any) -> None:
        self.xp = sys.modules["cupy"]
        self._device = device

    def put(self, array: Any, dtype: DType | None = None) -> Any:
        dtype = np.dtype(dtype or array.dtype)
        with self._device:
            return self.xp.asarray(array, dtype.name)  # by name, for the native byte order

    def get(self, array: Any) -> Array:
        return np.asarray(self.xp.asnumpy(array))

    def empty(self, shape: tuple[int, ...], dtype: DType) -> Any:
        return self.xp.empty(shape, dtype)

    def entries(self, A: Any) -> Entries | None:
        if isinstance(A, self.xp.ndarray):
            return None
        A = A.tocsr(copy=True)  # since summing changes it in place
        A.sum_duplicates()
        A = A.tocoo()
        return Entries(A.row, A.col, A.data, A.shape)

    def csr(self, indptr: Any, indices: Any, values: Any, shape: tuple[int, int]) -> Any:
        sparse = import_module("cupyx.scipy.sparse")
        return sparse.csr_matrix((values, indices, indptr), shape)

    def free_bytes(self) -> float:
        free, _total = self._device.mem_info
        in_reserve = self.xp.get_default_memory_pool().free_bytes()
        return float(free + in_reserve)

    def _context(self) -> AbstractContextManager[object]:
        context: AbstractContextManager[object] = self._device
        return context

    def _out_of_memory(self) -> type[Exception]:
        error: type[Exception] = self.xp.cuda.memory.OutOfMemoryError
        return error


def is_lazy(A: object) -> bool:
    """Whether ``A`` is a Dask array."""
    return is_a(A, "dask.array", "Array")


def dtype_of(A: Any) -> DType:
    """Return the NumPy type that holds the entries of an array of any library."""
    if not is_a(A, "torch", "Tensor"):
        dtype: DType = np.dtype(A.dtype)
        return dtype
    name = str(A.dtype).removeprefix("torch.")
    if hasattr(np, name):
        return np.dtype(name)
    # The types that NumPy lacks, such as bfloat16 and complex32, all fit in single precision.
    return np.dtype(np.complex64 if A.dtype.is_complex else np.float32)


def device_of(A: Any) -> Device | None:
    """Return the device of a torch or CuPy array, or None for anything else."""
    if is_a(A, "torch", "Tensor"):
        return Torch(A.device)
    if is_a(A, "cupy", "ndarray"):
        return CuPy(A.device)
    cupy_sparse = sys.modules.get("cupyx.scipy.sparse")
    if cupy_sparse is not None and cupy_sparse.issparse(A):
        return CuPy(A.data.device)
    return None


def gpu(index: int | None, like: Any) -> Device:
    """Find a CUDA device, through the library that ``like`` is from, or else whichever has one.

    Without an ``index``, it is the one that holds ``like``, or else the library's current one.
    """
    home = device_of(like)
    if home is not None and home.accelerated and index is None:
        return home
    if home is None:
        libraries = [name for name in ("torch", "cupy") if find_spec(name)]
    else:
        libraries = [home.xp.__name__]

    most = 0
    for name in libraries:
        count = _count_gpus(name)
        if (index or 0) < count:
            return _open_gpu(name, index)
        most = max(most, count)

    if libraries:
        reason = f"{' and '.join(libraries)} found {most} CUDA device(s)"
    else:
        reason = "it needs PyTorch (pip install torch) or CuPy"
    asked = "cuda" if index is None else f"cuda:{index}"
    raise InputError(f"device={asked!r} is not available: {reason}. Leave it out to use the CPU.")


def to_host(A: Any) -> Any:
    """Return a torch or CuPy array as NumPy's or SciPy's, and anything else as it is."""
    device = device_of(A)
    if device is None:
        return A
    entries = device.entries(A)
    if entries is None:
        return device.get(A)
    from scipy import sparse

    rows = device.get(entries.rows)
    columns = device.get(entries.columns)
    values = device.get(entries.values)
    if values.dtype == np.float16:  # which SciPy lacks
        values = values.astype(np.float32)
    return sparse.csr_array((values, (rows, columns)), entries.shape)


def beside(array: Any, other: Any) -> Any:
    """Move a dense array to the device of ``other``, or to the host if that has none."""
    device = device_of(other)
    if array is None or device is None:
        return to_host(array)
    origin = device_of(array)
    same_library = origin is not None and origin.xp is device.xp
    if not same_library:
        array = np.asarray(to_host(array))
    return device.put(array)


def _count_gpus(library: str) -> int:
    """Count the CUDA devices that "torch" or "cupy" can use."""
    cuda = import_module(library).cuda
    if not cuda.is_available():
        return 0
    return int(cuda.device_count() if library == "torch" else cuda.runtime.getDeviceCount())


def _open_gpu(library: str, index: int | None) -> Device:
    """Open a CUDA device through "torch" or "cupy"; without an ``index``, its current one."""
    xp = import_module(library)
    if library == "cupy":
        return CuPy(xp.cuda.Device(index))
    if index is None:
        index = xp.cuda.current_device()
    return Torch(xp.device("cuda", index))
