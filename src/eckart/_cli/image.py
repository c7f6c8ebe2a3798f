"""``eckart image``: compress, decompress, denoise and ranks, on one file or on several."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Group, Parameter

from eckart._base import endings
from eckart._base.memory import as_bytes
from eckart._cli import printing
from eckart._cli.batch import Batch, Outcome
from eckart._cli.options import DISPLAY, OUTPUT, RANK, Display
from eckart._cli.parsing import read_with

if TYPE_CHECKING:
    from eckart._apps.image.conversion import Compressed


def _byte_count(text: str) -> int:
    count = as_bytes(text)
    if count is None:
        raise ValueError(text)
    return count


def _ranks(text: str) -> list[int]:
    return [int(part) for part in text.replace(",", " ").split()]


_TARGET = Parameter(group=Group("target (default: --quality 75)"))
_BYTE_COUNT = read_with(_byte_count, advice="Give a size such as 20000 or 20kB.")
_RANKS = read_with(_ranks, advice="Give whole numbers, such as 1,5,20.")

type Inputs = Annotated[list[Path], Parameter(metavar="INPUT", help="one file or several")]
# This is text, since a path would lose the slash that marks a folder.
type FileOrFolder = Annotated[str | None, OUTPUT, Parameter(metavar="PATH")]
type Force = Annotated[bool, Parameter(help="replace files that -o does not name one by one")]


def compress(
    inputs: Inputs,
    /,
    *,
    output: FileOrFolder = None,
    force: Force = False,
    psnr: Annotated[float | None, _TARGET, Parameter(metavar="DB")] = None,
    quality: Annotated[float | None, _TARGET, Parameter(metavar="Q")] = None,
    max_bytes: Annotated[int | None, _TARGET, _BYTE_COUNT] = None,
    rank: Annotated[int | None, _TARGET, RANK] = None,
    display: Display = DISPLAY,
) -> None:
    """Write each image as an .eck file, and say what JPEG would need.

    Parameters
    ----------
    output
        a file or a folder (default: NAME.eck beside each input)
    psnr
        always reached; inf loses nothing
    quality
        from 1 to 100, on about JPEG's scale
    max_bytes
        never exceeded; such as 20000 or 20kB
    rank
        the textbook's factors, which take far more
    """
    from eckart._apps.image.codec import Target
    from eckart._apps.image.conversion import compress_file

    target = Target(psnr=psnr, quality=quality, max_bytes=max_bytes, rank=rank)

    def convert(source: Path, destination: Path) -> Outcome:
        compressed = compress_file(source, destination, target)
        facts = compressed.size._asdict() | {
            "bytes": compressed.file_bytes,
            "psnr": _finite(compressed.psnr),
            "jpeg_bytes": compressed.jpeg_bytes,
        }
        return Outcome(_describe_compression(compressed), facts)

    batch = Batch.plan(inputs, output, kind=endings.ECK, ending=".eck", force=force)
    batch.run(convert, display)


def decompress(
    inputs: Inputs,
    /,
    *,
    output: FileOrFolder = None,
    force: Force = False,
    display: Display = DISPLAY,
) -> None:
    """Turn each .eck file back into an image.

    Parameters
    ----------
    output
        a file or a folder (default: NAME.png beside each input)
    """
    from eckart._apps.image.conversion import decompress_file

    def convert(source: Path, destination: Path) -> Outcome:
        size = decompress_file(source, destination, note=printing.print_note)
        return Outcome(f"{size.width:,} x {size.height:,} pixels.", size._asdict())

    batch = Batch.plan(inputs, output, kind=endings.PICTURE, ending=".png", force=force)
    batch.run(convert, display)


def denoise(
    inputs: Inputs,
    /,
    *,
    output: FileOrFolder = None,
    force: Force = False,
    sigma: float | None = None,
    display: Display = DISPLAY,
) -> None:
    """Write each image again without its noise.

    Parameters
    ----------
    output
        a file or a folder (default: NAME-denoised.png beside each input)
    sigma
        in the pixels' units (default: estimated)
    """
    from eckart._apps.image.conversion import denoise_file

    def convert(source: Path, destination: Path) -> Outcome:
        denoised = denoise_file(source, destination, sigma=sigma, note=printing.print_note)
        level = "an estimated sigma" if sigma is None else "sigma"
        facts = denoised.size._asdict() | {"sigma": denoised.sigma}
        return Outcome(f"Removed noise of {level} {denoised.sigma:.3g}.", facts)

    batch = Batch.plan(inputs, output, kind=endings.PICTURE, ending="-denoised.png", force=force)
    batch.run(convert, display)


def ranks(
    inputs: Inputs,
    /,
    *,
    output: FileOrFolder = None,
    force: Force = False,
    rank: Annotated[list[int] | None, _RANKS, Parameter(metavar="K,K")] = None,
    display: Display = DISPLAY,
) -> None:
    """Draw each image at several ranks.

    Parameters
    ----------
    output
        a file or a folder (default: NAME-ranks.png beside each input)
    rank
        default: up to the knee
    """
    from eckart._apps.image.conversion import draw_ranks

    def convert(source: Path, destination: Path) -> Outcome:
        sheet = draw_ranks(source, destination, rank)
        lines = [f"The knee is at rank {sheet.knee}."]
        shown = []
        for stage in sheet.stages:
            lines.append(f"  {stage.caption}")
            shown.append({"rank": stage.rank, "psnr": _finite(stage.psnr), "bytes": stage.bytes})
        facts = sheet.size._asdict() | {"knee": sheet.knee, "ranks": shown}
        return Outcome("\n".join(lines), facts)

    batch = Batch.plan(inputs, output, kind=endings.SHEET, ending="-ranks.png", force=force)
    batch.run(convert, display)


def _describe_compression(compressed: Compressed) -> str:
    """Say how large and how faithful a file is, and how JPEG and the original compare."""
    size = f"{compressed.file_bytes:,} bytes ({compressed.bits_per_pixel:.3g} bits a pixel)"
    fidelity = "without loss" if compressed.psnr == math.inf else f"PSNR {compressed.psnr:.2f} dB"
    sentences = [f"{size}, {fidelity}."]
    if compressed.jpeg_bytes:
        sentences.append(f"JPEG needs {compressed.jpeg_bytes:,} bytes for that.")
    elif compressed.fits_jpeg:
        sentences.append("JPEG cannot match that.")
    if compressed.file_bytes > compressed.original_bytes:
        sentences.append(f"The original is smaller, at {compressed.original_bytes:,} bytes.")
    return " ".join(sentences)


def _finite(psnr: float) -> float | None:
    """JSON has no infinity, so a picture without loss gets null."""
    return None if psnr == math.inf else psnr
