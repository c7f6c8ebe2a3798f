"""The files and folders that a result was made from, which saving it must not replace."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any


class Origins(list[str]):
    """Absolute paths. A pickle holds none, since they would tell others of the user's folders."""

    def __reduce_ex__(self, _protocol: object) -> tuple[type[list[str]], tuple[()]]:
        return list, ()

    def __deepcopy__(self, _memo: object) -> Origins:
        return Origins(self)


def origins_of(*inputs: object) -> Origins:
    """Find the paths behind inputs: those that are paths, and those that are open on a disk."""
    paths = map(_path_behind, inputs)
    return Origins(os.path.abspath(path) for path in paths if isinstance(path, str | os.PathLike))


def noting_origins(corpus: Any, origins: Origins) -> Any:
    """Add a corpus's paths to ``origins``, and return the corpus to read in its place.

    An iterator can be gone through only once, so its paths are added as they are read.
    """
    if isinstance(corpus, str | os.PathLike | io.IOBase):
        origins += origins_of(corpus)
    elif isinstance(corpus, Iterator):
        return _noting_paths(corpus, origins)
    elif isinstance(corpus, Mapping | list | tuple | set):
        entries = corpus.values() if isinstance(corpus, Mapping) else corpus
        # A string among them is a text.
        origins += origins_of(*(entry for entry in entries if isinstance(entry, os.PathLike)))
    return corpus


def _noting_paths(entries: Iterable[object], origins: Origins) -> Iterator[object]:
    for entry in entries:
        if isinstance(entry, os.PathLike):
            origins += origins_of(entry)
        yield entry


def _path_behind(source: Any) -> object:
    """Return the path of an open file, a memory map, or an HDF5, Zarr or stored matrix."""
    if isinstance(source, str | os.PathLike):
        return source
    if isinstance(source, io.IOBase):
        return getattr(source, "name", None)
    library = type(source).__module__.partition(".")[0]
    if library == "numpy":  # a plain view of a memory map has the map as its base
        base = getattr(source, "base", None)
        return getattr(source, "filename", None) or getattr(base, "filename", None)
    if library == "eckart":
        return getattr(source, "filename", None)
    with suppress(AttributeError, ValueError, RuntimeError):  # it is in memory, or closed
        if library == "anndata":  # whose backed sparse matrix wraps a group
            return _path_behind(source.group)
        if library == "h5py":
            return source.file.filename
        if library == "zarr":
            return getattr(source.store, "root", None) or source.store.path
    return None
