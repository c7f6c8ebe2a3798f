"""How everything is saved: a versioned ``.npz`` that appears whole or not at all."""

from __future__ import annotations

import errno
import json
import os
import shutil
import struct
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np

from eckart import _memory
from eckart._errors import InputError
from eckart._types import Array, DType

PathLike: TypeAlias = str | os.PathLike[str]

FORMAT_VERSION = 2
_LOCAL_HEADER = struct.Struct("<26xHH")  # of a ZIP entry; ends with its name's and extra's lengths
_ZIP64_EXTRA = 20
DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    KeyError,
    NotImplementedError,
    zipfile.BadZipFile,
    zlib.error,
)


def require_writable(path: PathLike, source: PathLike | None = None) -> None:
    """Refuse a hopeless output before the work is done, and never let it replace the input."""
    target = Path(path).resolve()
    if os.path.exists(target) and not os.path.isfile(target):
        raise InputError(f"Cannot write {path}: it is not a regular file. Give a file's name.")
    if not os.path.isdir(target.parent):
        raise InputError(f"Cannot write {path}: its folder does not exist. Create it first.")
    if not all(os.access(p, os.W_OK) for p in (target.parent, target) if os.path.exists(p)):
        raise InputError(f"Cannot write {path}: it is read-only. Choose another place.")
    if source and os.path.exists(source) and os.path.exists(target) and target.samefile(source):
        raise InputError(f"The output {path} would replace the input. Choose another name.")


@contextmanager
def whole_file(path: PathLike, size: int = 0) -> Iterator[BinaryIO]:
    """Write beside ``path`` and rename, so that a failure leaves what was there untouched."""
    require_writable(path)
    target = Path(path).resolve()
    draft = target.with_name(f".eckart-{os.urandom(6).hex()}.part")
    try:
        _require_space(target.parent, size)
        with draft.open("x+b") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)  # a private file stays private
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        if draft.exists():
            draft.unlink()


def _require_space(folder: PathLike, size: int) -> None:
    if size and size > (free := shutil.disk_usage(folder).free):
        needs = f"{_memory.format_size(size)} are needed, and {_memory.format_size(free)} are free"
        raise OSError(errno.ENOSPC, needs)


@contextmanager
def scratch_space() -> Iterator[None]:
    """Around writing to a scratch file."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write a scratch file in {tempfile.gettempdir()}: {error.strerror or error}. "
            "Free some space, or set TMPDIR to another folder."
        ) from error


def scratch_file(size: int = 0) -> Any:
    """An unbuffered file that vanishes when it is closed, or the process ends."""
    with scratch_space():
        _require_space(tempfile.gettempdir(), size)
        return tempfile.TemporaryFile(buffering=0)


def write_all(file: Any, data: Any) -> None:
    """One call to an unbuffered file may take only a part."""
    rest = memoryview(data)
    while rest:
        rest = rest[file.write(rest) :]


@contextmanager
def reading(path: PathLike, kind: str, *damage: type[Exception]) -> Iterator[None]:
    """Turn whatever a library raises on a missing, cut or foreign file into an InputError."""
    signs_of_damage: tuple[type[Exception], ...] = (*DAMAGE, *damage)
    try:
        yield
    except InputError:
        raise
    except MemoryError as error:
        raise InputError(f"{path} describes more data than fits in memory: {error}") from error
    except signs_of_damage as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error
        raise InputError(
            f"{path} is cut off, damaged or not {kind} ({str(error).rstrip('.')}). "
            "Copy or export it again."
        ) from error


@contextmanager
def first_entry(
    file: BinaryIO, name: str, shape: tuple[int, ...], dtype: DType
) -> Iterator[Callable[[Array], object]]:
    """Start an archive afresh, with an array that comes in blocks of rows."""
    file.seek(0)
    file.truncate()
    info = zipfile.ZipInfo(f"{name}.npy")
    # An extra field of padding aligns the array, so that it can be mapped and multiplied as it is.
    padding = -(_LOCAL_HEADER.size + len(info.filename) + _ZIP64_EXTRA + 4) % 64
    info.extra = struct.pack("<HH", 0xD935, padding) + bytes(padding)
    header = {"descr": dtype.str, "fortran_order": False, "shape": shape}
    with zipfile.ZipFile(file, "w") as archive, archive.open(info, "w", force_zip64=True) as entry:
        np.lib.format.write_array_header_1_0(entry, header)
        yield lambda block: entry.write(
            np.ascontiguousarray(block, dtype).reshape(-1).view("u1").data
        )


def add_entries(
    file: BinaryIO, kind: str, arrays: Mapping[str, Array | None], facts: Mapping[str, Any]
) -> None:
    """Complete an archive. The file is empty, or holds a first entry."""
    entries = {**arrays, "format_version": FORMAT_VERSION, "kind": kind, "facts": json.dumps(facts)}
    with zipfile.ZipFile(file, "a") as archive:
        for name, value in entries.items():
            if value is not None:
                with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                    np.lib.format.write_array(entry, np.asarray(value), allow_pickle=False)


def map_entry(file: BinaryIO, name: str) -> Array:
    """An array of an uncompressed archive, mapped read-only. It outlives the file object."""
    with zipfile.ZipFile(file) as archive:
        file.seek(archive.getinfo(f"{name}.npy").header_offset)
    file.seek(sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))), os.SEEK_CUR)
    np.lib.format.read_magic(file)
    shape, fortran, dtype = np.lib.format.read_array_header_1_0(file)
    if dtype.hasobject:
        raise ValueError("it holds Python objects")
    return np.memmap(file, dtype, "r", file.tell(), shape, "F" if fortran else "C")


def read_archive(path: PathLike) -> tuple[str, dict[str, Array], dict[str, Any]]:
    """The kind, arrays and facts that were written. An array too large to hold is mapped."""
    with reading(path, "an .npz file"), open(path, "rb") as file:
        archive, arrays = np.lib.npyio.NpzFile(file), {}
        for name, info in zip(archive.files, archive.zip.infolist(), strict=True):  # type: ignore[union-attr]
            held = info.compress_type != zipfile.ZIP_STORED or _memory.fits(2 * info.file_size)
            arrays[name] = archive[name] if held else map_entry(file, name)
        if not {"format_version", "kind", "facts"} <= arrays.keys():
            raise InputError(f"{path} was not saved by eckart. Open it with numpy.load.")
        if (version := int(arrays.pop("format_version"))) > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {version}, and this eckart reads up to "
                f"{FORMAT_VERSION}. Upgrade eckart."
            )
        kind, facts = str(arrays.pop("kind")), json.loads(str(arrays.pop("facts")))
    return kind, arrays, facts
