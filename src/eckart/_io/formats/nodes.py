"""Groups and arrays with attributes, which h5py, Zarr and our NetCDF reader spell alike."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from eckart._base.types import Array

type Node = Any
"""A group or an array."""

MAX_DEPTH = 16  # of groups within groups


@dataclass(frozen=True)
class Tree:
    """A file of groups and arrays, while it is open."""

    root: Node
    name: str
    """What messages call it."""
    reopen: Callable[[], AbstractContextManager[Node]]
    """Gives the root again, once the file has been closed."""

    @staticmethod
    def held(root: Node, name: str) -> Tree:
        """Make a tree of what needs no closing, or is for the user to close."""
        return Tree(root, name, partial(nullcontext, root))

    def get(self, key: str) -> Node | None:
        """Return the node at a path, or None. The empty path is the root's."""
        return _node_at(self.root, key)

    def array(self, key: str) -> Located:
        """Return an array that can still be read after the file is closed."""
        node = self.get(key)
        if node is None or is_group(node):
            raise ValueError(f"it has no array {key!r}")
        chunks = getattr(node, "chunks", None)
        return Located(self.reopen, key, tuple(node.shape), np.dtype(node.dtype), chunks)

    def walk(self, key: str, is_whole: Callable[[Node], bool]) -> Iterator[tuple[str, Node]]:
        """Yield the arrays below ``key``, and the groups that stand for a whole matrix."""
        pending = [key]
        seen = set()  # links can make a group its own member
        while pending:
            key = pending.pop()
            node = self.get(key)  # None for a broken link
            if node is None:
                continue
            if not is_group(node) or is_whole(node):
                yield key, node
                continue
            identity = getattr(node, "id", key)
            if identity not in seen and key.count("/") < MAX_DEPTH:
                seen.add(identity)
                pending += [joined(key, name) for name in sorted(node.keys(), reverse=True)]


@dataclass(frozen=True)
class Located:
    """An array that opens its file for each read."""

    reopen: Callable[[], AbstractContextManager[Node]]
    key: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    chunks: tuple[int, ...] | None

    def __getitem__(self, index: Any) -> Array:
        with self.reopen() as root:
            return np.asarray(_node_at(root, self.key)[index])


def _node_at(root: Node, key: str) -> Any:
    node = root
    for name in filter(None, key.split("/")):
        node = node.get(name) if is_group(node) else None
    return node


def is_group(node: Node) -> bool:
    return hasattr(node, "keys")


def joined(group: str, name: str) -> str:
    """Give the key of a group's member."""
    return f"{group}/{name}" if group else name


def sibling(key: str, name: str) -> str:
    """Give the key of another member of the same group."""
    return joined(key.rpartition("/")[0], name)


def text_attribute(node: Node, name: str) -> str:
    """Return an attribute as text, however it is stored. One that is absent is empty."""
    return " ".join(as_texts(node.attrs.get(name, "")))


def as_texts(values: Any) -> list[str]:
    """Spell out the entries of an array. Bytes are UTF-8."""
    array = np.ravel(values)
    if array.dtype.kind in "fiub":
        return [text.removesuffix(".0") for text in array.astype(str).tolist()]
    return [
        entry.decode(errors="replace") if isinstance(entry, bytes) else str(entry)
        for entry in array.tolist()
    ]
