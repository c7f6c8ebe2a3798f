"""Storing a picture as the coefficients of its patches."""

from pictures import scene
from threadpoolctl import threadpool_limits

from eckart.image import compress, decompress, psnr


def test_tiles_leave_no_seams_and_threads_change_nothing(monkeypatch):
    pixels = scene(150, 200)
    monkeypatch.setattr("eckart._apps.image.patches.PRICE", 0)  # so that tiles quantise alike
    whole = decompress(compress(pixels, quality=40))
    monkeypatch.setattr("eckart._apps.image.patches.TILE_BLOCKS", 4)
    tiled = compress(pixels, quality=40)
    assert psnr(whole, decompress(tiled)) > 70
    with threadpool_limits(1):
        assert compress(pixels, quality=40) == tiled
