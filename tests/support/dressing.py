"""Clean tables of each kind, and the ways in which people and programs dress them in a file."""

import csv
import gzip
import io
import json
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.parquet

PLACES = [
    "Aarhus",
    "Bergen",
    "Córdoba",
    "Dijon",
    "Essen",
    "Faro",
    "Graz",
    "Hull",
    "Inari",
    "Jaén",
    "Köln",
    "Le Havre",
    "Malmö",
    "Nîmes",
    "Oslo",
    "Pisa",
    "Quimper",
    "Riga",
    "São Paulo",
    "Turku",
    "Ulm",
    "Vigo",
    "Wells",
    "Xanten",
    "York",
    "Zürich",
    "St. Ives",
    "Ay",
    "Ely",
    "New Ross",
]
MEASURES = [
    "height",
    "weight",
    "Größe",
    "pH",
    "rain",
    "Température",
    "speed",
    "mass (g)",
    "O2",
    "depth",
    "wind speed",
    "cost",
]
WORDS = [
    "the",
    "car",
    "road",
    "moon",
    "star",
    "bread",
    "yeast",
    "oven",
    "wheel",
    "orbit",
    "crème",
    "engine",
    "flour",
    "planet",
    "drive",
]
TITLES = [
    ["Table 3. Survey of 2024"],
    ["Measurements, by site"],
    ["Exported", "2024-03-28"],
    ["Operator", "J. Smith"],
    ["Run 7 of 12"],
    ["Source: Office of Statistics"],
]
NOTES = [
    ["Source: Office of Statistics, 2024"],
    ["* provisional"],
    ["Note:", "figures are rounded"],
    ["All values were checked twice before they were published."],
    ["(24 rows affected)"],
]
UNITS = ["cm", "kg", "°C", "mg/L", "%", "(m)", "[s]", "mm"]
STATISTICS = {
    np.nansum: ["Total", "TOTAL", "Summe", "Yekun", "Alls", ""],
    np.nanmean: ["Average", "Mean", "Moyenne", "Purata", "Meðaltal"],
    np.nanmedian: ["Median"],
    lambda A, axis: np.nanstd(A, axis, ddof=1): ["SD", "Std. Dev.", "Hajonta"],
}
GAPS = ["", "NA", "n/a", "NaN", "#N/A", "..", ":", "-", "NULL"]


@dataclass
class Sheet:
    """Cells that are text, numbers, or NaN for a gap; and what reading them must give."""

    header: list | None
    rows: list[list]
    numeric: list[int]
    digits: int = 0
    above: list[list] = field(default_factory=list)
    under_header: list[list] = field(default_factory=list)
    below: list[list] = field(default_factory=list)
    is_plain: bool = True
    """Whether it is only a header and rows, as Parquet and JSON need."""


class Dresser:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.lines = None
        """How many lines the file has, and how many of them are data."""

    def chance(self, share):
        return self.rng.random() < share

    def pick(self, options):
        options = list(options)
        return options[self.rng.integers(len(options))]

    def numbers(self, rows, columns):
        """Return a matrix of one of the usual kinds, and its number of decimals."""
        rng = self.rng
        shared = rng.normal(size=(rows, 1)) + 0.7 * rng.normal(size=(rows, columns))
        digits = self.pick([1, 2, 2, 3, 4])
        match self.pick(["near", "signed", "skewed", "mixed", "counts", "scale", "smooth"]):
            case "near":
                A = 50 + 5 * shared
            case "signed":
                A = 3 * shared
            case "skewed":
                A = np.exp(3 + shared)
            case "mixed":
                A = (5 + shared) * 10.0 ** rng.integers(0, 4, columns)
            case "counts":
                A, digits = rng.poisson(np.exp(2.5 + shared / 2)), 0
            case "scale":
                A, digits = np.clip(3 + shared, 1, 5), 0
            case "smooth":
                A, digits = rng.random((rows, columns)).cumsum(axis=1) / 9 + shared / 50, 4
        return np.round(A, digits).astype(float) + 0.0, digits

    def measurements(self, with_gaps):
        """Return a dressed sheet, its numbers, and its columns' names if they are certain."""
        count = int(self.rng.integers(8, 31))
        width = int(self.rng.integers(3, 11))
        A, digits = self.numbers(count, width)
        if with_gaps and self.chance(0.4):
            A.flat[self.rng.choice(A.size, 3, replace=False)] = np.nan
        names = self.pick(
            [self.rng.choice(MEASURES, width, replace=False).tolist()] * 4
            + [[f"x{j + 1}" for j in range(width)], [str(2010 + j) for j in range(width)], None]
        )
        if names and self.chance(0.08):
            names = [str(90_000 + 2 * j) for j in range(width)]
        labels = self.pick(
            [
                None,
                [f"S{i + 1}" for i in range(count)],
                self.rng.choice(PLACES, count, replace=False).tolist(),
                [f"{i + 1:02}/03/2024" for i in range(count)],
            ]
        )
        lead = int(labels is not None)
        header = names and [self.pick(["sample", "Name", ""])] * lead + names
        rows = [[labels[i], *row] if lead else list(row) for i, row in enumerate(A)]
        sheet = Sheet(header, rows, list(range(lead, lead + width)), digits)

        has_words = bool(names) and not names[0][0].isdigit()
        if has_words and self.chance(0.2):
            sheet.under_header.append([""] * lead + [self.pick(UNITS) for _ in range(width)])
        if lead and self.chance(0.3):
            for statistic in self.rng.permutation(list(STATISTICS))[: self.pick([1, 1, 2, 3])]:
                values = statistic(A, axis=0).round(max(digits, 2))
                sheet.below.append([self.pick(STATISTICS[statistic]), *values])
        elif has_words and self.chance(0.15):
            header.append(self.pick(["Total", "Summe", "Score"]))
            for row, total in zip(rows, np.nansum(A, axis=1).round(digits), strict=True):
                row.append(total)
            sheet.under_header = [[*row, ""] for row in sheet.under_header]
            sheet.numeric.append(lead + width)
        elif np.isnan(A).any() and self.chance(0.4):
            mark = self.pick([-999.0, -9999.0, -99999.0])
            sheet.rows = [[mark if cell != cell else cell for cell in row] for row in rows]
        return sheet, A, names

    def log(self):
        """Return a dressed sheet, and its (user, item, rating) triples."""
        count = int(self.rng.integers(15, 60))
        pairs = self.rng.choice(200, count, replace=False)
        user = self.pick([lambda u: u + 1, lambda u: f"u{u}", PLACES.__getitem__])
        item = self.pick([lambda i: 101 + i, lambda i: f"B00{i}X", lambda i: f"{PLACES[i]}, The"])
        digits = self.pick([0, 1])
        ratings = self.rng.integers(2, 11, count) / 2 if digits else self.rng.integers(1, 6, count)
        triples = [
            (user(int(pair) // 20), item(int(pair) % 20), float(rating))
            for pair, rating in zip(pairs, ratings, strict=True)
        ]
        time = self.pick([None, "17000{:05}", "2024-03-01 10:{:02}:00", "13/03/2024 9:{:02}"])
        rows = [
            [str(u), str(i), r] + [(time or "").format(n)] * bool(time)
            for n, (u, i, r) in enumerate(triples)
        ]
        header = self.pick(
            [["userId", "movieId", "rating", "timestamp"], ["USER", "ITEM", "STARS", "DATE"], None]
        )
        return Sheet(header and header[: len(rows[0])], rows, [2], digits), triples

    def corpus(self):
        """Return a dressed sheet, and its texts."""
        texts = []
        for _ in range(self.rng.integers(6, 25)):
            words = self.rng.choice(WORDS, self.rng.integers(4, 15)).tolist()
            for mark in (",", ";", ' 12"', ' "so"', " 3.5"):
                words[self.rng.integers(len(words) - 1)] += mark * self.chance(0.2)
            texts.append(" ".join(words))
        name = self.pick(["{}", "doc-{}"])
        header = self.pick([["id", "text"], ["ID", "Body"], ["No", "Review"]])
        return Sheet(
            header, [[name.format(i + 1), text] for i, text in enumerate(texts)], []
        ), texts

    def save(self, sheet, folder):
        """Add titles, notes and the like, and write the sheet in one of the formats."""
        is_plain = sheet.header and all(sheet.header) and not sheet.under_header
        form = self.pick(["text"] * 20 + ["workbook"] + ["parquet", "json"] * bool(is_plain))
        if form == "parquet":
            columns = [pa.array(cells) for cells in zip(*sheet.rows, *sheet.below, strict=True)]
            pyarrow.parquet.write_table(pa.table(columns, sheet.header), folder / "t.parquet")
            return folder / "t.parquet"
        if form == "json":
            rows = [[None if x != x else x for x in row] for row in [*sheet.rows, *sheet.below]]
            records = [dict(zip(sheet.header, row, strict=True)) for row in rows]
            (folder / "t.json").write_text(json.dumps(records, indent=self.pick([None, 1])))
            return folder / "t.json"
        lines = self._lines(sheet, has_comments=form == "text")
        return (
            self._workbook(lines, folder)
            if form == "workbook"
            else self._text(sheet, lines, folder)
        )

    def _lines(self, sheet, has_comments):
        lines = []
        if self.chance(0.3):
            is_narrow = len(sheet.rows[0]) < 4 or not sheet.header
            titles = [title for title in TITLES if len(title) == 1 or not is_narrow]
            lines += [self.pick(titles) for _ in range(self.pick([1, 1, 2]))]
            lines += [[]] * self.pick([0, 1, 1, 2])
        if has_comments and self.chance(0.1):
            lines.append(["# written by logger 2.1"])
        lines += [sheet.header] * bool(sheet.header) + sheet.under_header
        body = list(sheet.rows)
        for extra, share in (([], 0.15), (["# recalibrated here"], 0.08), (sheet.header, 0.03)):
            if extra is not None and self.chance(share):
                body.insert(self.rng.integers(2, len(body)), extra)
        lines += body + [[]] * (bool(sheet.below) and self.chance(0.3)) + sheet.below
        if self.chance(0.25):
            is_narrow = len(sheet.rows[0]) < 4
            notes = [note for note in NOTES if len(note) == 1 or not is_narrow]
            lines += [[]] + [self.pick(notes) for _ in range(self.pick([1, 2]))]
        return lines + [[]] * self.pick([0, 0, 0, 2])

    def _workbook(self, lines, folder):
        import xlsxwriter

        left = self.pick([0, 0, 1])
        with xlsxwriter.Workbook(folder / "t.xlsx", {"in_memory": True}) as book:
            page = book.add_worksheet()
            for top, cells in enumerate(lines):
                page.write_row(top, left, [None if cell != cell else cell for cell in cells])
        return folder / "t.xlsx"

    def _text(self, sheet, lines, folder):
        separator = self.pick([",", ",", ",", ";", ";", "\t", "\t", "|"])
        has_commas = self.chance(0.7 if separator == ";" else 0.1)
        style = self.pick(
            [f"{{:.{sheet.digits}f}}", "{:.10g}", "{:.10g}", f"{{:,.{sheet.digits}f}}"]
        )
        gap = self.pick(GAPS)
        is_padded = self.chance(0.4)
        trailing = [""] * self.chance(0.1)
        width = len(sheet.rows[0])

        def spelt(cell, is_summary):
            if isinstance(cell, str):
                return cell
            if cell != cell:
                return gap
            text = ("{:.10g}" if is_summary else style).format(cell)
            return text.translate({44: ".", 46: ","}) if has_commas else text

        text = io.StringIO()
        quoting = self.pick([csv.QUOTE_MINIMAL] * 4 + [csv.QUOTE_ALL])
        ending = self.pick(["\n", "\n", "\r\n", "\r\n", "\r"])
        writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending)
        for cells in lines:
            is_summary = any(cells is row for row in sheet.below)
            cells = [spelt(cell, is_summary) for cell in cells]
            if is_padded or len(cells) == width:
                cells += [""] * (width - len(cells)) + trailing
            writer.writerow(cells)
        self.lines = (len(lines), len(sheet.rows))

        content = text.getvalue()
        if lines[-1] and self.chance(0.2):
            content = content.removesuffix(ending)
        data = content.encode(self.pick(["utf-8", "utf-8", "utf-8-sig", "cp1252", "utf-16"]))
        is_packed = self.chance(0.05)
        path = folder / ("t.csv.gz" if is_packed else "t.csv")
        path.write_bytes(gzip.compress(data) if is_packed else data)
        return path
