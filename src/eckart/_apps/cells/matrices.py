"""Finding the matrix and the genes that are meant in an AnnData object."""

from typing import Any

import numpy as np

from eckart._base import memory
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io.arrays import is_sparse
from eckart._io.inputs import is_stored, with_names

HIGHLY_VARIABLE = "highly_variable"
BLOCK_BYTES = 64_000_000


def source_of(use: Any, layer: str | None, obsm: str | None) -> dict[str, str]:
    """Say where the matrix is, as scanpy notes it: under "layer" or "obsm", or nothing for X."""
    source = {name: key for name, key in (("layer", layer), ("obsm", obsm)) if key is not None}
    if len(source) + (use is not None) > 1:
        raise InputError("use, layer and obsm each choose the matrix. Give only one of them.")
    if use is None:
        return source
    if isinstance(use, str):
        place, _, key = use.partition(".")
    else:  # one of anndata.acc's accessors
        place = "layers" if type(use).__name__ == "LayerAcc" else "obsm"
        key = getattr(use, "k", "")
    if place == "X" or key is None:
        return {}
    if place not in ("layers", "obsm") or not key:
        raise InputError(f'use={use!r} must be like "layers.counts" or "obsm.protein".')
    return {"layer" if place == "layers" else "obsm": key}


def matrix_of(adata: Any, source: dict[str, str]) -> Any:
    for name, key in source.items():
        held = adata.layers if name == "layer" else adata.obsm
        if key not in held:
            keys = [each for each in held if each is not None]
            raise InputError(f"The data have no {name} {key!r}. They have {keys}.")
        return held[key]
    if adata.X is None:
        raise InputError("The data have no X. Give a layer.")
    return adata.X


def genes_of(adata: Any, mask: Any) -> Array:
    """Flag the genes that a mask, or the name of a column of ``var``, selects."""
    if isinstance(mask, str):
        name = mask if mask in adata.var else mask.removeprefix("var.")
        if name not in adata.var:
            raise InputError(f"var has no column {mask!r}. It has {list(adata.var.columns)}.")
        mask = adata.var[name]
    flags = np.asarray(mask)
    if flags.dtype != bool or flags.shape != (adata.n_vars,):
        raise InputError(f"The mask must be True or False for each of {adata.n_vars:,} genes.")
    if not flags.any():
        raise InputError("The mask selects no gene.")
    return flags


def with_genes(matrix: Any, genes: Array) -> Any:
    """Take the flagged columns. A matrix on a disk is read in blocks, and only they are held."""
    if genes.all():
        return matrix
    stored = with_names(matrix).matrix
    if not is_stored(stored):
        return matrix[:, genes]
    from scipy import sparse

    share = float(genes.mean())
    memory.require(2 * share * stored.nbytes, "Holding the chosen genes", "Choose fewer.")
    axis = stored.axis or 0
    spans, read = stored.blocks(axis, BLOCK_BYTES, 0)
    blocks = [read(span)[:, genes[span] if axis == 1 else genes] for span in spans]
    if is_sparse(blocks[0]):
        return sparse.hstack(blocks, "csc") if axis == 1 else sparse.vstack(blocks, "csr")
    return np.concatenate(blocks)
