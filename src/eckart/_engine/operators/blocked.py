"""``Blocked``: the operator of a matrix on a disk or a cluster, a sum of its blocks' operators.

Blocks run along the long side, so every product that solvers ask for is one pass. The functions
that are run on a block may be sent to another machine, so none of them refers to ``self``.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import Any

import numpy as np

from eckart._base.threads import Team
from eckart._base.types import Array, DType, double
from eckart._engine.operators.centred import Centred
from eckart._engine.operators.in_memory import block_storage
from eckart._engine.operators.moments import Moments, Preparation
from eckart._engine.operators.operator import Operator
from eckart._engine.operators.split import ENTRY_WORK
from eckart._engine.operators.survey import survey
from eckart._engine.operators.tall import Step, Tall, TallAlgebra
from eckart._engine.sources.disk import Destination
from eckart._engine.sources.source import Job, Source

type BlockWork[Value] = Callable[[Centred, slice], Value]
"""Takes one block's operator, and the rows or columns of the matrix that it holds."""

# The fewest and the most vectors that are multiplied at once. A pass costs more than the products
# in it, and wide blocks need fewer passes.
WIDTHS = (32, 128)
SPARE_VECTORS = 8  # in a block, beyond the rank


class Blocked(Operator):
    """What tall and wide matrices have in common. Making one takes the first pass.

    ``gram`` is the precision in which that pass forms the Gram matrix, if it is to.
    """

    on_host = False

    def __init__(self, source: Source, team: Team, wanted: Preparation, gram: DType | None) -> None:
        self._source = source
        moments, self._first_gram = survey(source, wanted, gram)
        super().__init__(
            source.shape,
            source.dtype,
            wide=source.axis == 1,
            algebra=TallAlgebra(team, self._sum_over_blocks),
            moments=moments,
        )
        self.work = source.entries * (ENTRY_WORK if source.sparse else 1)
        self.fast_gram = not source.sparse
        self.formed = None if self._first_gram is None else gram
        # V is always held. U is held only if it is the short factor.
        self.held_rows = self.short + self.long if self.wide else self.short

    def keep(self, dtype: DType | None, budget: int | None = None) -> int:
        return self._source.buffers

    def block_width(self, dtype: DType, rank: int) -> int:
        fewest, most = WIDTHS
        enough = math.ceil((rank + SPARE_VECTORS) / fewest) * fewest
        return min(enough, most)

    def normal(self, X: Array) -> Array:
        Z = self._sum_over_blocks(lambda block, _: block.normal(X))
        return Z.astype(X.dtype, order="C")

    def gram(self, dtype: DType) -> Array:
        gram = self._take_first_gram(dtype)
        if gram is None:
            gram = self._sum_over_blocks(lambda block, _: block.gram(dtype))
        return gram.astype(dtype, copy=False)

    def _take_first_gram(self, dtype: DType) -> Array | None:
        """Let go of the first pass's Gram matrix, and return it if it is precise enough."""
        gram = self._first_gram
        self._first_gram = None
        if gram is None or np.result_type(dtype, self.formed) != self.formed:
            return None
        return gram

    def _sum_over_blocks(self, work: BlockWork[Array]) -> Array:
        """Make one pass, and sum the blocks' results in double precision."""
        self.passes += 1
        return self._source.fold(self._job(work), _add_in_double)

    def _job[Value](self, work: BlockWork[Value]) -> Job[Value]:
        """Turn work on a block's operator into a job that a source runs on the block's entries."""
        moments = self.moments.for_products(slice(None))
        return partial(_run_on_block, work=work, moments=moments, wide=self.wide)


class ByRows(Blocked):
    """A tall matrix, in blocks of rows.

    U stays a ``Tall``. It ends as a lazy array, or is written to ``destination`` by the pass that
    checks it.
    """

    def __init__(
        self,
        source: Source,
        team: Team,
        wanted: Preparation,
        gram: DType | None,
        *,
        destination: Destination | None,
    ) -> None:
        super().__init__(source, team, wanted, gram)
        self.stores_left = destination is not None
        self._destination = destination
        self._written_steps: tuple[Step, ...] = ()
        """Those of the U that the destination holds."""

    def right_vectors(self, X: Array) -> tuple[Array, Array | None]:
        return X, None

    def times(self, V: Array) -> Tall:
        return Tall.product(self.long, V)

    def measure(
        self, U: Tall, s: Array, V: Array, dtype: DType, distance: bool
    ) -> tuple[Array, float | None]:
        if not len(s):
            return s, None

        def measure_block(block: Centred, Y: Array) -> Array:
            """Return the block's part of ``Mᴴ U`` and then of the distance, as one vector."""
            Z = block.adjoint(block.algebra.cast(Y, dtype))
            squares = block.distance(Y, s, V) if distance else 0.0
            return np.append(Z, squares)

        if self._destination is None:
            sums = self._sum_over_blocks(
                lambda block, rows: measure_block(block, U.on(block, rows))
            )
        else:
            sums = self._write(U, self._destination, measure_block)
        residuals = self.algebra.distances(sums[:-1].reshape(V.shape), V, s)
        squared_distance = float(sums[-1].real) if distance else None
        return residuals, squared_distance

    def distance(self, U: Tall, s: Array, V: Array) -> float:
        def of_block(block: Centred, rows: slice) -> Array:
            return np.array(block.distance(U.on(block, rows), s, V))

        return float(self._sum_over_blocks(of_block))

    def deliver(self, U: Tall) -> Any:
        if self._destination is None:
            lazy = self._source.lazy(self._job(U.on), U.shape[1], U.dtype)
            return U if lazy is None else lazy
        if U.steps != self._written_steps:
            self._write(U, self._destination, _measure_nothing)
        return self._destination.array()

    def _write(
        self, U: Tall, destination: Destination, measure: Callable[[Centred, Array], Array]
    ) -> Array:
        """Make one pass that writes U out, and sums ``measure`` of each block and its rows of U."""
        self.passes += 1
        self._written_steps = U.steps

        def compute(block: Centred, rows: slice) -> tuple[Array, Array]:
            Y = U.on(block, rows)
            return Y, measure(block, Y)

        def measurements(write: Callable[[slice, Array], object]) -> Iterator[Array]:
            for rows, (Y, measured) in self._source.each(self._job(compute)):
                write(rows, Y)
                yield measured

        with destination.receiving(U.shape, U.dtype) as write:
            return reduce(_add_in_double, measurements(write))


class ByColumns(Blocked):
    """A wide matrix, in blocks of columns. Its long factor is V, which is held like every V."""

    def right_vectors(self, X: Array) -> tuple[Array, Array | None]:
        dtype = np.result_type(X.dtype, self.dtype)
        X = self.algebra.cast(X, dtype)

        def of_block(block: Centred, columns: slice) -> tuple[Array, Array]:
            rows_of_V, _ = block.right_vectors(X)
            return rows_of_V, block.times(rows_of_V)

        self.passes += 1
        V = self.algebra.empty(self.long, X.shape[1], dtype)
        U = np.zeros(X.shape, double(dtype))
        for columns, (rows_of_V, product) in self._source.each(self._job(of_block)):
            V[columns] = rows_of_V
            U += product
        return V, U.astype(dtype)

    def times(self, V: Array) -> Array:
        U = self._sum_over_blocks(lambda block, columns: block.times(V[columns]))
        return U.astype(V.dtype, order="C")

    def measure(
        self, U: Array, s: Array, V: Array, dtype: DType, distance: bool
    ) -> tuple[Array, float | None]:
        def measure_block(block: Centred, columns: slice) -> Array:
            """Return the block's part of each squared residual and then of the distance."""
            residuals, squares = block.measure(U, s, V[columns], dtype=dtype, distance=distance)
            return np.append(residuals**2, squares or 0.0)

        sums = self._sum_over_blocks(measure_block)
        squared_distance = float(sums[-1]) if distance else None
        return np.sqrt(sums[:-1]), squared_distance

    def distance(self, U: Array, s: Array, V: Array) -> float:
        def of_block(block: Centred, columns: slice) -> Array:
            return np.array(block.distance(U, s, V[columns]))

        return float(self._sum_over_blocks(of_block))


def _run_on_block[Value](
    team: Team, span: slice, A: Any, *, work: BlockWork[Value], moments: Moments, wide: bool
) -> Value:
    """Build one block's operator, centred and scaled like the whole matrix, and run ``work``."""
    if wide:
        moments = moments.for_products(span)
    storage = block_storage(A, wide=wide, team=team)
    return work(Centred(storage, moments), span)


def _measure_nothing(block: Centred, Y: Array) -> Array:
    return np.zeros(0)


def _add_in_double(total: Array, part: Array) -> Array:
    """Add ``part`` to ``total``, in place once that is in double precision."""
    total = total.astype(double(total.dtype), copy=False)
    total += part
    return total
