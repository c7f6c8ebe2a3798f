"""An answer that fails the check is never returned."""

import numpy as np
import pytest
from matrices import decaying
from pickles import through_pickle
from promise import assert_promise

import eckart
from eckart._engine.solvers import lanczos
from eckart._engine.solvers.lanczos import Lanczos


def test_failing_to_converge_raises_and_carries_the_best_result(monkeypatch):
    monkeypatch.setattr(lanczos, "MAX_STEPS", 1)
    with pytest.raises(eckart.ConvergenceError, match="tol=1e-12") as caught:
        eckart.svd(decaying(), 10, tol=1e-12, method="lanczos")
    best = through_pickle(caught.value).result
    assert best.residuals.max() > 1e-12
    assert best.s[0] == pytest.approx(50, rel=0.05)


@pytest.mark.parametrize("error", [1.01, np.nan])
def test_the_next_solver_takes_over_from_one_that_is_wrong(monkeypatch, error):
    propose = Lanczos.propose

    def propose_wrongly(solver):
        factors = propose(solver)
        return factors._replace(s=factors.s * error)

    monkeypatch.setattr(Lanczos, "propose", propose_wrongly)
    A = decaying(1100, 1000)
    result = eckart.svd(A, 10)
    assert result.info.method == "gram"
    assert_promise(A, result)
