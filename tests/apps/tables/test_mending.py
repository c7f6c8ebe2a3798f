"""denoise and complete."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.linalg import norm
from numpy.testing import assert_allclose, assert_array_equal

import eckart
from eckart._cli.main import main


def planted(m, n, k, seed=0, decay=1.0):
    """A matrix of rank k, unit noise, and a uniform number for each cell."""
    rng = np.random.default_rng(seed)
    clean = rng.normal(size=(m, k)) * decay ** np.arange(k) @ rng.normal(size=(k, n))
    return clean, rng.normal(size=(m, n)), rng.random((m, n))


def error(result, clean):
    return norm(result.reconstruct() - clean) / norm(clean)


@pytest.mark.parametrize(("m", "n", "sigma"), [(300, 200, 3), (60, 900, 2), (1000, 600, 9)])
def test_shrinkage_beats_every_truncation(m, n, sigma):
    clean, noise, _ = planted(m, n, 8)
    A = clean + sigma * noise
    result, whole = eckart.denoise(A), eckart.svd(A, 12)
    assert (result.rank, result.residuals) == (8, None)
    assert result.info.noise == pytest.approx(sigma, rel=0.02)
    assert error(result, clean) < 0.98 * min(error(whole.truncate(k), clean) for k in range(13))
    assert_allclose(eckart.denoise(A, sigma).s, result.s, 0.02)


@pytest.mark.parametrize("mend", [eckart.denoise, eckart.complete])
@pytest.mark.parametrize("center", [False, True])
def test_errors_and_energies_are_those_of_the_fit(mend, center, tmp_path):
    clean, noise, _ = planted(80, 40, 3)
    A = clean + noise + 5
    mend(A, center=center).save(tmp_path / "a.npz")
    result, centred = eckart.load(tmp_path / "a.npz"), A - center * A.mean(axis=0)
    assert result.rank == 3 + (not center)
    assert_allclose(result.U.T @ result.U, np.eye(result.rank), atol=1e-12)
    for k in range(1, result.rank + 1):
        left = norm(A - result.truncate(k).reconstruct())
        assert result.truncate(k).frobenius_error == pytest.approx(left)
        assert result.cumulative_energy[k - 1] == pytest.approx(
            1 - (left / norm(centred)) ** 2, 1e-3
        )


def test_denoising_columns_in_different_units():
    clean, noise, _ = planted(500, 30, 3)
    units = np.geomspace(0.01, 1000, 30)
    result = eckart.denoise((clean + noise / 2) * units)
    assert result.rank == 3
    assert norm(result.reconstruct() / units - clean) < 0.1 * norm(clean)


def test_denoising_at_the_edges():
    clean, noise, _ = planted(120, 80, 2)
    assert eckart.denoise(noise).rank == eckart.denoise(0 * noise).rank == 0
    assert error(eckart.denoise(clean), clean) < 1e-13
    assert eckart.denoise(np.hstack([clean + noise, 0 * noise])).rank == 2
    assert eckart.denoise((clean + noise).astype(np.float32)).U.dtype == np.float32
    assert error(eckart.denoise(1j * clean + noise), 1j * clean) < 0.2
    assert_allclose(eckart.denoise(noise, 0).reconstruct(), noise, atol=1e-12)


@pytest.mark.parametrize(
    ("m", "n", "decay", "sigma"),
    [(300, 200, 1, 0.01), (120, 60, 1, 0.01), (60, 400, 1, 0.01), (200, 100, 0.5, 1e-3)],
)
def test_recovery_from_30_percent_of_the_cells(m, n, decay, sigma):
    clean, noise, chance = planted(m, n, 8, decay=decay)
    result = eckart.complete(np.where(chance < 0.7, np.nan, clean + sigma * noise))
    assert result.rank == 8
    assert error(result, clean) < 0.02


def test_a_rank_above_the_first_batch_and_a_given_one():
    clean, noise, chance = planted(150, 120, 15)
    A = np.where(chance < 0.3, np.nan, clean + noise / 10)
    assert [eckart.complete(A, rank).rank for rank in ("auto", 4, 20)] == [15, 4, 20]


def test_a_sample_of_rows_still_sees_a_rare_column(monkeypatch):
    monkeypatch.setattr("eckart._apps.tables.completion.SAMPLE_ROWS", 1000)
    clean, noise, chance = planted(30_000, 10, 2)
    A = np.where(chance < 0.1, np.nan, clean + noise / 100)
    A[:-30, 0] = np.nan
    assert error(eckart.complete(A), clean) < 0.02


@pytest.mark.parametrize(
    "given",
    [
        [[1, 2, 3], [2, 4, 6], [3, 6, None]],
        np.ma.masked_equal([[1, 2, 3], [2, 4, 6], [3, 6, -1]], -1),
        pd.DataFrame([[1, 2, 3], [2, 4, 6], [3, 6, None]], dtype="Int64"),
        pl.DataFrame({"a": [1, 2, 3], "b": [2, 4, 6], "c": [3, 6, None]}),
    ],
)
def test_a_times_table_with_every_kind_of_gap(given):
    assert eckart.complete(given).reconstruct()[2, 2] == pytest.approx(9)


@settings(max_examples=40)
@given(st.integers(2, 25), st.integers(2, 9), st.integers(0, 99), st.sampled_from([1e-150, 1e150]))
def test_any_pattern_of_gaps_gives_a_fill_that_follows_the_units(m, n, seed, unit):
    clean, noise, chance = planted(m, n, 2, seed)
    A = np.where(chance < 0.3, np.nan, clean + noise / 3)
    A[0], A[:, 0] = clean[0] + noise[0], 7 * (seed % 3) if seed % 2 else A[:, 0]
    A[0, 0] = np.nan_to_num(A[0, 0])
    before = A.copy()
    filled = eckart.complete(A).reconstruct()
    assert_array_equal(A, before)
    assert abs(filled).max() < 10 * np.nanmax(abs(A))
    assert_allclose(eckart.complete(A * unit).reconstruct() / unit, filled, atol=1e-4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: eckart.complete([[1, np.nan], [2, np.nan]]), "Column 1 .* no observed cell"),
        (lambda: eckart.complete([[1, np.inf], [2, 3]]), "row 0, column 1 .* infinite"),
        (lambda: eckart.complete([[1, 2], [3, 4]], 3), "from 1 to 2"),
        (lambda: eckart.denoise([[1, np.nan], [2, 3]]), "is NaN"),
        (lambda: eckart.denoise([[1, 2], [3, 4]], -1), "sigma=-1"),
        (lambda: eckart.denoise([[1, 2, 3]]), "Give sigma"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(eckart.InputError, match=message):
        call()


@pytest.mark.parametrize("command", ["denoise", "complete"])
def test_commands_keep_labels_order_and_observed_cells(command, tmp_path):
    clean, noise, chance = planted(60, 12, 2)
    table = pd.DataFrame(np.where(chance < 0.1, -999, clean + noise / 10)).add_prefix("x")
    table.insert(0, "id", [f"{i:04}" for i in range(60)])
    table.insert(5, "site", "=1+2")
    table.to_csv(tmp_path / "in.csv", index=False)
    output = tmp_path / "out.csv"
    assert main([command, str(tmp_path / "in.csv"), "--missing", "-999", "-o", str(output)]) == 0
    mended = pd.read_csv(output, dtype={"id": str})
    assert list(mended.columns) == list(table.columns)
    assert (mended.id.tolist(), set(mended.site)) == (table.id.tolist(), {"'=1+2"})
    values = mended.filter(like="x").to_numpy()
    assert norm(values - clean) < 0.1 * norm(clean)
    same = abs(values - table.filter(like="x").to_numpy()) < 1e-12
    assert_array_equal(same, (chance >= 0.1) & (command == "complete"))


@pytest.mark.parametrize("ending", [".npy", ".npz", ".csv", ".tsv.gz", ".parquet"])
def test_a_bare_matrix_comes_back_bare(ending, tmp_path):
    A = np.outer(np.arange(1.0, 11), [1, 2.5, 3, 4])
    np.save(tmp_path / "in.npy", np.where(A == 40, np.nan, A))
    output = tmp_path / f"out{ending}"
    assert main(["complete", str(tmp_path / "in.npy"), "-o", str(output)]) == 0
    read = eckart.load(output).reconstruct() if ending == ".npz" else eckart.read_matrix(output)
    assert_allclose(read, A)
