"""Step 2: turn the opened matrix into the operator that solvers multiply by."""

from __future__ import annotations

from typing import TYPE_CHECKING

from eckart._base import memory
from eckart._base.devices import is_lazy
from eckart._base.types import DType, double, single
from eckart._engine.operators.gram import GramOperator
from eckart._engine.operators.in_memory import operator_for
from eckart._engine.operators.moments import Preparation
from eckart._engine.operators.operator import Operator
from eckart._engine.solvers import gram
from eckart._engine.solvers.problem import SINGLE_PRECISION_TOL
from eckart._engine.steps.read import Input

if TYPE_CHECKING:
    from eckart._engine.sources.source import Source

# Reading a dense entry from a disk costs hundreds of multiply-adds, and Lanczos reads it ten times
# or more. Up to these short sides, one pass for the Gram matrix is cheaper.
DENSE_STREAMED_GRAM = 5000
SPARSE_STREAMED_GRAM = 2000
CHEAP_DOUBLE = 400  # up to this short side, double precision costs less than risking another pass
LEAST_WIDTH = 8  # vectors that a block of a streamed matrix must leave room for


def adapt(matrix: Input) -> Operator:
    """Measure the matrix, and give it as an operator that is centred and scaled as was asked."""
    options = matrix.options
    if options.through_gram:
        operator = _gram_operator(matrix)
        if operator is not None:
            return operator
    preparation = Preparation(
        center=options.center,
        scale=options.scale,
        strict=matrix.small or options.tol < SINGLE_PRECISION_TOL,
        divisors=options.divisors,
        spread=options.spread,
    )
    if matrix.streamed:
        return _streamed_operator(matrix, preparation)
    needs_norm = options.fixed_rank(matrix.shape) is None
    return operator_for(matrix.storage(), preparation, needs_norm)


def _gram_operator(matrix: Input) -> GramOperator | None:
    """The matrix as its Gram matrix, or None if its entries are too extreme to be squared."""
    options = matrix.options
    if matrix.small:
        return GramOperator.of_small(matrix.given, matrix.team, options.center, options.keeps_left)
    # The Gram matrix is formed in double precision, so centring needs no extra care.
    preparation = Preparation(center=options.center, scale=False, strict=False, spread=True)
    operator = operator_for(matrix.storage(), preparation, True)
    return GramOperator.of(operator, options.keeps_left)


def _streamed_operator(matrix: Input, preparation: Preparation) -> Operator:
    """An operator that reads the matrix in blocks along its long side."""
    from eckart._engine.operators.blocked import WIDTHS, ByColumns, ByRows
    from eckart._engine.sources.disk import Destination

    options = matrix.options
    rows, columns = matrix.shape
    wide = rows < columns
    rank = options.fixed_rank(matrix.shape) or WIDTHS[0]
    source = matrix.source(axis=1 if wide else 0, width=max(rank, LEAST_WIDTH))
    gram_precision = _first_pass_gram(matrix, source, preparation.strict)
    if wide:
        return ByColumns(source, matrix.team, preparation, gram_precision)
    if options.keeps_left and not is_lazy(matrix.given):
        matrix.destination = matrix.enter_context(Destination(options.out, matrix.budget))
    return ByRows(source, matrix.team, preparation, gram_precision, destination=matrix.destination)


def _first_pass_gram(matrix: Input, source: Source, strict: bool) -> DType | None:
    """The precision in which to form the Gram matrix along with the moments, if it is wanted."""
    method = matrix.options.method
    short = min(source.shape)
    limit = SPARSE_STREAMED_GRAM if source.sparse else DENSE_STREAMED_GRAM
    wanted = method == "gram" or (method == "auto" and short <= limit)
    room = None if matrix.budget is None else matrix.budget - source.buffers
    if not wanted or not memory.fits(gram.working_memory(short, source.dtype), room):
        return None
    if strict or short <= CHEAP_DOUBLE:
        return double(source.dtype)
    return single(source.dtype)
