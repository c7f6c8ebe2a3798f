"""Everything that knows how a matrix is stored, so that the solvers need not.

There are three nouns:

- An ``Operator`` is the matrix as a solver sees it: centred, scaled, and known by its products.
- A ``Storage`` is the entries, and the products with them, for one way of holding a matrix.
  The operator ``Centred`` wraps one; the operator ``Blocked`` adds up a ``Centred`` per block.
- An ``Algebra`` is the arithmetic on blocks of long vectors, wherever those live.

The matrix has four letters. ``A`` is what the user gave. ``S`` is A with a storage's shift and
weight applied. ``M`` is S less the remaining means: the matrix that is decomposed. ``T`` is S (in
a storage) or M (in an operator), transposed if it is wide, so that it is always tall.

==============  ================================================================================
Start here      ``adapt`` picks a storage for a matrix, and builds its operator
Operators       ``operator`` (the interface), ``centred`` (a matrix at hand), ``blocked`` (a
                matrix on a disk or a cluster)
Storages        ``storage`` (the interface), ``matrix_free``, ``on_device``, and

                - ``dense``, with ``dense_tiles`` and ``dense_moments``
                - ``sparse``, with ``split``, ``compressed`` and ``packing``
Algebras        ``algebra`` (NumPy arrays, built on ``tiles``), ``device`` (torch and CuPy),
                ``tall`` (left vectors that are never held)
The first pass  ``columns`` (means and spreads), ``moments`` (from those to the centring and
                scaling), ``survey`` (the same, block by block)
==============  ================================================================================
"""
