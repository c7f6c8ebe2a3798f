"""Noticing the chunks that a Zarr array lacks."""

from __future__ import annotations

import math

from eckart._base.errors import InputError
from eckart._io.formats.nodes import Node


def note_missing_chunks(node: Node, notes: list[str]) -> bool:
    """Say so if a Zarr array lacks chunks, and return whether it does.

    Zarr leaves out a chunk that holds only the fill value, so a lost one looks no different.
    """
    if not hasattr(node, "nchunks_initialized") or not node.store.supports_listing:
        return False
    file_shape = node.shards or node.chunks  # a shard is one file of several chunks
    expected = math.prod(map(_ceiling_ratio, node.shape, file_shape))
    chunks_per_file = math.prod(map(_ceiling_ratio, file_shape, node.chunks))
    missing = expected - node.nchunks_initialized // chunks_per_file
    if missing <= 0:
        return False
    subject = f"The array {node.path!r}" if node.path else "The array"
    lack = f"{subject} lacks {missing:,} of its {expected:,} chunk files"
    if node.fill_value is None:
        raise InputError(f"{lack}, and has no fill value. Copy the store again.")
    notes.append(
        f"{lack}, which were read as its fill value, {node.fill_value}. Zarr omits a chunk that "
        "holds nothing else; if these held more, the store is incomplete."
    )
    return True


def _ceiling_ratio(length: int, part: int) -> int:
    return -(-length // max(part, 1))
