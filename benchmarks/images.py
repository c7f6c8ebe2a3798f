"""The codec beside other formats, and the denoiser beside BM3D, on a folder of photographs."""

from __future__ import annotations

import io
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from skimage.metrics import structural_similarity

from benchmarks.reporting import print_heading, print_row, run_parts, shape_label
from benchmarks.timing import best_time
from eckart import image
from eckart._apps.image import codec
from eckart._io.images.picture import Picture

# The settings that trace each codec's curve. Codecs are compared at JPEG's points.
JPEG_QUALITIES = (10, 25, 40, 55, 70, 85)
AVIF_QUALITIES = range(0, 95, 9)
WEBP_QUALITIES = (0, 2, 6, 12, 25, 40, 60, 75, 85, 92)
JPEG_2000_RATIOS = np.geomspace(600, 6, 11)
TEXTBOOK_RANKS = (8, 16, 30, 60, 110, 180, 260, 350)
LUMA_WEIGHTS = np.array([0.299, 0.587, 0.114])

TIMED_CASES = ((1, 28), (1, 38), (4, 34), (8, 34))  # photographs to a side, and the PSNR
SECONDS_PER_JOB = 0.3
SIGMAS = (10, 25, 50)


class RoundTrip(NamedTuple):
    """The size of a picture's file, and the pixels that come back from it."""

    size: int
    pixels: np.ndarray


class Curve(NamedTuple):
    """One codec on one photograph, with an entry for each setting."""

    log_size: np.ndarray
    psnr: np.ndarray
    ssim: np.ndarray  # of the luma, in decibels


def read_photographs(folder: Path) -> list[np.ndarray]:
    return [image.read(path) for path in sorted(folder.glob("*.png"))]


def with_pillow(pixels: np.ndarray, kind: str, **options: object) -> RoundTrip:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, **options)
    size = file.tell()
    return RoundTrip(size, np.asarray(Image.open(file).convert("RGB")))


def with_eckart(pixels: np.ndarray, *, learns: bool = True, **target: float) -> RoundTrip:
    data = codec.compress(Picture(pixels), codec.Target(**target), learns)
    return RoundTrip(len(data), image.decompress(data))


def curve_of(original: np.ndarray, trips: list[RoundTrip]) -> Curve:
    luma = original @ LUMA_WEIGHTS
    similarities = [
        structural_similarity(luma, trip.pixels @ LUMA_WEIGHTS, data_range=255) for trip in trips
    ]
    return Curve(
        log_size=np.log([trip.size for trip in trips]),
        psnr=np.array([image.psnr(original, trip.pixels) for trip in trips]),
        ssim=-10 * np.log10(1 - np.array(similarities)),
    )


def curves(pixels: np.ndarray) -> dict[str, Curve]:
    """Trace every codec's curve on one photograph."""
    pillow = partial(with_pillow, pixels)
    ours = partial(with_eckart, pixels)
    jpeg = [pillow("JPEG", quality=quality, optimize=True) for quality in JPEG_QUALITIES]
    jpeg_levels = [image.psnr(pixels, trip.pixels) for trip in jpeg]
    # A few levels beyond JPEG's, so that the curve covers its SSIM too.
    levels = [jpeg_levels[0] - 2, *jpeg_levels, jpeg_levels[-1] + 2, jpeg_levels[-1] + 4]
    trips_by_codec = {
        "JPEG": jpeg,
        "eckart": [ours(psnr=level) for level in levels],
        "eckart, fixed cosines and colour axes": [
            ours(learns=False, psnr=level) for level in levels
        ],
        "AVIF": [pillow("AVIF", quality=quality) for quality in AVIF_QUALITIES],
        "JPEG 2000": [
            pillow("JPEG2000", quality_layers=[ratio], irreversible=True, mct=1)
            for ratio in JPEG_2000_RATIOS
        ],
        "WebP": [pillow("WEBP", quality=quality, method=6) for quality in WEBP_QUALITIES],
        "eckart, textbook rank": [ours(rank=rank) for rank in TEXTBOOK_RANKS],
    }
    return {name: curve_of(pixels, trips) for name, trips in trips_by_codec.items()}


def change_from_jpeg(curve: Curve, jpeg: Curve, measure: str) -> np.ndarray:
    """Return the relative change in size at each of JPEG's points, at equal "psnr" or "ssim".

    A curve that ends short of one of JPEG's points counts with its own last size.
    """
    log_sizes = np.interp(getattr(jpeg, measure), getattr(curve, measure), curve.log_size)
    return np.expm1(log_sizes - jpeg.log_size)


def sizes(folder: Path) -> None:
    """Print how much larger than JPEG's each codec's files are."""
    photographs = [curves(pixels) for pixels in read_photographs(folder)]
    print_heading(
        "codec", "at equal PSNR", "at quality 10", "at 85", "worst image", "at equal SSIM"
    )
    for name in photographs[0]:
        if name == "JPEG":
            continue
        pairs = [(found[name], found["JPEG"]) for found in photographs]
        by_psnr = np.array([change_from_jpeg(curve, jpeg, "psnr") for curve, jpeg in pairs])
        by_ssim = np.array([change_from_jpeg(curve, jpeg, "ssim") for curve, jpeg in pairs])
        by_quality = by_psnr.mean(axis=0)
        worst = by_psnr.mean(axis=1).max()
        changes = [by_psnr.mean(), by_quality[0], by_quality[-1], worst, by_ssim.mean()]
        print_row(name, *(f"{change:+.1%}" for change in changes))


def mosaic(tiles: list[np.ndarray], side: int) -> np.ndarray:
    """Lay pictures of one shape in a square, with each row shifted by one."""
    rows = [np.hstack([tiles[(i + j) % len(tiles)] for j in range(side)]) for i in range(side)]
    return np.vstack(rows)


def coding_times(pixels: np.ndarray, level: float) -> list[float]:
    """Return the seconds to compress, to decompress, and to encode as AVIF."""
    jobs = [
        partial(image.compress, pixels, level),
        partial(image.decompress, image.compress(pixels, level)),
        partial(Image.fromarray(pixels).save, io.BytesIO(), "AVIF"),
    ]
    return [best_time(job, SECONDS_PER_JOB) for job in jobs]


def times(folder: Path) -> None:
    """Print the codec's mean times, on the photographs and on mosaics of them."""
    photographs = read_photographs(folder)
    tiles = [pixels for pixels in photographs if pixels.shape == photographs[0].shape]
    height, width = tiles[0].shape[:2]
    print_heading(
        "pixels", "PSNR", "compress s", "decompress s", "AVIF encode s", "over AVIF's, at most"
    )
    image.compress(tiles[0], 30)  # loads the kernels
    for side, level in TIMED_CASES:
        pictures = photographs if side == 1 else [mosaic(tiles, side)]
        seconds = np.array([coding_times(pixels, level) for pixels in pictures])
        compress, decompress, avif = seconds.T
        print_row(
            shape_label(side * width, side * height),
            level,
            *(f"{mean:.3f}" for mean in seconds.mean(axis=0)),
            f"{max(compress / avif):.2f} and {max(decompress / avif):.2f}",
        )


def denoiser_cells(
    denoise: Callable[[np.ndarray, float | None], np.ndarray],
    sigma: float | None,
    noisy: list[np.ndarray],
    originals: list[np.ndarray],
) -> list[str]:
    """Denoise every picture, and format the mean PSNR and the total seconds."""
    start = time.perf_counter()
    results = [denoise(pixels, sigma) for pixels in noisy]
    seconds = time.perf_counter() - start
    levels = [
        image.psnr(original, result.clip(0, 255))
        for original, result in zip(originals, results, strict=True)
    ]
    return [f"{np.mean(levels):.2f}", f"{seconds:.1f}"]


def denoising(folder: Path) -> None:
    """Print how well and how quickly Gaussian noise is taken out of grey pictures."""
    import bm3d

    paths = sorted(folder.glob("set12/*.png"))
    originals = [np.asarray(Image.open(path).convert("L")) for path in paths]
    image.denoise(originals[0], 10)  # loads the kernels
    print_heading("sigma", "eckart dB", "s", "with sigma estimated, dB", "s", "BM3D dB", "s")
    for sigma in SIGMAS:
        rng = np.random.default_rng(0)
        noisy = [pixels + rng.normal(0, sigma, pixels.shape) for pixels in originals]
        print_row(
            sigma,
            *denoiser_cells(image.denoise, sigma, noisy, originals),
            *denoiser_cells(image.denoise, None, noisy, originals),
            *denoiser_cells(bm3d.bm3d, sigma, noisy, originals),
        )


if __name__ == "__main__":
    run_parts(__doc__, [sizes, times, denoising], "of RGB PNGs, with grey ones in set12/")
