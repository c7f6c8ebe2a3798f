"""A command's files: standard input, saved models, and outputs that must do no harm."""

from __future__ import annotations

import argparse
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from eckart._base.errors import InputError

STREAM = Path("-")


@contextmanager
def standard_input(options: argparse.Namespace) -> Iterator[None]:
    """Puts a scratch copy in the place of "-": readers seek, and some go through a file twice."""
    given = getattr(options, getattr(options, "source", ""), None)
    if given not in (STREAM, [STREAM]):
        yield
        return
    from eckart._base.files import scratch_space

    with tempfile.TemporaryDirectory() as folder:
        with scratch_space(), (copy := Path(folder, "standard input")).open("wb") as file:
            shutil.copyfileobj(sys.stdin.buffer, file)
        setattr(options, options.source, copy if given == STREAM else [copy])
        try:
            yield
        except InputError as error:
            raise InputError(str(error).replace(str(copy), copy.name)) from None


def require_outputs(outputs: Sequence[Path | None], inputs: Sequence[Path | None]) -> None:
    """Before any work: each can be written, and replaces neither an input nor another."""
    from eckart._base.files import require_writable

    sources = {_identity(path): path for path in inputs if path and os.path.exists(path)}
    taken = set()
    for path in filter(None, outputs):
        if path == STREAM:
            raise InputError("Only a table's -o can be standard output. Name a file in place of -.")
        require_writable(path, sources.get(_identity(path)) if os.path.exists(path) else None)
        if path.resolve() in taken:
            raise InputError(f"Two outputs are both called {path}. Give each its own name.")
        taken.add(path.resolve())


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def table_output(options: argparse.Namespace) -> Path | None:
    """The file that -o names for a table, unless that is standard output."""
    if options.output == STREAM and options.json:
        raise InputError("-o - and --json both write to standard output. Leave out one.")
    if options.output in (None, STREAM):
        return None
    from eckart._io.write import require_format

    require_format(options.output)
    return Path(options.output)


def load_model[Kind](path: Path, kind: type[Kind], maker: str) -> Kind:
    from eckart._apps.load import load

    if not isinstance(model := load(path), kind):
        raise InputError(f"{path} is not a {kind.__name__}. Save one with {maker}.")
    return model
