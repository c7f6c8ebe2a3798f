"""Opening whatever was saved."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from eckart._archive import read_archive
from eckart._errors import InputError
from eckart._files import PathLike, reading
from eckart._result import Model, from_saved

# Each module has a `restore`, and is imported only for its own kind.
_RESTORERS = {
    "estimator": "_tables.estimators",
    "table model": "_tables.model",
    "recommender": "_ratings.recommender",
    "word vectors": "_text.words",
    "document index": "_text.documents",
}


def load(path: PathLike, *, tokenizer: Any = None) -> Any:
    """The decomposition or model that a ``save`` wrote. Nothing in the file is ever executed.

    A text model that was fitted with a ``tokenizer`` needs the same one again.
    """
    kind, arrays, facts = read_archive(path)
    if kind != "decomposition" and kind not in _RESTORERS:
        raise InputError(f"{path} holds a {kind!r:.40}, which this eckart lacks. Upgrade eckart.")
    with reading(path, f"a saved {kind}", TypeError, AttributeError):
        result = from_saved(arrays, facts)
        if kind == "decomposition":
            return result
        model = Model(kind, arrays, facts["model"])
        if model.facts.get("tokenizer") and tokenizer is None:
            raise InputError(f"{path} needs its own tokeniser: eckart.load(path, tokenizer=...).")
        given = {"tokenizer": tokenizer} if "tokenizer" in model.facts else {}
        return import_module(f"eckart.{_RESTORERS[kind]}").restore(result, model, **given)
