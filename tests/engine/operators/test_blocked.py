"""A matrix in blocks is the same operator as the whole, at one pass for each product."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from promise import prepared

from eckart._base.spans import cut
from eckart._base.threads import Team
from eckart._engine.operators.blocked import ByColumns, ByRows
from eckart._engine.operators.moments import Preparation
from eckart._engine.sources.source import Source


class InBlocks(Source):
    """An array, cut along its long side, that counts how often it is read."""

    sparse = False

    def __init__(self, A):
        self._A = A
        self.shape = A.shape
        self.dtype = A.dtype
        self.entries = A.size
        self.axis = int(A.shape[0] < A.shape[1])
        self.reads = 0

    def each(self, job):
        self.reads += 1
        for span in cut(max(self.shape), 16):
            block = self._A[:, span] if self.axis else self._A[span]
            yield span, job(Team(1), span, block)


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("wide", [False, True])
def test_the_first_pass_forms_the_gram_matrix_of_the_whole(wide, center, scale):
    rng = np.random.default_rng(0)
    shape = (7, 50) if wide else (50, 7)
    A = rng.standard_normal(shape) + 1j * rng.standard_normal(shape)
    A += np.arange(len(A))[:, None] / 5  # so that blocks of rows differ in their means
    A[:, 2] += 1000
    source = InBlocks(A)
    wanted = Preparation(center, scale, strict=False)
    if wide:
        op = ByColumns(source, Team(1), wanted, gram=A.dtype)
    else:
        op = ByRows(source, Team(1), wanted, gram=A.dtype, destination=None)

    M = prepared(A, center, scale)
    T = M.T if wide else M
    gram = T.conj().T @ T
    rounding = 1e-14 * abs(gram).max()
    assert_allclose(op.gram(A.dtype), gram, rtol=0, atol=rounding)
    assert op.passes == source.reads == 1
    assert_allclose(op.normal(np.eye(7, dtype=A.dtype)), gram, rtol=0, atol=rounding)
    assert op.passes == source.reads == 2
