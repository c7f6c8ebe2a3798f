"""The one check on an output: it harms no input, is what its name says, and can be written."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, BinaryIO

from eckart._base.endings import Ending, Kind
from eckart._base.errors import InputError
from eckart._base.files import PathLike, require_writable, whole_file

type Identity = tuple[int, int]
"""A file's device and inode, which are the same under each of its names."""

PARQUET_MAGIC = b"PAR1"

# Higher levels take much longer, and gain little on digits.
GZIP_LEVEL = 3
XZ_PRESET = 1


def require_output(path: PathLike, kind: Kind, inputs: Iterable[PathLike] = ()) -> Ending:
    """Refuse an output before any work is spent on it, or else return what its name asks for."""
    return Inputs(inputs).require_output(path, kind)


class Inputs:
    """Files and folders that are read, and so must stay as they are.

    Each is given as a path, or as the descriptor of an open file.
    """

    def __init__(self, paths: Iterable[PathLike | int]) -> None:
        self._files: set[Identity] = set()
        self._folders: dict[Identity, Path] = {}
        for path in paths:
            self._add(path)

    def require_output(self, path: PathLike, kind: Kind) -> Ending:
        """Do as the function `require_output`, for one of several outputs."""
        require_writable(path)
        if _identity(path) in self._files:
            raise InputError(f"The output {path} would replace the input. Choose another name.")
        for folder in self._folders_around(path):
            if Path(path).resolve().suffix.lower() == ".npz" and _passes_over_models(folder):
                continue
            harm = "replace the input" if os.path.exists(path) else "become a part of the input"
            raise InputError(f"The output {path} would {harm}. Choose a place outside {folder}.")
        return kind.ending_of(path)

    def _add(self, path: PathLike | int) -> None:
        """Add a file; or a folder, with whatever the links in it lead to."""
        self._remember(path)
        if isinstance(path, int) or not os.path.isdir(path):
            return
        folder = Path(path).resolve()
        for entry in _entries_below(path):
            # A link back up is no part of the data, and would put everything out of bounds.
            if entry.is_symlink() and not folder.is_relative_to(os.path.realpath(entry)):
                self._remember(entry.path)

    def _remember(self, path: PathLike | int) -> None:
        identity = _identity(path)
        if identity is None:
            return
        if isinstance(path, int) or not os.path.isdir(path):
            self._files.add(identity)
        else:
            self._folders[identity] = Path(path)

    def _folders_around(self, path: PathLike) -> Iterator[Path]:
        """Yield the input folders that a file lies in, however deep."""
        for parent in Path(path).resolve().parents:
            identity = _identity(parent)
            if identity in self._folders:
                yield self._folders[identity]


def _identity(path: PathLike | int) -> Identity | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):  # there is no such file, or the text cannot name one
        return None
    return status.st_dev, status.st_ino


def _entries_below(folder: PathLike) -> Iterator[os.DirEntry[str]]:
    """Yield the files and links below a folder. Hidden folders are no part of any input."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith(".") and entry.is_dir():
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from _entries_below(entry.path)
            else:
                yield entry


def _passes_over_models(folder: Path) -> bool:
    """Whether an ``.npz`` may lie in a folder, as it may beside texts or Cell Ranger's files.

    Every file in the folder of a Zarr store or of Parquet parts belongs to the data set.
    """
    from eckart._io.formats.marks import is_zarr

    if is_zarr(folder):
        return False
    for entry in _entries_below(folder):
        steps = Path(entry.path).relative_to(folder).parts
        is_bookkeeping = any(step.startswith((".", "_")) for step in steps)
        if is_bookkeeping or entry.name.lower().endswith(".npz") or not entry.is_file():
            continue
        with suppress(OSError), open(entry, "rb") as file:
            if file.read(len(PARQUET_MAGIC)) != PARQUET_MAGIC:
                return True
    return False


@contextmanager
def packed_file(path: PathLike, packer: str) -> Iterator[BinaryIO]:
    """Open a file as `whole_file` does, and compress what is written as the ``packer`` says."""
    with whole_file(path) as file, _packing(file, packer) as packed:
        yield packed


def _packing(file: BinaryIO, packer: str) -> AbstractContextManager[Any]:
    """Wrap a file in a compressor. None records a name or a time, so equal data packs equally."""
    if packer == ".gz":
        import gzip

        return gzip.GzipFile("", "wb", compresslevel=GZIP_LEVEL, fileobj=file, mtime=0)
    if packer == ".bz2":
        import bz2

        return bz2.BZ2File(file, "wb")
    if packer == ".xz":
        import lzma

        return lzma.LZMAFile(file, "wb", preset=XZ_PRESET)
    if packer == ".zst":
        from compression import zstd

        with_checksum: dict[int, int] = {zstd.CompressionParameter.checksum_flag: 1}
        return zstd.ZstdFile(file, "wb", options=with_checksum)
    return nullcontext(file)
