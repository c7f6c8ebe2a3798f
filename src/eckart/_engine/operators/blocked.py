"""The operator of a matrix on a disk or a cluster: sums of its blocks' own operators.

Blocks run along the long side, so every product that solvers ask for is one pass.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import Any

import numpy as np

from eckart._base.threads import Team
from eckart._base.types import Array, DType, double
from eckart._engine.operators.adapt import block_storage
from eckart._engine.operators.centred import Centred
from eckart._engine.operators.compressed import ENTRY_WORK
from eckart._engine.operators.moments import Moments, Preparation
from eckart._engine.operators.operator import Operator
from eckart._engine.operators.survey import survey
from eckart._engine.operators.tall import Step, Tall, TallAlgebra
from eckart._engine.sources.disk import Destination
from eckart._engine.sources.source import Job, Source

WIDTHS = (32, 128)  # a pass costs more than the products in it, and wide blocks need fewer passes


class Blocked(Operator):
    """``gram`` is the precision in which the first pass forms the Gram matrix, if it does."""

    on_host = False

    def __init__(self, source: Source, team: Team, wanted: Preparation, gram: DType | None) -> None:
        self._source = source
        moments, self._gram = survey(source, wanted, gram)
        algebra = TallAlgebra(team, self._total)
        super().__init__(source.shape, source.dtype, bool(source.axis), algebra, moments)
        self.work = source.entries * (ENTRY_WORK if source.sparse else 1)
        self.fast_gram, self.formed = not source.sparse, None if self._gram is None else gram
        self.held_rows = self.short + self.long * self.wide

    def keep(self, dtype: DType | None, budget: int | None = None) -> int:
        return self._source.buffers

    def block_width(self, dtype: DType, rank: int) -> int:
        return int(np.clip(-(-(rank + 8) // 32) * 32, *WIDTHS))

    def _job[Value](self, work: Callable[[Centred, slice], Value]) -> Job[Value]:
        return partial(_on_block, work, self.moments.for_products(slice(None)), self.wide)

    def _total(self, work: Callable[[Centred, slice], Array]) -> Array:
        """One pass, summed in double precision."""
        self.passes += 1
        return self._source.fold(self._job(work), _add)

    def normal(self, X: Array) -> Array:
        return self._total(lambda block, _: block.normal(X)).astype(X.dtype, order="C")

    def gram(self, dtype: DType) -> Array:
        gram, self._gram = self._gram, None
        if gram is None or np.result_type(dtype, self.formed) != self.formed:
            del gram
            gram = self._total(lambda block, _: block.gram(dtype))
        return gram.astype(dtype, copy=False)


class ByRows(Blocked):
    """A tall matrix. U stays a recipe, which ends as a lazy array or is written to ``destination``
    by the pass that checks it."""

    def __init__(self, *arguments: Any, destination: Destination | None) -> None:
        super().__init__(*arguments)
        self._destination, self.stores_left = destination, destination is not None
        self._written: tuple[Step, ...] = ()

    def right_vectors(self, X: Array) -> tuple[Array, Array | None]:
        return X, None

    def times(self, V: Array) -> Tall:
        return Tall.product(self.long, V)

    def _write(self, U: Tall, work: Callable[[Centred, Array], Array]) -> Array:
        """One pass that writes U out, and sums ``work`` on its blocks."""
        assert self._destination is not None
        self.passes, self._written = self.passes + 1, U.steps

        def both(block: Centred, rows: slice) -> tuple[Array, Array]:
            Y = U.on(block, rows)
            return Y, work(block, Y)

        def parts(write: Callable[[slice, Array], object]) -> Iterator[Array]:
            for rows, (Y, part) in self._source.each(self._job(both)):
                write(rows, Y)
                yield part

        with self._destination.receiving(U.shape, U.dtype) as write:
            return reduce(_add, parts(write))

    def measure(
        self, U: Tall, s: Array, V: Array, dtype: DType, distance: bool
    ) -> tuple[Array, float | None]:
        def work(block: Centred, Y: Array) -> Array:
            Z = block.adjoint(block.algebra.cast(Y, dtype))
            return np.append(Z, block.distance(Y, s, V) if distance else 0.0)

        if not len(s):
            return s, None
        if self._destination is None:
            sums = self._total(lambda block, rows: work(block, U.on(block, rows)))
        else:
            sums = self._write(U, work)
        residuals = self.algebra.distances(sums[:-1].reshape(V.shape), V, s)
        return residuals, float(sums[-1].real) if distance else None

    def distance(self, U: Tall, s: Array, V: Array) -> float:
        return float(self._total(lambda b, rows: np.array(b.distance(U.on(b, rows), s, V))))

    def deliver(self, U: Tall) -> Any:
        if self._destination is None:
            lazy = self._source.lazy(self._job(U.on), U.shape[1], U.dtype)
            return U if lazy is None else lazy
        if U.steps != self._written:
            self._write(U, lambda *_: np.zeros(0))
        return self._destination.array()


class ByColumns(Blocked):
    """A wide matrix. Its long factor is Vt, which is held in memory like every Vt."""

    def right_vectors(self, X: Array) -> tuple[Array, Array | None]:
        X = self.algebra.cast(X, np.result_type(X.dtype, self.dtype))

        def work(block: Centred, _: slice) -> tuple[Array, Array]:
            part = block.right_vectors(X)[0]
            return part, block.times(part)

        self.passes += 1
        V = self.algebra.empty(self.long, X.shape[1], X.dtype)
        U = np.zeros(X.shape, double(X.dtype))
        for columns, (part, product) in self._source.each(self._job(work)):
            V[columns] = part
            U += product
        return V, U.astype(X.dtype)

    def times(self, V: Array) -> Array:
        return self._total(lambda block, columns: block.times(V[columns])).astype(
            V.dtype, order="C"
        )

    def measure(
        self, U: Array, s: Array, V: Array, dtype: DType, distance: bool
    ) -> tuple[Array, float | None]:
        def work(block: Centred, columns: slice) -> Array:
            residuals, squares = block.measure(U, s, V[columns], dtype, distance)
            return np.append(residuals**2, squares or 0.0)

        sums = self._total(work)
        return np.sqrt(sums[:-1]), float(sums[-1]) if distance else None

    def distance(self, U: Array, s: Array, V: Array) -> float:
        return float(self._total(lambda block, span: np.array(block.distance(U, s, V[span]))))


def _on_block[Value](
    work: Callable[[Centred, slice], Value],
    moments: Moments,
    wide: bool,
    team: Team,
    span: slice,
    A: Any,
) -> Value:
    own = moments.for_products(span) if wide else moments
    return work(Centred(block_storage(A, wide, team), own), span)


def _add(total: Array, part: Array) -> Array:
    total = total.astype(double(total.dtype), copy=False)
    total += part
    return total
