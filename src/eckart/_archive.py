"""How everything is saved: a versioned ``.npz`` that appears whole or not at all."""

from __future__ import annotations

import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np

from eckart._errors import InputError
from eckart._types import Array

PathLike: TypeAlias = str | os.PathLike[str]

FORMAT_VERSION = 1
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
def whole_file(path: PathLike) -> Iterator[BinaryIO]:
    """Write beside ``path`` and rename, so that a failure leaves what was there untouched."""
    require_writable(path)
    target = Path(path).resolve()
    draft = target.with_name(f".eckart-{os.urandom(6).hex()}.part")
    try:
        with draft.open("xb") as file:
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


def write_archive(
    path: PathLike, kind: str, arrays: Mapping[str, Array | None], facts: Mapping[str, Any]
) -> None:
    entries: dict[str, Any] = {name: array for name, array in arrays.items() if array is not None}
    with whole_file(path) as file:
        np.savez(file, format_version=FORMAT_VERSION, kind=kind, facts=json.dumps(facts), **entries)


def read_archive(path: PathLike) -> tuple[str, dict[str, Array], dict[str, Any]]:
    """The kind, arrays and facts that were written."""
    with reading(path, "an .npz file"), open(path, "rb") as file:
        arrays = dict(np.lib.npyio.NpzFile(file))
        if not {"format_version", "kind", "facts"} <= arrays.keys():
            raise InputError(f"{path} was not saved by eckart. Open it with numpy.load.")
        if (version := int(arrays.pop("format_version"))) > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {version}, and this eckart reads up to "
                f"{FORMAT_VERSION}. Upgrade eckart."
            )
        kind, facts = str(arrays.pop("kind")), json.loads(str(arrays.pop("facts")))
    return kind, arrays, facts
