"""Everything that knows how a matrix is stored. Solvers see only ``Operator`` and ``Algebra``."""
