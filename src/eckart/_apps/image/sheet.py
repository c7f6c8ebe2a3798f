"""One picture at many ranks, from one decomposition: as a sheet, or as an animation."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from eckart._apps.image import textbook
from eckart._apps.image.codec import packer
from eckart._apps.image.container import Method
from eckart._base import memory
from eckart._base.errors import InputError
from eckart._base.files import PathLike, whole_file
from eckart._base.progress import tracked
from eckart._base.types import Array
from eckart._io.images.picture import Picture, psnr_of, squared_error

SHOWN, FRAMES, LAYERS, MAX_RANKS = 5, 24, 4, 100
SIDE = 640  # pixels of each picture's longer side
ENDINGS = (".png", ".jpg", ".jpeg", ".webp", ".pdf", ".svg", ".gif")


def _rough_size(count: int) -> str:
    return memory.format_size(float(f"{count:.3g}"))


class Stage(NamedTuple):
    """The file that ``compress`` makes at one rank."""

    rank: int
    psnr: float
    bytes: int
    preview: Image.Image

    @property
    def caption(self) -> str:
        fidelity = "exact" if self.psnr == math.inf else f"{self.psnr:.1f} dB"
        return f"rank {self.rank}: {fidelity}, {_rough_size(self.bytes)}"


def draw(picture: Picture, path: PathLike, ranks: Sequence[int] | None) -> tuple[list[Stage], int]:
    """Writes the file, and returns what it shows and the knee."""
    if (ending := Path(path).suffix.lower()) not in ENDINGS:
        raise InputError(f"Cannot write {path}. End its name in one of {', '.join(ENDINGS)}.")
    if ranks and len(ranks) > MAX_RANKS:
        raise InputError(f"{len(ranks)} ranks are too many to show. Give up to {MAX_RANKS}.")
    picture = picture.as_integers()
    colour, as_file = picture.split()[0], packer(picture)
    ranks = sorted({textbook.require_rank(rank, colour) for rank in ranks or ()})
    values = textbook.spectrum(colour)
    knee = textbook.knee(values)
    ranks = ranks or _ladder(knee, max(np.count_nonzero(values), 1), ending == ".gif")
    results = textbook.factors(colour, max(ranks[-1], min(LAYERS, len(values))))

    def stage(rank: int) -> Stage:
        sections = textbook.encode([result.truncate(rank) for result in results])
        drawn = textbook.decode(sections, colour.shape, colour.dtype)
        size = len(as_file(Method.FACTORS, sections))
        psnr = psnr_of(squared_error(colour, drawn), colour)
        return Stage(rank, psnr, size, _preview(picture.with_colour(drawn)))

    stages = list(map(stage, tracked("drawing", ranks, len(ranks))))
    with whole_file(path) as file:
        if ending == ".gif":
            _animate(file, stages)
        else:
            _sheet(file, ending[1:], picture, stages, results, values)
    return stages, knee


def _ladder(knee: int, full: Any, animated: bool) -> list[int]:
    if full <= 8:
        return list(range(1, full + 1))
    last = min(max(knee, 8), full)
    if animated:
        return sorted(set(np.geomspace(1, last, FRAMES).round().astype(int).tolist()))
    rungs = [rank for rank in (1, 5, 20, 50, 10, 2, 3, 4) if rank < 0.8 * last and rank != knee]
    return sorted({*rungs[: SHOWN - 1], knee, last})


def _fitted(image: Image.Image) -> Image.Image:
    """A small picture keeps its square pixels."""
    ratio = SIDE / max(image.size)
    size = max(round(image.width * ratio), 1), max(round(image.height * ratio), 1)
    return image.resize(size, Image.Resampling.NEAREST if ratio > 2 else Image.Resampling.LANCZOS)


def _preview(picture: Picture) -> Image.Image:
    """On white, in 8 bits."""
    pixels = np.atleast_3d(picture.pixels)
    pixels = (pixels >> 8 * (pixels.itemsize - 1)).astype(np.uint8)
    image = _fitted(Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)).convert(
        "RGBA"
    )
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")


def _animate(file: Any, stages: Sequence[Stage]) -> None:
    frames, font = [], ImageFont.load_default(18)
    for stage in stages:
        frame = Image.new(
            "RGB", (max(stage.preview.width, 300), stage.preview.height + 32), "white"
        )
        frame.paste(stage.preview)
        ImageDraw.Draw(frame).text((8, stage.preview.height + 5), stage.caption, "black", font)
        frames.append(frame)
    durations = [max(6000 // len(frames), 250)] * (len(frames) - 1) + [2000]
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)


def _sheet(
    file: Any, kind: str, picture: Picture, stages: Sequence[Stage], results: Any, values: Array
) -> None:
    from matplotlib.figure import Figure

    original = _preview(picture)
    panels = [(stage.preview, stage.caption) for stage in stages]
    panels.append((original, f"original: {_rough_size(picture.pixels.nbytes)} of samples"))
    across = 3 if original.width >= original.height else 6
    down = math.ceil(len(panels) / across)
    aspect = np.clip(original.height / original.width, 0.2, 2.5)
    height = down * (13 / across * aspect + 0.35)
    figure: Any = Figure((13, height + 3.8), dpi=130, layout="constrained")
    top, bottom = figure.subfigures(2, 1, height_ratios=[height, 3.8])
    axes = top.subplots(down, across, squeeze=False).ravel()
    for ax, (image, caption) in zip(axes, panels, strict=False):
        ax.imshow(image)
        ax.set_title(caption, fontsize=11 if across == 3 else 9)
    left, right = bottom.subfigures(1, 2)
    left.suptitle("The first rank-one layers: red adds, blue takes away", fontsize=11)
    layers = left.subplots(*((2, 2) if across == 3 else (1, LAYERS))).ravel()
    for i, ax in enumerate(layers[: min(results[0].rank, max(np.count_nonzero(values), 1))]):
        left = np.array([result.U[:, i] * result.s[i] for result in results], np.float32)
        term = left.T @ np.array([result.Vt[i] for result in results], np.float32)
        layer = np.asarray(_fitted(Image.fromarray(term)))
        reach = abs(layer).max() or 1
        ax.imshow(layer, "RdBu_r", vmin=-reach, vmax=reach)
        ax.set_title(f"layer {i + 1}", fontsize=9)
    for ax in (*axes, *layers):
        ax.set(xticks=[], yticks=[], visible=bool(ax.images))
        ax.spines[:].set_color("#b4bac1")
    right.suptitle("The cumulative sum of the singular values", fontsize=11)
    _curve(right.subplots(), values, [stage.rank for stage in stages])
    quickly = {"pil_kwargs": {"compress_level": 3}} if kind == "png" else {}
    figure.savefig(file, format=kind, **quickly)


def _curve(ax: Any, values: Array, ranks: list[int]) -> None:
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    knee, shares = textbook.knee(values), np.append(0, values.cumsum()) / (values.sum() or 1)
    ax.plot([0, len(values)], [0, 1], ":", color="#b4bac1")
    ax.plot(shares, color="#2166ac")
    ax.plot(ranks, shares[ranks], "o", color="#2166ac", markersize=4)
    ax.plot(knee, shares[knee], "o", color="#d6602a")
    ax.annotate(
        f"knee at rank {knee}",
        (knee, shares[knee]),
        (8, -14),
        textcoords="offset points",
        color="#d6602a",
    )
    ax.set(xlabel="rank", xlim=(0, len(values)), ylim=(0, 1.04))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.spines[["top", "right"]].set_visible(False)
