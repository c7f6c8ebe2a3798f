"""Writing a file whole or not at all, scratch files, and what a damaged file raises."""

from __future__ import annotations

import errno
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from eckart._base import memory
from eckart._base.errors import InputError

type PathLike = str | os.PathLike[str]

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
        needs = f"{memory.format_size(size)} are needed, and {memory.format_size(free)} are free"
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
