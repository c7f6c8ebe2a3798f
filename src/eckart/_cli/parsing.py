"""Filling a command's signature from its arguments, with Cyclopts.

Cyclopts prints through Rich, whose import takes a tenth of a second. So it only parses here, and
eckart prints the help and the errors itself.
"""

from collections.abc import Callable, Sequence
from inspect import BoundArguments
from pathlib import Path
from typing import Any, get_args, get_origin

from cyclopts import (
    App,
    ArgumentCollection,
    CycloptsError,
    Group,
    Parameter,
    Token,
    UnusedCliTokensError,
    ValidationError,
    convert,
)

from eckart._cli.commands import UsageError
from eckart._cli.files import as_path, expand_wildcards

# Stands in for the Rich console that Cyclopts would make for each error, though it prints none.
_NO_CONSOLE: Any = object()


def parse(function: Callable[..., None], arguments: list[str]) -> BoundArguments:
    """Convert the arguments into a call of ``function``, with every default filled in."""
    try:
        _, call, _ = _app(function).parse_args(arguments, error_console=_NO_CONSOLE)
    except UnusedCliTokensError as error:
        surplus = " ".join(error.unused_tokens or ())
        raise UsageError(f"Too many arguments: {surplus}.") from None
    except CycloptsError as error:
        raise UsageError(str(error)) from None
    call.apply_defaults()
    return call


def described_arguments(function: Callable[..., None]) -> ArgumentCollection:
    """List what ``function`` takes, each with its description from the docstrings."""
    return _app(function).assemble_argument_collection(parse_docstring=True)


def read_with(reader: Callable[[str], object], advice: str) -> Parameter:
    """Have ``reader`` convert an option's text. After a ValueError, the user gets ``advice``."""

    def converter(_hint: object, tokens: Sequence[Token]) -> object:
        return _read(tokens[-1], reader, advice)  # of a repeated option, the last counts

    return Parameter(converter=converter, n_tokens=1)


def _read(token: Token, reader: Callable[[str], object], advice: str) -> object:
    try:
        return reader(token.value)
    except ValueError:
        raise ValidationError(value=token.value, exception_message=advice) from None


def _convert_literally(hint: Any, tokens: Sequence[Token]) -> object:
    """Convert as Cyclopts does, but take the user at their word.

    Left to itself, it rounds 2.5 to a whole number, and makes one path of ``-`` and ``./-``. It
    also reads a column or file called "none" as None, but any converter of one's own stops that.
    """
    if get_origin(hint) in (list, tuple):
        element = get_args(hint)[0]
        if _is_path(element):
            names = [name for token in tokens for name in expand_wildcards(token.value)]
            return get_origin(hint)(element(as_path(name)) for name in names)
        return get_origin(hint)(_convert_literally(element, [token]) for token in tokens)
    if hint is int:
        return _read(tokens[0], int, advice="Give a whole number.")
    if _is_path(hint):
        return hint(as_path(tokens[0].value))
    return convert(hint, tokens)


def _is_path(hint: Any) -> bool:
    return isinstance(hint, type) and issubclass(hint, Path)


_EVERY_PARAMETER = Parameter(
    converter=_convert_literally,
    allow_repeating=True,  # the last value counts, so that a shell alias can be overruled
    negative_bool=(),  # --no-x exists only where an option asks for it
    negative_iterable=(),
    json_list=False,  # a bracket may begin a file's name
)


def _app(function: Callable[..., None]) -> App:
    """Make an application of one command. `main` has already looked for --help and --version."""
    return App(
        default_command=function,
        default_parameter=_EVERY_PARAMETER,
        group_arguments=Group("positional arguments"),
        group_parameters=Group("options"),
        help_flags=(),
        version_flags=(),
        print_error=False,
        exit_on_error=False,
    )
