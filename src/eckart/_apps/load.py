"""Opening whatever was saved: a decomposition, or any application's model."""

from collections.abc import Callable, Iterable
from typing import Any

from eckart._apps.saved_checks import checked_entries
from eckart._base.errors import InputError
from eckart._base.files import PathLike, reading
from eckart._base.origins import origins_of
from eckart._engine import saving
from eckart._engine.decomposition import Decomposition
from eckart._engine.saving import SavedModel
from eckart._io.archive import read_archive
from eckart._io.packed import DAMAGE

MODEL_KINDS = ("estimator", "table model", "recommender", "word vectors", "document index")


def load(path: PathLike, *, tokenizer: Callable[[str], Iterable[str]] | None = None) -> Any:
    """Open the decomposition or model that a ``save`` wrote.

    Nothing in the file is ever executed.

    Parameters
    ----------
    path : str or path
        The ``.npz`` file.
    tokenizer : callable, optional
        For a text model that was fitted with its own tokeniser: the same one again.

    Returns
    -------
    Decomposition, PCA, TruncatedSVD, TableModel, Recommender, WordVectors or DocumentIndex
        An object of the class that was saved.

    Raises
    ------
    InputError
        If the file is damaged, was not saved by eckart, or needs a later eckart.

    Examples
    --------
    >>> eckart.svd([[3, 0], [4, 5]], rank=1).save("factors.npz")
    >>> eckart.load("factors.npz").s.round(4)
    array([6.7082])
    """
    kind, arrays, facts = read_archive(path)
    if kind != "decomposition" and kind not in MODEL_KINDS:
        raise InputError(f"{path} holds a {kind!r:.40}, which this eckart lacks. Upgrade eckart.")
    with reading(path, f"a saved {kind}", *DAMAGE):
        arrays = checked_entries(kind, arrays, facts)
        decomposition = saving.restore(Decomposition, arrays, facts)
        if kind == "decomposition":
            return decomposition
        model = SavedModel(kind, arrays, facts["model"], origins_of(path))
        if model.facts.get("tokenizer") and tokenizer is None:
            raise InputError(f"{path} needs its own tokeniser: eckart.load(path, tokenizer=...).")
        return _restore(decomposition, model, tokenizer)


def _restore(
    decomposition: Decomposition,
    model: SavedModel,
    tokenizer: Callable[[str], Iterable[str]] | None,
) -> object:
    """Hand a model to its application. Only that one is imported, since each loads libraries."""
    match model.kind:
        case "estimator":
            from eckart._apps.tables import estimators

            return estimators.restore(decomposition, model)
        case "table model":
            from eckart._apps.tables import model as table_model

            return table_model.restore(decomposition, model)
        case "recommender":
            from eckart._apps.ratings import recommender

            return recommender.restore(decomposition, model)
        case "word vectors":
            from eckart._apps.text import words

            return words.restore(decomposition, model, tokenizer)
        case _:
            from eckart._apps.text import documents

            return documents.restore(decomposition, model, tokenizer)
