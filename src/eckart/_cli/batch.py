"""Converting one file or several: naming an output for each, and going on after a bad one."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Self

from eckart._base.endings import Kind
from eckart._base.errors import InputError, printable
from eckart._cli import printing
from eckart._cli.files import as_path, check_outputs
from eckart._cli.options import Display


class Outcome(NamedTuple):
    """What there is to say about one converted file."""

    text: str
    facts: printing.Facts


class Batch(NamedTuple):
    """Files to convert, and for each the file that it becomes."""

    inputs: list[Path]
    outputs: list[Path]

    @classmethod
    def plan(
        cls, inputs: list[Path], output: str | None, *, kind: Kind, ending: str, force: bool
    ) -> Self:
        """Name and check the outputs. ``output`` is what -o says: a file, a folder, or nothing.

        Unless it is a file, each output is its input's stem and ``ending``. Only with ``force`` may
        such a name be taken already: decompressing photo.eck must not quietly replace the photo.png
        that it was made from.
        """
        if output and len(inputs) == 1 and not _names_folder(output):
            outputs = [as_path(output)]
        else:
            folder = _make_folder(output) if output else None
            outputs = [(folder or path.parent) / f"{path.stem}{ending}" for path in inputs]
            taken = [path for path in outputs if path.exists()]
            if taken and not force:
                raise InputError(f"{taken[0]} exists. Name another output with -o, or add --force.")
        check_outputs([(path, kind) for path in outputs], inputs)
        return cls(inputs, outputs)

    def run(self, convert: Callable[[Path, Path], Outcome], display: Display) -> None:
        """Convert each file. A bad one among several is reported, and does not stop the others."""
        several = len(self.inputs) > 1
        converted = []
        for source, destination in zip(self.inputs, self.outputs, strict=True):
            try:
                outcome = convert(source, destination)
            except InputError as error:
                if not several:
                    raise
                place = "" if str(source) in str(error) else f"{source}: "
                printing.print_note(f"eckart: {place}{error}")
                continue
            converted.append({"input": str(source), "output": str(destination)} | outcome.facts)
            if not display.json:
                print(f"{printable(str(destination))}: {outcome.text}", flush=True)

        if display.json:
            printing.print_json({"files": converted} if several else converted[0])
        failures = len(self.inputs) - len(converted)
        if failures:
            raise InputError(f"{failures} of {len(self.inputs)} files failed.")


def _names_folder(output: str) -> bool:
    return output.endswith(("/", "\\")) or Path(output).is_dir()


def _make_folder(output: str) -> Path:
    """Make the folder that -o names, unless it is there, or the name looks like a file's."""
    folder = Path(output)
    if folder.suffix and not _names_folder(output):
        raise InputError(f"Several inputs cannot all become {output}. Give a folder for -o.")
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {output}: {error.strerror}.") from error
    return folder
