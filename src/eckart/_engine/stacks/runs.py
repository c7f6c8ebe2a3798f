"""Running one job on every matrix of a stack: in runs that fit the cache, on every core."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from eckart._base import limits
from eckart._base.spans import cut
from eckart._base.types import Array
from eckart._engine.stacks.methods import Engine, Jacobi, Lapack

type Job = Callable[..., tuple[Array, ...]]
"""It takes a method, a matrix or a stack, and the arguments that go with each matrix."""

FEW_ENTRIES = 1000  # on so few, even choosing a method would show in the time
RUN_ENTRIES = 1 << 17  # of the input and the results together
# LAPACK's time for a stack, from which the kernel is used. It is far less than the kernel takes to
# load, because such stacks tend to come again and again.
KERNEL_SECONDS = 1e-3
THREAD_SECONDS = 8e-3  # and from which LAPACK itself is run on several threads

_PLAIN = Lapack()


def for_each_matrix(
    job: Job,
    A: Array,
    arguments: Sequence[Array] = (),
    hermitian: bool = False,
    full_matrices: bool = False,
) -> tuple[Array, ...]:
    """Return the job's results, each with the leading dimensions of ``A``.

    Each of ``arguments`` holds one number, or one for each matrix.
    """
    lapack = Lapack(hermitian) if hermitian else _PLAIN
    if A.size <= FEW_ENTRIES:
        return job(lapack, A, *arguments)
    *leading, rows, columns = A.shape
    if not leading:
        return job(Engine(hermitian) if Engine.suits(rows, columns) else lapack, A, *arguments)
    count = math.prod(leading)
    seconds = count * _lapack_seconds(rows, columns)
    uses_kernel = seconds >= KERNEL_SECONDS and _suits_jacobi(A, count, full_matrices)
    if not uses_kernel and seconds < THREAD_SECONDS:
        return job(lapack, A, *arguments)

    stack = A.reshape(count, rows, columns)
    flat = [np.broadcast_to(argument, leading).reshape(count) for argument in arguments]
    # A run of no matrices shows the results' shapes and types.
    samples = job(lapack, stack[:0], *(argument[:0] for argument in flat))
    results = [np.empty((count, *sample.shape[1:]), sample.dtype) for sample in samples]

    def work_through(method: Lapack, runs: Iterator[slice] | range) -> None:
        for run in runs:
            parts = job(method, stack[run], *(argument[run] for argument in flat))
            for result, part in zip(results, parts, strict=True):
                result[run] = part

    if Engine.suits(rows, columns):  # which uses every core for each matrix
        work_through(Engine(hermitian), range(count))
    else:
        from eckart._base.threads import Team, default_threads

        method = Jacobi() if uses_kernel else lapack
        entries = rows * columns + sum(result[0].size for result in results)
        threads = min(default_threads(), count)
        length = min(RUN_ENTRIES // entries + 1, math.ceil(count / threads))
        runs = cut(count, length)
        blas_threads = default_threads() // threads
        with Team(threads, blas_threads=blas_threads) as team:
            team.run(lambda share: work_through(method, share), runs, threads)
    return tuple(result.reshape(*leading, *result.shape[1:]) for result in results)


def _lapack_seconds(rows: int, columns: int) -> float:
    """Estimate LAPACK's time for one matrix."""
    short = min(rows, columns)
    return 1e-6 + 1.3e-7 * short**2 + 1e-9 * rows * columns * (short + 10)


def _suits_jacobi(stack: Array, count: int, full_matrices: bool) -> bool:
    rows, columns = stack.shape[-2:]
    can_compile = limits.has_room_for_kernels() and not limits.is_compiler_off()
    is_plain = stack.dtype.kind == "f" and stack.flags.aligned
    return count >= 16 and is_plain and Jacobi.suits(rows, columns, full_matrices) and can_compile
