"""``pca``, with the arguments of ``scanpy.pp.pca`` and its results in the same places."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from eckart._apps.cells.matrices import HIGHLY_VARIABLE, genes_of, matrix_of, source_of, with_genes
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._base.validation import require_count
from eckart._engine.decomposition import Decomposition
from eckart._engine.options import Options
from eckart._engine.svd import decompose
from eckart._io.inputs import open_input

USUAL_COMPONENTS = 50
IF_MARKED: Any = "highly_variable, if var has it"


def pca(
    data: Any,
    n_comps: int | None = None,
    *,
    use: Any = None,
    layer: str | None = None,
    obsm: str | None = None,
    mask: Any = IF_MARKED,
    mask_var: Any = IF_MARKED,
    zero_center: bool | None = True,
    dtype: DTypeLike = "float32",
    key_added: str | None = None,
    copy: bool = False,
    return_info: bool = False,
    tol: float = 1e-3,
    rng: Any = None,
    random_state: Any = None,
    svd_solver: str | None = None,
    chunked: bool = False,
    chunk_size: int | None = None,
) -> Any:
    """Find the principal components of cells, as ``scanpy.pp.pca`` does.

    It writes ``obsm["X_pca"]``, ``varm["PCs"]``, and ``variance``, ``variance_ratio`` and
    ``params`` in ``uns["pca"]``. A sparse matrix stays sparse, and a backed one is streamed.

    Parameters
    ----------
    data : AnnData or matrix
        Cells as rows.
    n_comps : int, optional
        By default 50, or one less than the shorter side.
    use : str or accessor, optional
        The matrix to take in place of ``X``, such as ``"layers.counts"`` or ``"obsm.protein"``.
    layer, obsm : str, optional
        The same, by its key alone. With ``obsm`` the loadings go to ``uns["pca"]["components"]``.
    mask, mask_var : array of bool, str or None
        The genes to use, or the column of ``var`` that marks them; None for all. By default those
        that are ``highly_variable``, if any are marked. The others get loadings of 0.
    zero_center : bool, default True
        Subtract each gene's mean.
    dtype : dtype, default "float32"
        Of the cells' coordinates.
    key_added : str, optional
        One key for all three results, in place of the usual ones.
    copy : bool, default False
        Return a copy with the results, and leave ``data`` as it is.
    return_info : bool, default False
        For a matrix, return the loadings, the variance ratios and the variances too.
    tol : float, default 1e-3
        The relative residual allowed, as for `eckart.svd`.
    rng, random_state : int or generator, optional
        For the starting vectors. The default is a fixed seed.
    svd_solver, chunked, chunk_size
        These have no effect.

    Returns
    -------
    None, AnnData or ndarray
        Nothing, unless ``copy`` is given. For a matrix, its coordinates.

    Raises
    ------
    InputError
        If a layer or a mask does not fit the data, or ``n_comps`` is impossible.

    Examples
    --------
    >>> counts = np.random.default_rng(0).poisson(1, (200, 80))
    >>> eckart.cells.pca(np.log1p(counts), n_comps=10).shape
    (200, 10)
    """
    seed = random_state if rng is None else rng
    if isinstance(seed, np.random.RandomState):
        seed = seed.randint(2**31)
    options = {"center": zero_center is not False, "tol": tol, "rng": seed}
    if not hasattr(data, "obsm"):
        scores, result, variances, ratios = _fit(data, n_comps, dtype, **options)
        return (scores, result.Vt, ratios, variances) if return_info else scores

    adata = data
    if copy:
        adata = data.to_memory(copy=True) if data.isbacked else data.copy()
    source = source_of(use, layer, obsm)
    matrix = matrix_of(adata, source)
    chosen = _chosen_mask(adata, mask_var if mask is IF_MARKED else mask, source)
    genes = None if chosen is None else genes_of(adata, chosen)
    if genes is not None:
        matrix = with_genes(matrix, genes)
    scores, result, variances, ratios = _fit(matrix, n_comps, dtype, **options)

    noted_mask = chosen if isinstance(chosen, str) else genes
    params = {"zero_center": options["center"], "mask_var": noted_mask, **source}
    found = {"params": params, "variance": variances, "variance_ratio": ratios}
    adata.obsm[key_added or "X_pca"] = scores
    if "obsm" in source:
        found["components"] = result.Vt.T
    else:
        loadings = np.zeros((adata.n_vars, result.rank))
        loadings[slice(None) if genes is None else genes] = result.Vt.T
        adata.varm[key_added or "PCs"] = loadings
    adata.uns[key_added or "pca"] = found
    return adata if copy else None


def _chosen_mask(adata: Any, mask: Any, source: dict[str, str]) -> Any:
    if mask is IF_MARKED:
        return HIGHLY_VARIABLE if HIGHLY_VARIABLE in adata.var and "obsm" not in source else None
    if mask is not None and "obsm" in source:
        raise InputError("A mask selects genes, and the columns of obsm are none. Leave it out.")
    return getattr(mask, "idx", mask)  # which is the column's name in one of anndata's accessors


def _fit(
    matrix: Any, n_comps: int | None, dtype: DTypeLike, **options: Any
) -> tuple[Array, Decomposition, Array, Array]:
    """Return the coordinates, the decomposition, and each component's variance and its share."""
    named = open_input(matrix, budget=None)
    rows, columns = named.shape
    if n_comps is None:
        n_comps = max(min(USUAL_COMPONENTS, rows - 1, columns - 1), 1)
    rank = require_count(n_comps, "n_comps")
    result = decompose(named, Options(rank=rank, spread=True, **options))._beside(None)
    assert result._spread is not None
    scores = result.scores

    total = result._spread.distance**2 / rows
    if options["center"]:
        variances = result.s.astype(float) ** 2 / max(rows - 1, 1)
        total *= rows / max(rows - 1, 1)
    else:  # as scikit-learn's TruncatedSVD has it
        variances = scores.var(axis=0, dtype=float)
    ratios = variances / (total or 1)
    real = result.s.dtype
    return scores.astype(dtype, copy=False), result, variances.astype(real), ratios.astype(real)
