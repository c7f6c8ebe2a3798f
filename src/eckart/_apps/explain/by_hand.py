"""The SVD as one finds it on paper, through the eigenvectors of AᵀA."""

import numpy as np

from eckart._apps.explain.polynomial import characteristic, format_polynomial
from eckart._apps.explain.steps import (
    Section,
    Step,
    format_number,
    format_numbers,
    show_matrix,
    without_rounding,
)
from eckart._base.types import Array
from eckart._engine.svd import svd

MAX_SIDE = 10  # larger matrices are too wide to write out


def section(A: Array) -> Section:
    """Show each stage of the working. The numbers are the engine's, so their signs are `svd`'s."""
    U, s, Vt = svd(A, full_matrices=True)
    s = without_rounding(s)
    steps = _steps_to_right_vectors(A, s, Vt)
    if s.any():
        steps.append(_step_to_left_vectors(A, s, Vt))
    steps += _steps_to_product(U, s, Vt)
    return Section("By hand", steps)


def _steps_to_right_vectors(A: Array, s: Array, Vt: Array) -> list[Step]:
    """Go from A through AᵀA and its eigenvalues to the singular values and V."""
    polynomial = format_polynomial(characteristic(A))
    eigenvalues = np.pad(s**2, (0, A.shape[1] - len(s)))
    rank = np.count_nonzero(s)
    return [
        Step(
            "Multiply A by its transpose, both ways.",
            [show_matrix("A", A), show_matrix("AᵀA", A.T @ A), show_matrix("AAᵀ", A @ A.T)],
        ),
        Step(
            f"The characteristic polynomial of AᵀA is {polynomial}. "
            f"Its roots are the eigenvalues {', '.join(map(format_number, eigenvalues))}. "
            "AAᵀ has the same ones, but for zeros."
        ),
        Step(
            f"Their square roots are the singular values {format_numbers(s)}, "
            f"so the rank is {rank}."
        ),
        Step(
            "For each eigenvalue λ, solve (AᵀA - λI)v = 0 at length 1. Those are the columns of V.",
            [show_matrix("V", Vt.T)],
        ),
    ]


def _step_to_left_vectors(A: Array, s: Array, Vt: Array) -> Step:
    """Find the columns of U that belong to singular values above zero."""
    rank = np.count_nonzero(s)
    AV = A @ Vt[:rank].T
    text = (
        "Each v with a singular value above zero gives a column of U: Av over that value. "
        "These are eigenvectors of AAᵀ, and finding them so makes their signs agree with V's."
    )
    if rank < len(A):
        text += " Any further columns that keep U orthonormal will do."
    return Step(text, [show_matrix("AV", AV), show_matrix("AV, divided", AV / s[:rank])])


def _steps_to_product(U: Array, s: Array, Vt: Array) -> list[Step]:
    """Show the full form, the thin form where that differs, and their product."""
    sigma = np.zeros((len(U), len(Vt)))
    np.fill_diagonal(sigma, s)
    full = [show_matrix("U", U), show_matrix("Σ", sigma), show_matrix("Vᵀ", Vt)]
    full_form = Step("In the full form, U and V are square.", full)
    product = [show_matrix("UΣVᵀ", U @ sigma @ Vt)]
    if len(U) == len(Vt):
        closing = "A is square, so that is the thin form too. The product is A again."
        return [full_form, Step(closing, product)]
    k = len(s)
    thin = [show_matrix("U", U[:, :k]), show_matrix("Σ", np.diag(s)), show_matrix("Vᵀ", Vt[:k])]
    thin_form = Step("The thin form drops what Σ's extra zeros would multiply.", thin)
    return [full_form, thin_form, Step("Their product is A again.", product)]
