"""What every matrix on a disk can do: be read a block of rows or columns at a time."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from eckart._base import memory
from eckart._base.errors import printable
from eckart._base.files import reading
from eckart._base.public import public
from eckart._base.types import DType
from eckart._io.packed import DAMAGE

type Blocks = tuple[list[slice], Callable[[slice], Any]]
"""The rows or columns of each block, and the function that reads one."""

WHOLE = slice(None)


@public
class StoredMatrix(ABC):
    """A matrix that stays on a disk, because it is too large for memory.

    `read_matrix` returns one, and `svd` streams it. A pickle of it holds the file's path, and
    none of the entries.

    Attributes
    ----------
    shape : tuple of int
        The numbers of rows and columns.
    dtype : numpy.dtype
        The type of the entries.
    entries : int
        How many entries are stored: all of a dense matrix, or the non-zero ones of a sparse one.
    nbytes : int
        The memory that the whole matrix would take.
    axis : int or None
        The only axis along which a sparse matrix can be read: 0 for CSR, 1 for CSC. None if the
        matrix is dense.
    name : str
        What messages call it, which for a file is its path.

    Examples
    --------
    >>> np.save("tall.npy", np.ones((10_000, 16)))
    >>> stored = eckart.read_matrix("tall.npy", memory="1MB")
    >>> stored
    <tall.npy, on disk: 10000 x 16 float64>
    >>> eckart.svd(stored, rank=1).s.round(4)
    array([400.])
    """

    shape: tuple[int, ...]
    dtype: DType
    entries: int
    nbytes: int
    axis: int | None = None
    reopen: Callable[[], Any] | None = None
    """Opens the same matrix in another process. None if it was not opened in place, by its path."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return f"<{printable(self.name)}, on disk: {' x '.join(map(str, self.shape))} {self.dtype}>"

    def __reduce__(self) -> tuple[Callable[[], Any], tuple[()]]:
        if self.reopen is None:
            raise TypeError(
                f"{self!r} cannot be pickled, since only this process can read it. "
                "Pass its path, or convert it to .npy, HDF5 or Zarr."
            )
        return self.reopen, ()

    @classmethod
    def _open(cls, path: str, key: str | None) -> Any:
        """Open a file in place. Pickles name this method, so that they name no private module."""
        from eckart._io.dialect import Dialect
        from eckart._io.matrix import open_matrix

        return open_matrix(path, Dialect(key=key)).matrix

    @property
    def filename(self) -> str:
        """The file's path, under the name that a ``numpy.memmap`` has for it."""
        return self.name

    def load(self) -> Any:
        """Read the whole matrix.

        Returns
        -------
        ndarray or SciPy sparse array
            The matrix in memory, which no longer depends on the file.

        Raises
        ------
        InputError
            If too little memory is free.

        Examples
        --------
        >>> np.save("tall.npy", np.ones((10_000, 16)))
        >>> eckart.read_matrix("tall.npy", memory="1MB").load().shape
        (10000, 16)
        """
        remedy = "Leave method and device at their defaults, so that it can be streamed."
        memory.require(self.nbytes, f"Holding {self.name} in memory", remedy)
        axis = 0 if self.axis is None else self.axis
        return self.read(axis, slice(0, self.shape[axis]))

    def _borrow(self) -> Any:
        """Give the whole matrix for the length of one call. It may be a map of the file."""
        return self.load()

    def _refusing_gaps(self) -> StoredMatrix:
        """Give the same matrix, but one that refuses an entry which the file marks as missing."""
        return self

    def read(self, axis: int, span: slice) -> Any:
        """Read consecutive rows or columns.

        Parameters
        ----------
        axis : {0, 1}
            0 for rows and 1 for columns. For a sparse matrix, its own `axis`.
        span : slice
            Which of them, as ``slice(start, stop)``.

        Returns
        -------
        ndarray or SciPy sparse array
            That block of the matrix.

        Raises
        ------
        InputError
            If the file is damaged.

        Examples
        --------
        >>> np.save("tall.npy", np.arange(200_000).reshape(-1, 2))
        >>> eckart.read_matrix("tall.npy", memory="1MB").read(0, slice(1, 3))
        array([[2, 3],
               [4, 5]])
        """
        with reading(self.name, "a matrix", *DAMAGE):
            return self._read(axis, span)

    @abstractmethod
    def spans(self, axis: int, size: int, line: int) -> list[slice]:
        """Cut the rows or columns into runs that `read` can take one at a time.

        Parameters
        ----------
        axis : {0, 1}
            0 for rows and 1 for columns. For a sparse matrix, its own `axis`.
        size : int
            About how many bytes a block may take.
        line : int
            The bytes to allow for each row or column beyond its entries, for what is computed
            from it.

        Returns
        -------
        list of slice
            The runs, in order.

        Examples
        --------
        >>> np.save("tall.npy", np.ones((10_000, 16)))
        >>> eckart.read_matrix("tall.npy", memory="1MB").spans(0, size=768_000, line=0)
        [slice(0, 6000, None), slice(6000, 10000, None)]
        """

    @abstractmethod
    def blocks(self, axis: int, size: int, line: int) -> Blocks:
        """Prepare to read the matrix in blocks along either axis, however it is laid out.

        If such blocks cannot be read at a fair cost, it is first copied to a scratch file.

        Parameters
        ----------
        axis : {0, 1}
            0 for blocks of rows and 1 for blocks of columns.
        size : int
            About how many bytes a block may take.
        line : int
            The bytes to allow for each row or column beyond its entries, for what is computed
            from it.

        Returns
        -------
        spans : list of slice
            The rows or columns of each block, in order.
        read : callable
            Reads the block of one of those spans.

        Examples
        --------
        >>> np.save("tall.npy", np.ones((10_000, 16)))
        >>> stored = eckart.read_matrix("tall.npy", memory="1MB")
        >>> spans, read = stored.blocks(0, size=768_000, line=0)
        >>> [read(span).shape for span in spans]
        [(6000, 16), (4000, 16)]
        """

    @abstractmethod
    def _read(self, axis: int, span: slice) -> Any:
        """Read a block, and let the library's own errors through."""
