"""Writing a file whole or not at all, scratch files, and what a damaged file raises."""

from __future__ import annotations

import errno
import io
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from eckart._base.errors import InputError
from eckart._base.memory import format_size

type PathLike = str | os.PathLike[str]

LOCKS_OPEN_FILES = os.name == "nt"
"""Whether a file that is open or mapped can be neither renamed nor replaced."""

# What libraries raise on a file that is missing, cut off or of another format.
DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    KeyError,
    NotImplementedError,
    zipfile.BadZipFile,
    zlib.error,
)


def require_writable(path: PathLike) -> None:
    """Refuse a place where no file can be written."""
    target = Path(path).resolve()
    exists = os.path.exists(target)
    if exists and not os.path.isfile(target):
        raise InputError(f"Cannot write {path}: it is not a regular file. Give a file's name.")
    if not os.path.isdir(target.parent):
        raise InputError(f"Cannot write {path}: its folder does not exist. Create it first.")
    protected = exists and not os.access(target, os.W_OK)
    if protected or not os.access(target.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only. Choose another place.")
    if exists and LOCKS_OPEN_FILES:
        try:
            os.close(os.open(target, os.O_WRONLY))
        except PermissionError:
            raise _in_use(path) from None


def _in_use(path: PathLike) -> InputError:
    return InputError(
        f"Cannot replace {path}: another program has it open, or an earlier result still reads "
        "from it. Close that, or choose another name."
    )


@contextmanager
def whole_file(path: PathLike, size: int = 0) -> Iterator[BinaryIO]:
    """Open a draft beside ``path``, which takes its place only if all goes well.

    A failure leaves what was there untouched. If the ``size`` in bytes is known, a disk without
    room for it is refused at once.
    """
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
        try:
            draft.replace(target)
        except PermissionError:
            if LOCKS_OPEN_FILES:
                raise _in_use(path) from None
            raise
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        if draft.exists():
            draft.unlink()


@contextmanager
def scratch_space() -> Iterator[None]:
    """Turn a failure to write a scratch file into advice on where else to put it."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write a scratch file in {tempfile.gettempdir()}: {error.strerror or error}. "
            "Free some space, or set TMPDIR to another folder."
        ) from error


def scratch_file(size: int = 0) -> Any:
    """Open an unbuffered file that vanishes when it is closed, or when the process ends."""
    with scratch_space():
        _require_space(tempfile.gettempdir(), size)
        return tempfile.TemporaryFile(buffering=0)


def write_all(file: io.RawIOBase | BinaryIO, data: Any) -> None:
    """Write every byte of ``data``. One call to an unbuffered file may take only a part."""
    rest = memoryview(data)
    while rest:
        written = file.write(rest)
        rest = rest[written:]


@contextmanager
def reading(path: PathLike, kind: str, *damage: type[Exception]) -> Iterator[None]:
    """Turn whatever a library raises on a missing, cut or foreign file into an InputError.

    ``kind`` is what the file should be, such as "a matrix". ``damage`` are further errors by
    which the library in use reports damage.
    """
    signs_of_damage: tuple[type[Exception], ...] = (*DAMAGE, *damage)
    try:
        yield
    except InputError:
        raise
    except MemoryError as error:
        raise InputError(f"{path} describes more data than fits in memory: {error}") from error
    except signs_of_damage as error:
        if isinstance(error, OSError) and error.strerror:  # from the system, and not from a format
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error
        reason = str(error).rstrip(".")
        raise InputError(
            f"{path} is cut off, damaged or not {kind} ({reason}). Copy or export it again."
        ) from error


def _require_space(folder: PathLike, size: int) -> None:
    """Raise the error of a full disk now, if writing ``size`` bytes would raise it later."""
    if not size:
        return
    free = shutil.disk_usage(folder).free
    if size > free:
        reason = f"{format_size(size)} are needed, and {format_size(free)} are free"
        raise OSError(errno.ENOSPC, reason)
