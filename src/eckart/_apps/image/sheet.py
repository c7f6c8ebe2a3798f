"""One picture at many ranks, from one decomposition: which ranks, and what each file costs."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from eckart._apps.image import drawing, factors, textbook
from eckart._apps.image.codec import frame_of
from eckart._apps.image.container import Frame, Method
from eckart._base import endings, memory
from eckart._base.errors import InputError
from eckart._base.files import PathLike, whole_file
from eckart._base.progress import tracked
from eckart._engine.decomposition import Decomposition
from eckart._io.images.picture import Picture, psnr_between

MAX_RANKS = 100
SHEET_RANKS = 5  # with the original, they fill two rows of three
ANIMATION_RANKS = 24
FEW_RANKS = 8  # a picture of no more shows them all, and any other goes at least this far
FAVOURITE_RANKS = (1, 5, 20, 50, 10, 2, 3, 4)  # for a sheet, in order of preference


class Stage(NamedTuple):
    """The file that ``compress`` makes at one rank."""

    rank: int
    psnr: float
    bytes: int
    preview: Image.Image

    @property
    def caption(self) -> str:
        """The rank, the fidelity and the size, in a few words."""
        fidelity = "exact" if self.psnr == math.inf else f"{self.psnr:.1f} dB"
        return f"rank {self.rank}: {fidelity}, {_rough_size(self.bytes)}"


def draw(picture: Picture, path: PathLike, ranks: Sequence[int] | None) -> tuple[list[Stage], int]:
    """Write a sheet, or an animation for a .gif. Return the stages that it shows, and the knee."""
    ending = endings.SHEET.ending_of(path).format
    if ranks and len(ranks) > MAX_RANKS:
        raise InputError(f"{len(ranks)} ranks are too many to show. Give up to {MAX_RANKS}.")
    animated = ending == ".gif"
    picture = picture.as_integers()
    colour = picture.colour
    ranks = sorted({textbook.require_rank(rank, colour) for rank in ranks or ()})

    values = textbook.spectrum(colour)
    knee = textbook.knee(values)
    full_rank = max(int(np.count_nonzero(values)), 1)
    if not ranks:
        ranks = _default_ranks(knee, full_rank, animated=animated)
    layers = min(drawing.LAYERS, len(values))
    results = textbook.decompose_channels(colour, max(ranks[-1], layers))
    frame = frame_of(picture)
    stages = [
        _stage(picture, frame, results, rank) for rank in tracked("drawing", ranks, len(ranks))
    ]

    panels = [drawing.Panel(stage.preview, stage.caption) for stage in stages]
    with whole_file(path) as file:
        if animated:
            drawing.write_animation(file, panels)
        else:
            caption = f"original: {_rough_size(picture.pixels.nbytes)} of samples"
            panels.append(drawing.Panel(drawing.preview(picture), caption))
            shown = [drawing.layer(results, index) for index in range(min(layers, full_rank))]
            spectrum = drawing.Spectrum(values, marked_ranks=ranks, knee=knee)
            drawing.write_sheet(file, panels, shown, spectrum, kind=ending.removeprefix("."))
    return stages, knee


def _default_ranks(knee: int, full_rank: int, *, animated: bool) -> list[int]:
    """Choose rising ranks from 1 up to the knee."""
    if full_rank <= FEW_RANKS:
        return list(range(1, full_rank + 1))
    last = min(max(knee, FEW_RANKS), full_rank)
    if animated:
        ranks = np.geomspace(1, last, ANIMATION_RANKS).round().astype(int)
        return sorted(set(ranks.tolist()))
    # A rank close to the last would look the same.
    earlier = [rank for rank in FAVOURITE_RANKS if rank < 0.8 * last and rank != knee]
    return sorted({*earlier[: SHEET_RANKS - 1], knee, last})


def _stage(picture: Picture, frame: Frame, results: Sequence[Decomposition], rank: int) -> Stage:
    """Encode the channels' decompositions at one rank, and decode them again."""
    colour = picture.colour
    sections = factors.encode([result.truncate(rank) for result in results])
    decoded = factors.decode(sections, colour.shape, colour.dtype)
    return Stage(
        rank=rank,
        psnr=psnr_between(colour, decoded),
        bytes=len(frame.pack(Method.FACTORS, sections)),
        preview=drawing.preview(picture.with_colour(decoded)),
    )


def _rough_size(size: int) -> str:
    """Format a number of bytes to three digits."""
    return memory.format_size(float(f"{size:.3g}"))
