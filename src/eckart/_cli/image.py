"""``eckart image``: compress, decompress, denoise and ranks, on one file or on several."""

from __future__ import annotations

import argparse
import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eckart._base.errors import InputError
from eckart._base.memory import as_bytes
from eckart._cli import files
from eckart._cli.output import say

if TYPE_CHECKING:
    from eckart._io.images.picture import Picture

SUMMARY = "compress, decompress or denoise images, or show one at several ranks"
EXAMPLE = "eckart image compress photo.png --psnr 34 -o photo.eck"

Outcome = tuple[str, dict[str, Any]]
"""A line for people, and facts for --json."""


def size(text: str) -> int:
    if (count := as_bytes(text)) is None:
        raise ValueError(text)
    return count


def ranks(text: str) -> list[int]:
    return [int(part) for part in text.replace(",", " ").split()]


class Compress:
    SUMMARY = "write an .eck file, and say what JPEG would need"
    EXAMPLE = "eckart image compress *.png --max-bytes 50kB -o small/"

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        _add_files(parser, ".eck")
        add = parser.add_argument_group("target (default: --quality 75)").add_argument
        add("--psnr", type=float, metavar="DB", help="always reached; inf loses nothing")
        add("--quality", type=float, metavar="Q", help="from 1 to 100, on about JPEG's scale")
        add("--max-bytes", type=size, metavar="N", help="never exceeded; such as 20000 or 20kB")
        add("--rank", type=int, metavar="K", help="the textbook's factors, which take far more")

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        from eckart._apps.image import codec
        from eckart._apps.image.jpeg import fits_jpeg, jpeg_bytes
        from eckart._base.files import whole_file
        from eckart._io.images.files import FORMATS, read_picture
        from eckart._io.images.picture import psnr_of, squared_error

        target = codec.Target(options.psnr, options.quality, options.max_bytes, options.rank)

        def work(source: Path, output: Path) -> Outcome:
            if output.suffix.lower() in FORMATS:
                raise InputError(f"{output} would not be what its ending says. End it in .eck.")
            picture = read_picture(source)
            data, colour = codec.compress(picture, target), picture.split()[0]
            psnr = psnr_of(squared_error(colour, codec.decompress(data).split()[0]), colour)
            with whole_file(output) as file:
                file.write(data)
            jpeg, pixels = jpeg_bytes(colour, psnr), math.prod(colour.shape[:2])
            line = f"{len(data):,} bytes ({8 * len(data) / pixels:.3g} bits a pixel), "
            line += "without loss." if psnr == math.inf else f"PSNR {psnr:.2f} dB."
            if jpeg:
                line += f" JPEG needs {jpeg:,} bytes for that."
            elif fits_jpeg(colour):
                line += " JPEG cannot match that."
            if len(data) > source.stat().st_size:
                line += f" The original is smaller, at {source.stat().st_size:,} bytes."
            facts = {"bytes": len(data), "psnr": _finite(psnr), "jpeg_bytes": jpeg}
            return line, _facts(picture) | facts

        _for_each(options, work)


class Decompress:
    SUMMARY = "turn an .eck file back into a PNG, or another format"
    EXAMPLE = "eckart image decompress photo.eck -o restored.png"

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        _add_files(parser, ".png")

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        from eckart._apps.image.codec import read_compressed
        from eckart._io.images.files import require_format

        def work(source: Path, output: Path) -> Outcome:
            require_format(output)
            facts = _write(output, read_compressed(source))
            return f"{facts['width']:,} x {facts['height']:,} pixels.", facts

        _for_each(options, work)


class Denoise:
    SUMMARY = "remove the noise from an image"
    EXAMPLE = "eckart image denoise night.tif -o clean.png"

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        _add_files(parser, "-denoised.png")
        parser.add_argument("--sigma", type=float, help="in the pixels' units (default: estimated)")

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        from eckart._apps.image.denoiser import denoise
        from eckart._io.images.files import read_picture, require_format

        def work(source: Path, output: Path) -> Outcome:
            require_format(output, picture := read_picture(source))
            clean, sigma = denoise(picture.split()[0], options.sigma)
            facts = _write(output, picture.with_colour(clean)) | {"sigma": sigma}
            estimated = "an estimated " if options.sigma is None else ""
            return f"Removed noise of {estimated}sigma {sigma:.3g}.", facts

        _for_each(options, work)


class Ranks:
    SUMMARY = "draw an image at several ranks, as one sheet or as an animated .gif"
    EXAMPLE = "eckart image ranks photo.png --rank 1,5,20,100 -o ranks.png"

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        _add_files(parser, "-ranks.png")
        meaning = "default: up to the knee"
        parser.add_argument("--rank", "--ranks", type=ranks, metavar="K,K", help=meaning)

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        from eckart._apps.image.sheet import draw
        from eckart._io.images.files import read_picture

        def work(source: Path, output: Path) -> Outcome:
            stages, knee = draw(picture := read_picture(source), output, options.rank)
            shown = [{"rank": s.rank, "psnr": _finite(s.psnr), "bytes": s.bytes} for s in stages]
            line = "\n  ".join(
                [f"The knee is at rank {knee}.", *(stage.caption for stage in stages)]
            )
            return line, _facts(picture) | {"knee": knee, "ranks": shown}

        _for_each(options, work)


COMMANDS = {"compress": Compress, "decompress": Decompress, "denoise": Denoise, "ranks": Ranks}


def _add_files(parser: argparse.ArgumentParser, ending: str) -> None:
    add = parser.add_argument
    add("inputs", type=Path, nargs="+", metavar="INPUT", help="one file or several")
    meaning = f"a file or a folder (default: NAME{ending} beside each input)"
    add("-o", "--output", metavar="PATH", help=meaning)
    add("--force", action="store_true", help="replace files that -o does not name one by one")
    parser.set_defaults(ending=ending)


def _outputs(options: argparse.Namespace) -> list[Path]:
    inputs, given = options.inputs, options.output
    folder = given and (len(inputs) > 1 or given.endswith(("/", "\\")) or Path(given).is_dir())
    if given and not folder:
        return [Path(given)]
    if given and not Path(given).is_dir():
        if Path(given).suffix and not given.endswith(("/", "\\")):
            raise InputError(f"Several inputs cannot all become {given}. Give a folder for -o.")
        try:
            Path(given).mkdir()
        except OSError as error:
            raise InputError(f"Cannot make the folder {given}: {error.strerror}.") from error
    outputs = [Path(given or path.parent, path.stem + options.ending) for path in inputs]
    # Decompressing photo.eck must not quietly replace the photo.png that it was made from.
    if not options.force and (taken := [path for path in outputs if path.exists()]):
        raise InputError(f"{taken[0]} exists. Name another output with -o, or add --force.")
    return outputs


def _for_each(options: argparse.Namespace, work: Callable[[Path, Path], Outcome]) -> None:
    """A bad file among several is reported, and does not stop the others."""
    outputs, results, several = _outputs(options), [], len(options.inputs) > 1
    files.require_outputs(outputs, options.inputs)
    for source, output in zip(options.inputs, outputs, strict=True):
        try:
            line, facts = work(source, output)
        except InputError as error:
            if not several:
                raise
            say([f"eckart: {error}" if str(source) in str(error) else f"eckart: {source}: {error}"])
            continue
        results.append({"input": str(source), "output": str(output)} | facts)
        if not options.json:
            print(f"{output}: {line}", flush=True)
    if options.json:
        print(json.dumps({"files": results} if several else results[0]))
    if failed := len(outputs) - len(results):
        raise InputError(f"{failed} of {len(outputs)} files failed.")


def _write(output: Path, picture: Picture) -> dict[str, Any]:
    from eckart._io.images.files import losses, write_picture

    write_picture(output, picture)
    say(losses(output, picture))
    return _facts(picture)


def _facts(picture: Picture) -> dict[str, Any]:
    height, width, *channels = picture.pixels.shape
    return {
        "width": width,
        "height": height,
        "channels": math.prod(channels),
        "bits": 8 * picture.pixels.itemsize,
    }


def _finite(psnr: float) -> float | None:
    return None if psnr == math.inf else psnr
