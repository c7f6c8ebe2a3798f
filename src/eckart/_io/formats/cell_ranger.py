"""Counts as Cell Ranger writes them, in a folder or in HDF5. They are read with cells as rows."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Any

from eckart._base.errors import InputError
from eckart._io.formats.nodes import Node, as_texts
from eckart._io.named import Named
from eckart._io.packed import unpacked

GROUP_KEYS = ("barcodes", "data", "indices", "indptr", "shape")
TURNED = "Read Cell Ranger's counts with cells as rows and features as columns."


def is_counts_group(group: Node) -> bool:
    return all(key in group for key in GROUP_KEYS)


def counts_shape(group: Node) -> tuple[int, ...]:
    """Return cells by features. The file's columns are cells, so its CSC arrays are our CSR."""
    return tuple(int(length) for length in group["shape"][:][::-1])


def named_counts(matrix: Any, group: Node) -> Named:
    """Give the matrix of an HDF5 group its names. Before version 3, all features were genes."""
    features = group.get("features/name", group.get("gene_names"))
    kinds = group.get("features/feature_type")
    return _named(
        matrix,
        barcodes=as_texts(group["barcodes"][:]),
        features=None if features is None else as_texts(features[:]),
        kinds=[] if kinds is None else as_texts(kinds[:]),
    )


def find_counts(folder: Path) -> Path | None:
    """Find the Matrix Market file of a folder of counts. Version 2 puts it under its genome."""
    found = sorted(folder.glob("*matrix.mtx*")) or sorted(folder.glob("*/matrix.mtx*"))
    # A file that was unpacked beside its original is the same matrix.
    by_stem = {str(path).rpartition(".mtx")[0]: path for path in reversed(found)}
    if len(by_stem) > 1:
        names = ", ".join(repr(str(path.relative_to(folder))) for path in found[:6])
        raise InputError(f"The folder holds several matrices: {names}. Give each its own folder.")
    return next(iter(by_stem.values()), None)


def read_counts(path: Path) -> Named:
    """Read the counts at ``path``, with the barcodes and the features that lie beside them."""
    from eckart._io.formats.market import read_market

    barcodes = [fields[0] for fields in _lines_beside(path, "barcodes")]
    features = _lines_beside(path, "features", "genes")  # id, name, kind; or only the first ones
    with unpacked(path) as file:
        matrix = read_market(file.read()).T
    return _named(
        matrix,
        barcodes=barcodes,
        features=[fields[:2][-1] for fields in features],
        kinds=[fields[2] for fields in features if len(fields) > 2],
    )


def _lines_beside(matrix: Path, *stems: str) -> list[list[str]]:
    """Read the fields of the list that has one of these stems, after the matrix's own prefix."""
    prefix = matrix.name.rpartition("matrix.mtx")[0]
    starts = tuple(f"{prefix}{stem}.tsv" for stem in stems)
    for path in sorted(matrix.parent.iterdir()):
        if path.name.startswith(starts):
            with unpacked(path) as file:
                lines = file.read().decode("utf-8-sig", errors="replace").splitlines()
            return [line.split("\t") for line in lines if line]
    raise InputError(
        f"The folder has no {starts[0]} beside {matrix.name}. "
        "Copy it there, or give the matrix's own path to read it as it is stored."
    )


def _named(matrix: Any, barcodes: list[str], features: list[str] | None, kinds: list[str]) -> Named:
    cell_count, feature_count = matrix.shape
    listed_features = feature_count if features is None else len(features)
    if (len(barcodes), listed_features) != (cell_count, feature_count):
        raise InputError(
            f"The counts are of {cell_count:,} cells and {feature_count:,} features, but "
            f"{len(barcodes):,} barcodes and {listed_features:,} features are listed. "
            "A part is cut off, or from another run."
        )
    notes = [TURNED]
    counts = Counter(kinds)
    if len(counts) > 1:
        parts = ", ".join(f"{count:,} of {kind!r:.40}" for kind, count in counts.most_common(6))
        notes.append(f"Kept features of several kinds: {parts}.")
    return Named(matrix, barcodes, features and _numbered(features, notes), notes)


def _numbered(names: list[str], notes: list[str]) -> list[str]:
    """Call the second "TBCE" "TBCE-1", as Scanpy does, so that columns can be matched by name."""
    in_use = set(names)
    if len(in_use) == len(names):
        return names
    notes.append(f"Numbered {len(names) - len(in_use):,} repeated name(s) of features.")
    next_number: dict[str, int] = {}
    distinct = []
    for name in names:
        number = next_number.get(name, 0)
        while number and f"{name}-{number}" in in_use:
            number += 1
        next_number[name] = number + 1
        distinct.append(f"{name}-{number}" if number else name)
        in_use.add(distinct[-1])
    return distinct
