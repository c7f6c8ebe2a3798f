"""The pages that ``--help`` prints, as plain text."""

import shutil
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from eckart._cli.commands import Command, Menu

if TYPE_CHECKING:
    from cyclopts import Argument

INDENT = "  "
WIDEST_TERM = 22  # a longer one gets a line to itself, so that it does not squeeze the rest
NARROWEST_PAGE = 50


class Row(NamedTuple):
    """A command or an option, and what it means."""

    term: str
    meaning: str


_HELP_AND_VERSION = [Row("-h, --help", "show this help"), Row("--version", "show the version")]


def help_page(name: str, entry: Command | Menu) -> str:
    """Write the help for an entry, which the user calls ``name``."""
    if isinstance(entry, Menu):
        usage = "COMMAND ..."
        commands = [Row(word, each.summary) for word, each in entry.entries.items()]
        sections = {"commands": commands, "every command": _HELP_AND_VERSION}
    else:
        from eckart._cli.parsing import described_arguments

        arguments = [each for each in described_arguments(entry.load()) if each.show]
        usage = _usage(arguments)
        sections = _sections(arguments)

    paragraphs = [f"usage: {name} {usage}", entry.summary, *_laid_out(sections)]
    paragraphs.append(f"example:\n{INDENT}{entry.example}")
    if isinstance(entry, Menu):
        paragraphs.append("Each command's --help has an example.")
    return "\n\n".join(paragraphs)


def _usage(arguments: list[Argument]) -> str:
    """Show the positional arguments and the required options, in order."""
    words = []
    for argument in arguments:
        if argument.is_positional_only():
            _, takes_several = argument.token_count()
            term = f"{_term(argument)}..." if takes_several else _term(argument)
            words.append(term if argument.required else f"[{term}]")
        elif argument.required:
            words.append(f"{min(argument.names, key=len)} {_placeholder(argument)}")
    return " ".join([*words, "[OPTIONS]"])


def _sections(arguments: list[Argument]) -> dict[str, list[Row]]:
    """Sort the arguments under their groups' titles, in the order of the signature."""
    sections: dict[str, list[Row]] = {}
    for argument in arguments:
        [group] = argument.parameter.group  # type: ignore[misc]
        row = Row(_term(argument), _meaning(argument))
        sections.setdefault(group.name, []).append(row)  # type: ignore[union-attr]
    sections["every command"] += _HELP_AND_VERSION
    return sections


def _term(argument: Argument) -> str:
    """Show how an argument is typed, such as ``-o, --output FILE``."""
    if argument.is_positional_only():
        return argument.parameter.metavar or argument.name
    short_first = sorted(argument.names, key=lambda name: name.startswith("--"))
    names = ", ".join(short_first)
    if argument.resolved_hint is bool:
        return names
    return f"{names} {_placeholder(argument)}"


def _placeholder(argument: Argument) -> str:
    """Name an option's value: as the option says, or else by its choices or its type."""
    if argument.parameter.metavar:
        return argument.parameter.metavar
    choices = argument.get_choices()
    if choices:
        return "{" + ",".join(choices) + "}"
    kind = argument.resolved_hint
    if kind is int:
        return "N"
    if isinstance(kind, type) and issubclass(kind, Path):
        return "FILE"
    return argument.name.removeprefix("--").upper()


def _meaning(argument: Argument) -> str:
    """Give an argument's description, with its default if that is a number or a word."""
    meaning = argument.parameter.help or ""
    default = argument.field_info.default
    if type(default) in (int, float, str):
        return f"{meaning} (default: {default})"
    return meaning


def _laid_out(sections: dict[str, list[Row]]) -> list[str]:
    """Set each section under its title, with the meanings of all in one column."""
    longest_term = max(len(row.term) for rows in sections.values() for row in rows)
    term_width = min(longest_term, WIDEST_TERM)
    margin = " " * (len(INDENT) + term_width + len(INDENT))
    page_width = max(shutil.get_terminal_size().columns - len(INDENT), NARROWEST_PAGE)

    paragraphs = []
    for title, rows in sections.items():
        lines = [f"{title}:"]
        for row in rows:
            start = f"{INDENT}{row.term:<{term_width}}{INDENT}"
            if len(row.term) > term_width:
                lines.append(start.rstrip())
                start = margin
            lines += textwrap.wrap(
                row.meaning, page_width, initial_indent=start, subsequent_indent=margin
            )
        paragraphs.append("\n".join(lines))
    return paragraphs
