"""The pages that --help prints."""

import pytest

from eckart._cli.commands import PROGRAM, Menu
from eckart._cli.parsing import described_arguments


def test_a_commands_page(shell, monkeypatch):
    monkeypatch.setenv("COLUMNS", "70")
    assert shell("eckart ratings recommend -h").out.splitlines() == [
        "usage: eckart ratings recommend MODEL [USER...] [OPTIONS]",
        "",
        "list the best items for some users, for all, or for a new one",
        "",
        "positional arguments:",
        "  MODEL                   an .npz that fit saved",
        "  USER                    default: all",
        "",
        "options:",
        "  -n, --top N             how many to list (default: 10)",
        "  -o, --output FILE       .csv, .tsv, .xlsx, .parquet, or - for",
        "                          standard output",
        "  --rated, --liked ITEM[=RATING]",
        "                          by a new user",
        "  --by {interest,rating}  what to rank by (default: interest)",
        "  --among ITEM            list only these; may be repeated",
        "  --among-file FILE       or those in this table",
        "  --exclude ITEM          never list these",
        "  --exclude-file FILE     or those in this table",
        "  --repeats, --no-repeats",
        "                          list what a user has had (default: as the",
        "                          log shows)",
        "",
        "every command:",
        "  --json                  print one JSON object",
        "  --progress, --no-progress",
        "                          default: in a terminal",
        "  -h, --help              show this help",
        "  --version               show the version",
        "",
        "example:",
        "  eckart ratings recommend model.npz --rated Alien=5 --rated Amelie=1",
    ]


def test_the_usage_names_a_required_option(shell):
    usage = shell("eckart documents add --help").out.splitlines()[0]
    assert usage == "usage: eckart documents add MODEL CORPUS... -o FILE [OPTIONS]"


def test_a_menu_lists_its_commands(shell, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    page = shell("eckart --help").out
    for word, entry in PROGRAM.entries.items():
        assert f"\n  {word:<12}{entry.summary}\n" in page


@pytest.mark.parametrize("word", PROGRAM.entries)
def test_every_argument_is_described(word):
    entry = PROGRAM.entries[word]
    commands = entry.entries.values() if isinstance(entry, Menu) else [entry]
    for command in commands:
        arguments = described_arguments(command.load())
        assert [each.name for each in arguments if each.show and not each.parameter.help] == []
