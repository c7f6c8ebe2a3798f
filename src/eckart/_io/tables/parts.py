"""The files that make up a Parquet data set: in a folder, in partitions, or in a Delta table."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow.parquet

from eckart._base.errors import InputError

PARQUET_MAGIC = b"PAR1"
HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
DELTA_LOG = "_delta_log"
_COMMIT = re.compile(r"([0-9]{20})\.json")
_CHECKPOINT = re.compile(r"([0-9]{20})\.checkpoint\.parquet")
_CONVERT = "Export it as plain Parquet."


class Part(NamedTuple):
    path: Path
    partition: dict[str, str]
    """The columns that have one value in this part, which is kept outside the file."""


def find_parts(path: Path) -> list[Part]:
    """List the parts in the order of their rows."""
    if not path.is_dir():
        return [Part(path, {})]
    if (path / ".hoodie").exists() or any(path.glob("metadata/*.metadata.json")):
        raise InputError(f"This is a Hudi or Iceberg table, which keeps deleted rows. {_CONVERT}")
    parts = _delta_parts(path) if (path / DELTA_LOG).is_dir() else _folder_parts(path)
    if not parts:
        raise InputError("This folder holds no Parquet, and no other data set that eckart reads.")
    return parts


def _folder_parts(folder: Path) -> list[Part]:
    """Find the parts as pyarrow.dataset would, which imports pandas and sorts 10 before 2."""
    parts = []
    for path in sorted(folder.rglob("*"), key=_in_natural_order):
        *folders, name = path.relative_to(folder).parts
        is_hidden = any(
            step.startswith((".", "_")) and "=" not in step for step in [*folders, name]
        )
        if not is_hidden and path.is_file() and _is_parquet(path):
            pairs = (step.split("=", 1) for step in folders if "=" in step)
            partition = {
                unquote(key): unquote(value).replace(HIVE_NULL, "") for key, value in pairs
            }
            parts.append(Part(path, partition))
    return parts


def _in_natural_order(path: Path) -> list[str | int]:
    runs = re.split(r"([0-9]+)", path.as_posix())
    return [int(run) if position % 2 else run for position, run in enumerate(runs)]


def _is_parquet(path: Path) -> bool:
    """A README is no part. A damaged part is one, so that it gets refused."""
    with path.open("rb") as file:
        return file.read(4) == PARQUET_MAGIC or path.suffix.lower() in (".parquet", ".parq", ".pq")


def _delta_parts(folder: Path) -> list[Part]:
    """Replay a Delta table's log, since files that it has removed stay in the folder."""
    live: dict[str, dict[str, Any]] = {}
    for action in _delta_actions(folder / DELTA_LOG):
        if action.get("remove"):
            live.pop(action["remove"]["path"], None)
        if action.get("add"):
            live[action["add"]["path"]] = action["add"]
        settings = dict((action.get("metaData") or {}).get("configuration") or {})
        has_deletions = (action.get("add") or {}).get("deletionVector")
        renames = settings.get("delta.columnMapping.mode", "none") != "none"
        if has_deletions or renames or action.get("sidecar"):
            raise InputError(
                f"This Delta table marks rows or columns outside its files. {_CONVERT}"
            )

    parts = []
    for name, added in live.items():
        path = folder / unquote(name)
        if "://" in name or not path.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"This Delta table has files outside its folder. {_CONVERT}")
        partition = dict(added.get("partitionValues") or {})
        parts.append(Part(path, {key: value or "" for key, value in partition.items()}))
    return parts


def _delta_actions(log: Path) -> Iterator[dict[str, Any]]:
    """Yield the actions from the first commit on, or where that is gone, from a checkpoint."""
    names = sorted(path.name for path in log.iterdir())
    commits = {int(found[1]): log / found[0] for found in map(_COMMIT.fullmatch, names) if found}
    checkpoints = [found for found in map(_CHECKPOINT.fullmatch, names) if found]
    version = 0
    if checkpoints and 0 not in commits:
        with pyarrow.parquet.ParquetFile(log / checkpoints[-1][0]) as checkpoint:
            yield from checkpoint.read().to_pylist()
        version = int(checkpoints[-1][1]) + 1
    for number in range(version, max(commits, default=-1) + 1):
        if number not in commits:
            raise InputError(f"Version {number} is missing from this Delta table's log. {_CONVERT}")
        for line in filter(bytes.strip, commits[number].read_bytes().splitlines()):
            action = json.loads(line)
            if not isinstance(action, dict):
                raise ValueError(f"{commits[number].name} holds something other than actions")
            yield action
