"""Packed and missing values, as sections 2.5.1 and 8.1 of the CF conventions describe them."""

from __future__ import annotations

import base64
import struct
from dataclasses import dataclass
from typing import Any

import numpy as np

from eckart._base.types import Array, DType, result_type
from eckart._io.formats.nodes import Node, as_texts, text_attribute

# What NetCDF puts where nothing was written. Bytes are exempt, since all their values are in use.
DEFAULT_FILLS = {
    "i2": -32767,
    "u2": 65535,
    "i4": -2147483647,
    "u4": 4294967295,
    "i8": -9223372036854775806,
    "u8": 18446744073709551614,
    "f4": 9.969209968386869e36,
    "f8": 9.969209968386869e36,
}


@dataclass(frozen=True)
class Coding:
    """How the stored numbers stand for the true ones. By default they are the true ones."""

    stored: DType
    """The type as which the stored bits are meant."""
    scale: float = 1.0
    offset: float = 0.0
    marks: tuple[Any, ...] = ()
    """The stored values that mean a gap."""
    limits: tuple[Any, Any] | None = None
    """The least and the greatest stored value that is valid."""

    @property
    def is_packed(self) -> bool:
        return (self.scale, self.offset) != (1, 0)

    @property
    def changes_values(self) -> bool:
        return bool(self.is_packed or self.marks or self.limits)

    @property
    def dtype(self) -> DType:
        """The type of the true numbers."""
        return result_type(self.stored) if self.changes_values else self.stored

    def decode(self, block: Array) -> Array:
        """Return the true numbers, with NaN for each gap."""
        block = block.view(self.stored)
        if not self.changes_values:
            return block
        values = block.astype(self.dtype)
        with np.errstate(all="ignore"):  # a mark may overflow, and is replaced next
            if self.is_packed:
                values *= self.scale
                values += self.offset
            for mark in self.marks:
                values[block == mark] = np.nan
            if self.limits is not None:
                least, greatest = self.limits
                values[(block < least) | (block > greatest)] = np.nan
        return values


def coding_of(node: Node) -> Coding:
    """Read an array's coding from its attributes."""
    declared = np.dtype(node.dtype)
    if declared.kind not in "iuf":
        return Coding(declared)
    stored = _with_meant_sign(declared, text_attribute(node, "_Unsigned").lower())
    [scale] = _numbers(node, "scale_factor") or [1.0]
    [offset] = _numbers(node, "add_offset") or [0.0]
    if not np.isfinite([scale, offset]).all() or scale == 0:
        raise ValueError(f"its scale_factor is {scale} and its add_offset is {offset}")

    fills = _fill_values(node, has_default=stored == declared)
    marks = [_as_stored(mark, declared, stored) for mark in fills + _numbers(node, "missing_value")]
    limits = _limits(node, stored, float(scale), float(offset))
    usable_marks = tuple(mark for mark in marks if not np.isnan(mark))
    return Coding(stored, float(scale), float(offset), usable_marks, limits)


def _with_meant_sign(declared: DType, unsigned: str) -> DType:
    """Classic NetCDF has only signed integers, and OPeNDAP only unsigned bytes."""
    kind = {"true": "u", "false": "i"}.get(unsigned)
    if kind is None or declared.kind == "f":
        return declared
    return np.dtype(f"{kind}{declared.itemsize}").newbyteorder(declared.byteorder)


def _numbers(node: Node, name: str) -> list[Any]:
    """Return an attribute's numbers, each in its own type. Some programs write them as text."""
    values = np.ravel(node.attrs.get(name, []))
    if values.dtype.kind in "iuf":
        return list(values)
    numbers = map(_parse, as_texts(values))
    return [number for number in numbers if number is not None]


def _parse(text: str) -> float | None:
    """Read a number, also in the base 64 in which xarray writes a fill value for Zarr 3."""
    try:
        if text.endswith("="):
            return float(struct.unpack("<d", base64.b64decode(text))[0])
        return float(text.removesuffix("f"))
    except (ValueError, struct.error):
        return None


def _fill_values(node: Node, has_default: bool) -> list[Any]:
    """Find the fill value, wherever the format keeps it."""
    if "_FillValue" in node.attrs:
        return _numbers(node, "_FillValue")
    if "_ARRAY_DIMENSIONS" in node.attrs:  # xarray's mark in Zarr 2, whose fill value it uses
        fill = getattr(node, "fill_value", None)
        return [] if fill is None else [fill]
    default = DEFAULT_FILLS.get(np.dtype(node.dtype).str[1:])
    if has_default and default is not None and getattr(node, "fillvalue", None) == default:
        return [default]
    return []


def _as_stored(value: Any, declared: DType, stored: DType) -> Any:
    """Give an attribute's value as it would be stored: rounded, or with the sign that is meant."""
    if stored.kind == "f":
        with np.errstate(over="ignore"):
            return stored.type(value)
    if stored == declared or not isinstance(value, np.integer):
        return value
    limits = np.iinfo(declared)
    return value.astype(stored) if limits.min <= value <= limits.max else value


def _limits(node: Node, stored: DType, scale: float, offset: float) -> tuple[Any, Any] | None:
    """Find the range of valid values, in stored units."""
    bounds = _numbers(node, "valid_range")
    if len(bounds) != 2:
        bounds = [next(iter(_numbers(node, name)), None) for name in ("valid_min", "valid_max")]
    given = [bound for bound in bounds if bound is not None]
    if not given:
        return None
    least = -np.inf if bounds[0] is None else _as_stored(bounds[0], node.dtype, stored)
    greatest = np.inf if bounds[1] is None else _as_stored(bounds[1], node.dtype, stored)
    is_packed = (scale, offset) != (1, 0)
    if is_packed and stored.kind != "f" and not isinstance(given[0], np.integer):
        # Floats beside packed integers are in true units, as in NCEP's reanalyses.
        ends = np.sort((np.array([least, greatest], float) - offset) / scale)
        least, greatest = ends.round()
    return least, greatest
