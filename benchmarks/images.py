"""The codec beside other formats, and the denoiser beside BM3D, on a folder of photographs."""

from __future__ import annotations

import io
import time
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from skimage.metrics import structural_similarity

from benchmarks.measure import print_row, run_parts
from benchmarks.timing import best_time
from eckart import image
from eckart._apps.image import codec
from eckart._io.images.picture import Picture

QUALITIES = (10, 25, 40, 55, 70, 85)


def with_pillow(pixels: np.ndarray, kind: str, **options: object) -> tuple[int, np.ndarray]:
    Image.fromarray(pixels).save(file := io.BytesIO(), kind, **options)
    return file.tell(), np.asarray(Image.open(file).convert("RGB"))


def with_eckart(pixels: np.ndarray, learns: bool = True, **target: float) -> tuple[int, np.ndarray]:
    data = codec.compress(Picture(pixels), codec.Target(**target), learns)
    return len(data), image.decompress(data)


def curves(pixels: np.ndarray) -> dict[str, np.ndarray]:
    """For each codec, rows of log bytes, PSNR and the luma's SSIM in decibels."""
    pillow, ours = partial(with_pillow, pixels), partial(with_eckart, pixels)
    jpeg = [pillow("JPEG", quality=q, optimize=True) for q in QUALITIES]
    levels = [image.psnr(pixels, back) for _, back in jpeg]
    levels = [levels[0] - 2, *levels, levels[-1] + 2, levels[-1] + 4]
    rates = np.geomspace(600, 6, 11)
    trials = {
        "JPEG": jpeg,
        "eckart": [ours(psnr=level) for level in levels],
        "eckart, fixed cosines and colour axes": [ours(False, psnr=level) for level in levels],
        "AVIF": [pillow("AVIF", quality=q) for q in range(0, 95, 9)],
        "JPEG 2000": [
            pillow("JPEG2000", quality_layers=[r], irreversible=True, mct=1) for r in rates
        ],
        "WebP": [
            pillow("WEBP", quality=q, method=6) for q in (0, 2, 6, 12, 25, 40, 60, 75, 85, 92)
        ],
        "eckart, textbook rank": [ours(rank=k) for k in (8, 16, 30, 60, 110, 180, 260, 350)],
    }
    luma = np.array([0.299, 0.587, 0.114])

    def point(size: int, back: np.ndarray) -> tuple[float, ...]:
        ssim = structural_similarity(pixels @ luma, back @ luma, data_range=255)
        return np.log(size), image.psnr(pixels, back), -10 * np.log10(1 - ssim)

    return {name: np.array([point(*trial) for trial in found]) for name, found in trials.items()}


def sizes(folder: Path) -> None:
    """A curve that ends short of one of JPEG's points counts with its own last size."""
    found = [curves(image.read(path)) for path in sorted(folder.glob("*.png"))]
    print_row(
        "codec",
        "at equal PSNR",
        "at quality 10",
        "at 85",
        "worst image",
        "at equal SSIM",
        heading=True,
    )
    for name in list(found[0])[1:]:
        by_psnr, by_ssim = (
            np.array(
                [
                    np.interp(c["JPEG"][:, k], c[name][:, k], c[name][:, 0]) - c["JPEG"][:, 0]
                    for c in found
                ]
            )
            for k in (1, 2)
        )
        change = np.expm1(by_psnr)
        figures = change.mean(), *change.mean(axis=0)[[0, -1]], change.mean(axis=1).max()
        print_row(name, *(f"{x:+.1%}" for x in (*figures, np.expm1(by_ssim).mean())))


def times(folder: Path) -> None:
    photographs = [image.read(path) for path in sorted(folder.glob("*.png"))]
    first = [p for p in photographs if p.shape == photographs[0].shape]
    print_row(
        "pixels",
        "PSNR",
        "compress s",
        "decompress s",
        "AVIF encode s",
        "over AVIF's, at most",
        heading=True,
    )
    image.compress(first[0], 30)
    for side, level in (1, 28), (1, 38), (4, 34), (8, 34):
        rows = (np.hstack([first[(i + j) % len(first)] for j in range(side)]) for i in range(side))
        found = []
        for pixels in photographs if side == 1 else [np.vstack(list(rows))]:
            jobs = (
                partial(image.compress, pixels, level),
                partial(image.decompress, image.compress(pixels, level)),
                partial(Image.fromarray(pixels).save, io.BytesIO(), "AVIF"),
            )
            found.append([best_time(job, 0.3) for job in jobs])
        worst = " and ".join(f"{x:.2f}" for x in np.max(found / np.array(found)[:, 2:], axis=0)[:2])
        label = f"{side * first[0].shape[1]:,} x {side * len(first[0]):,}"
        print_row(label, level, *(f"{t:.3f}" for t in np.mean(found, axis=0)), worst)


def denoising(folder: Path) -> None:
    import bm3d

    originals = [np.asarray(Image.open(p).convert("L")) for p in sorted(folder.glob("set12/*.png"))]
    image.denoise(originals[0], 10)
    print_row(
        "sigma", "eckart dB", "s", "with sigma estimated, dB", "s", "BM3D dB", "s", heading=True
    )
    for sigma in 10, 25, 50:
        rng, cells = np.random.default_rng(0), []
        noisy = [pixels + rng.normal(0, sigma, pixels.shape) for pixels in originals]
        for method, given in (image.denoise, sigma), (image.denoise, None), (bm3d.bm3d, sigma):
            start, results = time.perf_counter(), [method(pixels, given) for pixels in noisy]
            seconds = time.perf_counter() - start
            levels = [
                image.psnr(a, b.clip(0, 255)) for a, b in zip(originals, results, strict=True)
            ]
            cells += [f"{np.mean(levels):.2f}", f"{seconds:.1f}"]
        print_row(sigma, *cells)


if __name__ == "__main__":
    run_parts(__doc__, [sizes, times, denoising], "of RGB PNGs, with grey ones in set12/")
