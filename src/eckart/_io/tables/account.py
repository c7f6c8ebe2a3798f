"""What became of each line of a file: it is header, data, blank, or set aside with a reason."""

from __future__ import annotations

from dataclasses import dataclass, field

MAX_QUOTED = 3  # lines that a note names, for each reason


@dataclass
class _SetAside:
    """The lines that were set aside for one reason."""

    count: int = 0
    first_lines: list[int] = field(default_factory=list)
    example: str = ""


@dataclass
class Account:
    """Counts of a file's lines, which are numbered from 1."""

    total: int = 0
    header: int = 0
    data: int = 0
    blank: int = 0
    _by_reason: dict[str, _SetAside] = field(default_factory=dict)

    def set_aside(self, line: int, text: str, reason: str, span: int = 1) -> None:
        """Record a row of ``span`` lines. The reason completes "Set aside line 3, ..."."""
        entry = self._by_reason.setdefault(reason, _SetAside(example=text))
        entry.count += span
        room = MAX_QUOTED - len(entry.first_lines)
        entry.first_lines.extend(range(line, line + min(span, room)))

    def sentences(self) -> list[str]:
        """Give a sentence for each reason, and one with all the counts."""
        sentences = [_describe(entry, reason) for reason, entry in self._by_reason.items()]
        counts = {
            "header": self.header,
            "data": self.data,
            "blank": self.blank,
            "set aside": sum(entry.count for entry in self._by_reason.values()),
        }
        parts = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
        return [*sentences, f"Read {counted(self.total, 'line')}: {parts}."]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _describe(entry: _SetAside, reason: str) -> str:
    lines = ", ".join(map(str, entry.first_lines))
    unnamed = entry.count - len(entry.first_lines)
    if unnamed:
        lines += f" and {unnamed:,} more"
    plural = "s" if entry.count > 1 else ""
    example = f" ({shortened(entry.example)})" if entry.example else ""
    return f"Set aside line{plural} {lines}{example}, {reason}."


def shortened(text: str, most: int = 40) -> str:
    """Quote the start of a user's text."""
    return repr(text if len(text) <= most else text[: most - 3] + "...")
