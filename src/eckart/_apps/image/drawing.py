"""Drawing captioned pictures: as an animation, or as a sheet with layers and singular values."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition
from eckart._io.images.picture import Picture, without_lone_channel

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import SubFigure

PREVIEW_SIDE = 640  # pixels of each picture's longer side

# The animation, in pixels and milliseconds.
CAPTION_WIDTH = 300
CAPTION_HEIGHT = 32
ANIMATION_MS = 6000
SHORTEST_FRAME_MS = 250
LAST_FRAME_MS = 2000

# The sheet, in inches.
SHEET_WIDTH = 13
TITLE_HEIGHT = 0.35
BOTTOM_HEIGHT = 3.8  # of the part with the layers and the singular values
LAYERS = 4
GREY = "#b4bac1"
BLUE = "#2166ac"
ORANGE = "#d6602a"


class Panel(NamedTuple):
    """A preview with its caption."""

    image: Image.Image
    caption: str


class Spectrum(NamedTuple):
    """All the singular values, and the ranks to point out among them."""

    values: Array
    marked_ranks: list[int]
    knee: int


def preview(picture: Picture) -> Image.Image:
    """Return a picture at the size of a preview, in 8-bit RGB, on white."""
    pixels = without_lone_channel(picture.pixels)
    if pixels.itemsize == 2:
        pixels = (pixels >> 8).astype(np.uint8)
    image = _resize(Image.fromarray(pixels)).convert("RGBA")
    white = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(white, image).convert("RGB")


def layer(results: Sequence[Decomposition], index: int) -> Array:
    """Return one rank-one term, summed over the channels, at the size of a preview."""
    scores = np.array([result.U[:, index] * result.s[index] for result in results], np.float32)
    right_vectors = np.array([result.Vt[index] for result in results], np.float32)
    term = scores.T @ right_vectors
    return np.asarray(_resize(Image.fromarray(term)))


def _resize(image: Image.Image) -> Image.Image:
    """Bring an image to the size of a preview. A small one keeps its square pixels."""
    ratio = PREVIEW_SIDE / max(image.size)
    width = max(round(image.width * ratio), 1)
    height = max(round(image.height * ratio), 1)
    resampling = Image.Resampling.NEAREST if ratio > 2 else Image.Resampling.LANCZOS
    return image.resize((width, height), resampling)


def write_animation(file: BinaryIO, panels: Sequence[Panel]) -> None:
    """Write a GIF that shows the panels in turn, and rests on the last."""
    font = ImageFont.load_default(size=18)
    frames = []
    for image, caption in panels:
        size = (max(image.width, CAPTION_WIDTH), image.height + CAPTION_HEIGHT)
        frame = Image.new("RGB", size, "white")
        frame.paste(image)
        ImageDraw.Draw(frame).text((8, image.height + 5), caption, fill="black", font=font)
        frames.append(frame)
    frame_ms = max(ANIMATION_MS // len(frames), SHORTEST_FRAME_MS)
    durations = [frame_ms] * (len(frames) - 1) + [LAST_FRAME_MS]
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)


def write_sheet(
    file: BinaryIO,
    panels: Sequence[Panel],
    layers: Sequence[Array],
    spectrum: Spectrum,
    *,
    kind: str,
) -> None:
    """Write a figure in the format ``kind``: the panels above, the layers and spectrum below."""
    from matplotlib.figure import Figure

    width, height = panels[0].image.size
    is_wide = width >= height
    across = 3 if is_wide else 6
    down = math.ceil(len(panels) / across)
    aspect = np.clip(height / width, 0.2, 2.5)  # a strip must not make the sheet a strip too
    top_height = down * (SHEET_WIDTH / across * aspect + TITLE_HEIGHT)
    figure = Figure((SHEET_WIDTH, top_height + BOTTOM_HEIGHT), dpi=130, layout="constrained")
    heights = [top_height, BOTTOM_HEIGHT]
    top, bottom = figure.subfigures(2, 1, height_ratios=heights, squeeze=False).flat

    _draw_panels(top, panels, grid=(down, across), fontsize=11 if is_wide else 9)
    bottom_left, bottom_right = bottom.subfigures(1, 2)
    _draw_layers(bottom_left, layers, grid=(2, LAYERS // 2) if is_wide else (1, LAYERS))
    _draw_spectrum(bottom_right, spectrum)

    options: dict[str, Any] = {}
    if kind == "png":
        options["pil_kwargs"] = {"compress_level": 3}  # quicker than the default
    figure.savefig(file, format=kind, **options)


def _draw_panels(
    figure: SubFigure, panels: Sequence[Panel], *, grid: tuple[int, int], fontsize: int
) -> None:
    for ax, panel in zip(_picture_axes(figure, grid, len(panels)), panels, strict=True):
        ax.imshow(panel.image)
        ax.set_title(panel.caption, fontsize=fontsize)


def _draw_layers(figure: SubFigure, layers: Sequence[Array], *, grid: tuple[int, int]) -> None:
    figure.suptitle("The first rank-one layers: red adds, blue takes away", fontsize=11)
    for index, ax in enumerate(_picture_axes(figure, grid, len(layers))):
        largest = float(abs(layers[index]).max()) or 1
        ax.imshow(layers[index], cmap="RdBu_r", vmin=-largest, vmax=largest)
        ax.set_title(f"layer {index + 1}", fontsize=9)


def _picture_axes(figure: SubFigure, grid: tuple[int, int], count: int) -> list[Axes]:
    """Make a grid of axes without ticks. Return the first ``count``, and hide the others."""
    axes = list(figure.subplots(*grid, squeeze=False).flat)
    for index, ax in enumerate(axes):
        ax.set(xticks=[], yticks=[], visible=index < count)
        ax.spines[:].set_color(GREY)
    return axes[:count]


def _draw_spectrum(figure: SubFigure, spectrum: Spectrum) -> None:
    """Draw the running sum of the singular values, and the line from which the knee is furthest."""
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    values, marked_ranks, knee = spectrum
    shares = np.append(0, values.cumsum()) / (values.sum() or 1)
    figure.suptitle("The cumulative sum of the singular values", fontsize=11)
    ax = figure.subplots()
    ax.plot([0, len(values)], [0, 1], ":", color=GREY)
    ax.plot(shares, color=BLUE)
    ax.plot(marked_ranks, shares[marked_ranks], "o", color=BLUE, markersize=4)
    ax.plot(knee, shares[knee], "o", color=ORANGE)
    ax.annotate(
        f"knee at rank {knee}",
        xy=(knee, shares[knee]),
        xytext=(8, -14),
        textcoords="offset points",
        color=ORANGE,
    )
    ax.set(xlabel="rank", xlim=(0, len(values)), ylim=(0, 1.04))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.yaxis.set_major_formatter(PercentFormatter(xmax=1))
    ax.spines[["top", "right"]].set_visible(False)
