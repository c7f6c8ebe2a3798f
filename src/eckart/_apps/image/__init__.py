"""Images: rank-k pictures, the .eck codec, and the denoiser.

* Rank-k pictures: ``textbook`` computes them; ``sheet`` and ``drawing`` show them side by side.
* The codec starts in ``codec``, and ``container`` is the frame of its files. The colour channels
  are stored by one of three methods: ``exact``, ``factors`` or ``patches``. The last is built from
  ``tiles``, ``transform``, ``smoothing`` and ``search``. Quantised numbers become bytes in
  ``entropy``, which stands on ``bands`` and ``arithmetic``. ``jpeg`` gives a size to compare with.
* The denoiser starts in ``denoiser``, with kernels in ``groups`` and the estimate in ``noise``.

Throughout, ``colour`` is a picture without its alpha: an array of (rows, columns, 1 or 3).
"""
