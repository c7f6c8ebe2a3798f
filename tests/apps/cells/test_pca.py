"""eckart.cells.pca, and AnnData's files in reduce and svd."""

import numpy as np
import pytest
from matrices import counts
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA, TruncatedSVD

import eckart

anndata = pytest.importorskip("anndata")


@pytest.fixture
def adata():
    data = anndata.AnnData(counts(300, 60).astype(np.float32))
    data.obs_names = [f"cell{number}" for number in range(300)]
    data.var_names = [f"gene{number}" for number in range(60)]
    data.obs["kind"] = ["T", "B", "NK"] * 100
    data.obs["depth"] = np.arange(300) / 2
    data.var["highly_variable"] = np.arange(60) % 3 > 0
    data.layers["root"] = data.X.sqrt()
    data.obsm["protein"] = data.X[:, :8].toarray()
    return data


def assert_fitted(scores, found, X, estimator=PCA):
    expected = estimator(5, **{"algorithm": "arpack"} if estimator is TruncatedSVD else {})
    assert scores.dtype == np.float32
    assert_allclose(abs(scores), abs(expected.fit_transform(X.astype(float))), atol=1e-3)
    assert_allclose(found["variance"], expected.explained_variance_, rtol=1e-4)
    assert_allclose(found["variance_ratio"], expected.explained_variance_ratio_, rtol=1e-4)


@pytest.mark.parametrize("centred", [True, False])
def test_the_marked_genes_are_used_and_the_slots_are_scanpys(adata, centred, tmp_path):
    assert eckart.cells.pca(adata, n_comps=5, zero_center=centred) is None
    marked = adata.var.highly_variable.to_numpy()
    X = adata.X.toarray()[:, marked]
    assert_fitted(adata.obsm["X_pca"], adata.uns["pca"], X, PCA if centred else TruncatedSVD)
    assert adata.uns["pca"]["params"] == {"zero_center": centred, "mask_var": "highly_variable"}
    assert adata.varm["PCs"].any(axis=1).tolist() == marked.tolist()
    adata.write_h5ad(tmp_path / "cells.h5ad")


@pytest.mark.parametrize(
    "options", [{"layer": "root"}, {"use": "layers.root"}, {"use": anndata.acc.A.layers["root"]}]
)
def test_a_layer_with_every_gene_in_a_copy(adata, options):
    copy = eckart.cells.pca(adata, 5, mask=None, copy=True, key_added="own", **options)
    assert_fitted(copy.obsm["own"], copy.uns["own"], adata.layers["root"].toarray())
    assert "own" not in adata.obsm


def test_another_representation(adata):
    eckart.cells.pca(adata, 5, obsm="protein")
    assert_fitted(adata.obsm["X_pca"], adata.uns["pca"], adata.obsm["protein"])
    assert adata.uns["pca"]["components"].shape == (8, 5)


@pytest.mark.parametrize("layout", ["tocsr", "tocsc", "toarray"])
@pytest.mark.parametrize("masked", [True, False])
def test_a_backed_file(adata, layout, masked, tmp_path, no_shortcuts, monkeypatch):
    monkeypatch.setattr("eckart._apps.cells.matrices.BLOCK_BYTES", 4000)
    genes = adata.var.highly_variable.to_numpy() | (not masked)
    X = adata.X.toarray()[:, genes]
    adata.X = getattr(adata.X, layout)()
    adata.write_h5ad(tmp_path / "cells.h5ad")
    backed = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    eckart.cells.pca(backed, 5, mask_var=genes, tol=1e-6)
    assert_fitted(backed.obsm["X_pca"], backed.uns["pca"], X)
    backed.file.close()


@pytest.mark.parametrize(
    "options", [{"layer": "counts"}, {"mask": "hvg"}, {"mask": [True]}, {"n_comps": 41}]
)
def test_what_does_not_fit_is_refused(adata, options):
    with pytest.raises(eckart.InputError):
        eckart.cells.pca(adata, **options)
    assert "pca" not in adata.uns


@pytest.mark.parametrize("name", ["cells.h5ad", "cells.zarr"])
def test_a_file_keeps_its_names_and_labels(adata, name, tmp_path):
    path = tmp_path / name
    adata.write_h5ad(path) if name.endswith("h5ad") else adata.write_zarr(path)
    found = eckart.reduce(path, 2, supplementary="depth")
    assert (found.columns, found.row_names) == (list(adata.var_names), list(adata.obs_names))
    assert found.labels["kind"] == list(adata.obs.kind)
    assert found.supplementary.columns == ["depth"]
    assert eckart.svd(path, 2).row_names == list(adata.obs_names)
