"""Classic NetCDF, through SciPy. NetCDF-4 is HDF5, and is read as that."""

from __future__ import annotations

import traceback
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.io import netcdf_file

from eckart._base.errors import InputError
from eckart._base.types import Array, DType
from eckart._io.formats.coding import DEFAULT_FILLS
from eckart._io.formats.nodes import Tree
from eckart._io.formats.source import InMemory, Source

CDF5_MAGIC = b"CDF\x05"

type Variables = dict[str, Any]
"""SciPy's, by name."""


def netcdf_tree(source: Source) -> Tree:
    """Describe the variables of a file, each of which opens it again to be read."""
    with source.open() as file:
        if file.read(len(CDF5_MAGIC)) == CDF5_MAGIC:
            raise InputError(
                "This is NetCDF's CDF-5 variant, which eckart does not read. "
                "Convert it with: nccopy -k nc4 IN OUT"
            )
    return Tree.held(_use(source, partial(_Root, source)), source.name)


class _Root(dict[str, Any]):
    """The variables, as a group."""

    def __init__(self, source: Source, variables: Variables) -> None:
        super().__init__({name: _Variable(source, name, each) for name, each in variables.items()})
        self.attrs: dict[str, Any] = {}


class _Variable:
    """A variable, with the members that an array of h5py or Zarr has."""

    def __init__(self, source: Source, name: str, variable: Any) -> None:
        self.shape: tuple[int, ...] = variable.data.shape
        self.dtype: DType = variable.data.dtype.newbyteorder("=")
        self.dimension_names = variable.dimensions
        self.attrs = dict(variable._attributes)
        self.fillvalue = DEFAULT_FILLS.get(self.dtype.str[1:])
        self._source = source
        self._name = name
        # Without a map, SciPy reads the whole file each time, so what it has read is kept.
        self._held = variable.data if isinstance(source, InMemory) else None

    def __getitem__(self, index: Any) -> Array:
        if self._held is not None:
            return np.array(self._held[index], self.dtype)
        return _use(self._source, lambda each: np.array(each[self._name].data[index], self.dtype))


class _File(netcdf_file):  # type: ignore[misc]
    def _read_gatt_array(self) -> None:
        """Skip the global attributes. SciPy would let one called "mode" replace its own."""
        self._read_att_array()


def _use[Value](source: Source, work: Callable[[Variables], Value]) -> Value:
    """Open the file for some work, whose result must not view it."""
    with source.open() as file:
        try:
            netcdf = _File(file, mmap=not isinstance(source, InMemory))
            value = work(netcdf.variables)
        except Exception as error:
            file.close()  # first, since SciPy warns of views if it finds the file open
            traceback.clear_frames(error.__traceback__)  # they hold the map
            raise
        netcdf.close()
        return value
