"""An image as a grid of blocks, and that grid cut into tiles."""

import math
from itertools import pairwise
from typing import NamedTuple

from eckart._apps.image.transform import BLOCK
from eckart._base.types import Array


class Tile(NamedTuple):
    """A rectangle of blocks."""

    rows: slice
    columns: slice

    def blocks_of(self, coefficients: Array) -> Array:
        """Return the tile's part of an array whose last two axes count blocks, as a view."""
        return coefficients[..., self.rows, self.columns]

    def pixels_of(self, pixels: Array) -> Array:
        """Return the tile's part of an array whose first two axes count pixels, as a view."""
        rows = slice(BLOCK * self.rows.start, BLOCK * self.rows.stop)
        columns = slice(BLOCK * self.columns.start, BLOCK * self.columns.stop)
        return pixels[rows, columns]

    def within(self, outer: Tile) -> Tile:
        """Return the same blocks, counted from the corner of a tile that contains them."""
        top = outer.rows.start
        left = outer.columns.start
        rows = slice(self.rows.start - top, self.rows.stop - top)
        columns = slice(self.columns.start - left, self.columns.stop - left)
        return Tile(rows, columns)


class Grid:
    """The blocks that cover colour channels of this shape. The last ones may overhang."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        rows, columns, planes = shape
        self.rows = math.ceil(rows / BLOCK)
        self.columns = math.ceil(columns / BLOCK)
        self.coefficient_shape = (planes, BLOCK, BLOCK, self.rows, self.columns)

    def tiles(self, max_side: int) -> list[Tile]:
        """Cut the grid into tiles of nearly equal size, and list them by rows."""
        row_spans = _even_spans(self.rows, max_side)
        column_spans = _even_spans(self.columns, max_side)
        return [Tile(rows, columns) for rows in row_spans for columns in column_spans]

    def with_neighbours(self, tile: Tile) -> Tile:
        """Widen a tile by the blocks around it, which lapping and smoothing reach into."""
        rows = slice(max(tile.rows.start - 1, 0), min(tile.rows.stop + 1, self.rows))
        columns = slice(max(tile.columns.start - 1, 0), min(tile.columns.stop + 1, self.columns))
        return Tile(rows, columns)


def _even_spans(length: int, max_length: int) -> list[slice]:
    """Cut a length into the fewest spans, at the places that docs/eck-format.md fixes."""
    count = math.ceil(length / max_length)
    cuts = [length * i // count for i in range(count + 1)]
    return [slice(start, stop) for start, stop in pairwise(cuts)]
