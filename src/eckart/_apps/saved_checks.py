"""Checking that the parts of a saved file fit together, before compiled code trusts them."""

from dataclasses import fields
from types import NoneType
from typing import Any

import numpy as np

from eckart._apps.shared.names import unpack_lists
from eckart._engine.solution import Info
from eckart._io.archive import unpack_list

# The types that an entry may have, as NumPy's characters or Python's classes.
REAL = "fd"
FACTOR = "fdFD"
WHOLE = np.typecodes["AllInteger"]
NUMBER = REAL + WHOLE
TEXT = (str,)
ID = (str, int, float, tuple)

# For each entry, its types and the name of each axis. Axes of one name are equally long.
# A key that ends in "?" may be absent.
type Layout = dict[str, tuple[str | tuple[type, ...], str]]

DECOMPOSITION: Layout = {
    "U": (FACTOR, "rows left"),
    "s": (REAL, "rank"),
    "Vt": (FACTOR, "right columns"),
    "mean?": (FACTOR, "columns"),
    "mean_remainder?": (FACTOR, "columns"),
    "scale?": (REAL, "columns"),
    "residuals?": (REAL, "rank"),
    "explained?": (REAL, "rank"),
}
MODELS: dict[str, Layout] = {
    "decomposition": {},
    "estimator": {
        # Programs may have cut this one short before saving.
        "components_": (REAL, "components columns"),
        "singular_values_": (REAL, "kept"),
        "explained_variance_": (REAL, "kept"),
        "explained_variance_ratio_": (REAL, "kept"),
        "residuals_?": (REAL, "kept"),
        "mean_?": (REAL, "columns"),
        "noise_variance_?": (REAL, ""),
        "n_components_": (WHOLE, ""),
        "n_features_in_": (WHOLE, ""),
        "n_samples_seen_": (WHOLE, ""),
        "n_samples_?": (WHOLE, ""),
        "spread_mean": (REAL, "columns"),
        "spread_distance": (REAL, ""),
    },
    "table model": {
        "rotation?": (REAL, "rank rank"),
        "fill_offset": (REAL, "measurements"),
        "fill_loadings": (REAL, "measurements factors"),
        "fill_noise": (REAL, "measurements"),
        "fill_floors?": (REAL, "measurements"),
        "usual_deviations?": (REAL, "columns"),
        "usual_tests?": (REAL, "columns columns"),
        "usual_shape?": (REAL, "shape"),
    },
    "recommender": {
        "users": (ID, "users"),
        "items": (ID, "columns"),
        "titles": ((*ID, NoneType), "columns"),
        "ratings": (NUMBER, "entries"),
        "indices": (WHOLE, "entries"),
        "indptr": (WHOLE, "pointers"),
        "counts": (NUMBER, "columns"),
        "amounts?": (REAL, "entries"),
        "times?": (REAL, "entries"),
        "visits?": (REAL, "entries"),
        "recent?": (REAL, "columns"),
        "return_rates?": (REAL, "columns"),
        "gains": (REAL, "rank"),
        "rating_users?": (REAL, "user_rows factors"),
        "rating_items?": (REAL, "item_rows factors"),
        "rating_scale?": (REAL, "scale"),
    },
    "word vectors": {"words": (ID, "columns"), "counts": (NUMBER, "columns")},
    "document index": {
        "words": (ID, "words"),
        "ids": (ID, "documents"),
        "snippets": (TEXT, "documents"),
        "weights": (REAL, "words"),
        "spellings?": (ID, "words"),
        "owners?": (WHOLE, "passages"),
        "starts?": (WHOLE, "passages"),
        "vectors": (REAL, "passages rank"),
        "linking": (WHOLE, "columns"),
        "data": (REAL, "entries"),
        "indices": (WHOLE, "entries"),
        "indptr": (WHOLE, "pointers"),
    },
}
NEEDS = {"mean": "mean_remainder", "rating_scale": "rating_users", "rating_users": "rating_items"}
FINITE = ("s", "Vt", "mean", "mean_remainder", "scale", "fill_offset", "fill_loadings", "gains")


def checked_entries(kind: str, arrays: dict[str, Any], facts: dict[str, Any]) -> dict[str, Any]:
    """Return the entries with a model's lists unpacked, or raise ValueError for a misfit."""
    layout = DECOMPOSITION | MODELS[kind]
    lists = [key.strip("?") for key, (types, _) in layout.items() if isinstance(types, tuple)]
    entries = unpack_lists(arrays, lists)
    lengths = _axis_lengths(entries, layout)
    for key, needed in NEEDS.items():
        _require(key not in entries or needed in entries, needed)

    rank = lengths["rank"]
    is_model = kind != "decomposition"
    _require(lengths["right"] >= rank and (is_model or lengths["left"] >= rank), "s")
    _require(lengths["columns"] > 0 and not (is_model and np.iscomplexobj(entries["Vt"])), "Vt")
    _require("scale" not in entries or entries["scale"].all(), "scale")
    if "row_names" in entries:
        _require_names(unpack_list(entries["row_names"]), lengths["rows"], "row_names")
    _check_facts(facts, lengths)
    if is_model:
        _require(lengths["right"] == rank, "Vt")
        _check_model(kind, entries, facts["model"], lengths)
    return entries


def _axis_lengths(entries: dict[str, Any], layout: Layout) -> dict[str, int]:
    """Check each entry's type and shape, and return the length of each axis."""
    lengths: dict[str, int] = {}
    for marked_key, (types, axes) in layout.items():
        key = marked_key.removesuffix("?")
        if key not in entries:
            _require(key != marked_key, key)
            continue
        entry = entries[key]
        if isinstance(types, tuple):
            shape = (len(entry),)
            _require(all(issubclass(each, types) for each in set(map(type, entry))), key)
        else:
            shape = entry.shape
            _require(entry.dtype.char in types, key)
            _require(key not in FINITE or np.isfinite(entry).all(), key)
        _require(len(shape) == len(axes.split()), key)
        for axis, length in zip(axes.split(), shape, strict=True):
            _require(lengths.setdefault(axis, length) == length, key)
    return lengths


def _check_facts(facts: dict[str, Any], lengths: dict[str, int]) -> None:
    """Check what the JSON says of the decomposition."""
    for key in ("frobenius_error", "coupling"):
        _require(isinstance(facts[key], int | float | None), key)
    info = Info(**facts["info"])
    for field in fields(info):
        value = getattr(info, field.name)
        is_left_out = value is None and field.default is None
        expected = str if field.type == "str" else int | float
        _require(is_left_out or isinstance(value, expected), "info")
    if facts["columns"] is not None:
        _require_names(facts["columns"], lengths["columns"], "columns")
    _require_names(facts.get("notes", []), None, "notes")


def _check_model(
    kind: str, entries: dict[str, Any], facts: dict[str, Any], lengths: dict[str, int]
) -> None:
    """Check what the layout of a model's entries cannot say."""
    columns = lengths["columns"]
    match kind:
        case "estimator":
            known = {key.removesuffix("?") for key in MODELS[kind]}
            needed = {key for key in known & entries.keys() if key.endswith("_")}
            _require(needed.issubset(facts["attributes"]), "attributes")
            for name in facts["attributes"]:  # each is set on the estimator
                _require(name.endswith("_") and not name.startswith("_"), "attributes")
            _require(entries["n_features_in_"] == columns, "n_features_in_")
            is_centred = facts["class"] == "PCA"
            _require(("mean_" in entries) == ("mean" in entries) == is_centred, "mean_")
            if facts["feature_names"] is not None:
                _require_names(facts["feature_names"], columns, "feature_names")
        case "table model":
            _require_names(facts["columns"], columns, "columns")
            _require(entries["fill_noise"].all(), "fill_noise")
            _require(("usual_deviations" in entries) == (lengths.get("shape") == 3), "usual_shape")
        case "recommender":
            _require_pointers(entries["indptr"], lengths["users"], lengths["entries"])
            _require_names(facts["notes"], None, "notes")
            if "rating_scale" in entries:  # each side has one more row, for those that are unknown
                _require(lengths["user_rows"] == lengths["users"] + 1, "rating_users")
                _require(lengths["item_rows"] == columns + 1, "rating_items")
                _require(lengths["factors"] > 0, "rating_items")
        case "document index":
            _require_pointers(entries["indptr"], lengths["words"], lengths["entries"])
            linking = entries["linking"]
            _require(linking.min() >= 0 and linking.max() < lengths["words"], "linking")
            _require(("owners" in entries) == ("starts" in entries), "starts")
            owners = entries.get("owners", np.arange(lengths["passages"]))
            is_each_there = np.array_equal(np.unique(owners), np.arange(lengths["documents"]))
            _require(is_each_there and (owners[:-1] <= owners[1:]).all(), "owners")


def _require_pointers(indptr: Any, lines: int, entries: int) -> None:
    """SciPy checks the indices when the matrix is made, but not in every case their pointers."""
    ascends = (indptr[:-1] <= indptr[1:]).all()
    _require(len(indptr) == lines + 1 and ascends and indptr[-1] == entries, "indptr")


def _require_names(names: Any, count: int | None, key: str) -> None:
    _require(isinstance(names, list) and set(map(type, names)) <= {str}, key)
    _require(count in (None, len(names)), key)


def _require(holds: object, key: str) -> None:
    if not holds:
        raise ValueError(f"its {key!r} is missing, or does not fit the rest")
