"""Bytes to a grid of cells. Every reader gets its cells from here."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd

from examlens.columns import header_role
from examlens.errors import InputError
from examlens.readers import limits
from examlens.readers.cells import Column, cell_text
from examlens.readers.numbers import is_number
from examlens.readers.source import ZIP_SIGNATURE, Source
from examlens.readers.table import Table
from examlens.readers.workbook import XLS_SIGNATURE, read_sheets

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]
_DELIMITERS = "\t;,|"
_TOP_ROWS = 60
_BULK_CHARACTERS = 200_000
_CELL_CHARACTERS = 10_000_000
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,3})(\.\d+)?(e-\d+)?|")


@dataclass
class Grid:
    """The cells of one sheet or text file, before anything is known about its layout."""

    name: str
    sheet: str | None = None
    cells: list[list[Any]] = field(default_factory=list, repr=False)
    """A workbook's rows. Text is parsed only when the header's place is known."""
    text: str = field(default="", repr=False)
    delimiter: str | None = None

    @cached_property
    def top(self) -> dict[int, list[str]]:
        """The first rows that are not empty, by row number."""
        rows = ((n, list(map(cell_text, row))) for n, row in enumerate(self._rows(), 1) if row)
        return dict(islice(((n, row) for n, row in rows if any(row)), _TOP_ROWS))

    @property
    def size(self) -> int:
        """Roughly how many cells of a sheet are filled."""
        return sum(len(row) - row.count("") for row in self.cells)

    def table(self, header_row: int, decimal: str | None = None, *, named: bool = True) -> Table:
        """The rows under a header, which is blank unless `named`, less empty rows and columns."""
        header = self.top[header_row] if named else []
        cells = self._bulk(header_row) if len(self.text) > _BULK_CHARACTERS else None
        cells = self._columns(header_row) if cells is None else cells
        count = len(cells[0]) if cells else 0
        cells += [np.full(count, "", object)] * (len(header) - len(cells))
        header = [*header, *[""] * (len(cells) - len(header))]
        columns = [Column(column) for column in cells]
        used = [j for j, column in enumerate(columns) if header[j] or column.filled.any()]
        table = Table(
            [header[j] for j in used],
            self.name,
            [columns[j] for j in used],
            np.arange(count) + header_row + 1,
            self.delimiter,
            decimal,
        )
        return table.take(np.any([column.filled for column in columns], axis=0))

    def _rows(self) -> Iterator[list[Any]]:
        if self.delimiter is None:
            yield from self.cells
            return
        number = 0
        try:
            for number, row in enumerate(_parse(self.text, self.delimiter), 1):
                limits.require_shape(self.name, number, len(row))
                yield row
        except csv.Error as error:
            raise InputError(
                f"{self.name}, row {number + 1}: a quotation mark is never closed, so the file may "
                "be cut short. Download it again, or remove the stray mark."
            ) from error

    def _columns(self, header_row: int) -> list[Any]:
        rows = list(islice(self._rows(), header_row, None))
        width = max(map(len, rows), default=0)
        limits.require_shape(self.name, len(rows), width)
        cells = np.full((len(rows), width), "", object)
        for target, row in zip(cells, rows, strict=True):
            target[: len(row)] = row
        return list(cells.T)

    def _bulk(self, header_row: int) -> list[Any] | None:
        """A large file's columns from pandas' faster parser; None if its rows are irregular."""
        width = max(map(len, self.top.values()))
        lines = max(self.text.count("\n"), self.text.count("\r"))
        if lines > limits.ROWS or lines * width > limits.CELLS:
            return None
        body = [row for number, row in self.top.items() if number > header_row]
        header = [*self.top.get(header_row, []), *[""] * width]
        texts = [
            j
            for j in range(width)
            if header_role(header[j]) not in ("question", "total")
            or not all(_PLAIN_NUMBER.fullmatch(row[j]) for row in body if j < len(row))
        ]
        file = io.StringIO(self.text, newline="")
        for _ in islice(csv.reader(file, delimiter=self.delimiter or ","), header_row):
            pass
        try:
            frame = pd.read_csv(
                file,
                sep=self.delimiter,
                names=range(width),
                dtype=dict.fromkeys(texts, object),
                keep_default_na=False,
                na_values=[""],
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
            )
        except (ValueError, OverflowError):
            return None
        if not isinstance(frame.index, pd.RangeIndex):
            return None
        return [c.to_numpy(float if c.dtype.kind in "fi" else object) for _, c in frame.items()]


def read_grids(source: Source, sheet: str | int | None = None) -> list[Grid]:
    """One grid for a text file; for a workbook, the sheet asked for or each that has cells."""
    if source.data.startswith((ZIP_SIGNATURE, XLS_SIGNATURE)):
        sheets = read_sheets(source, sheet)
        grids = [
            Grid(f"{source.name}, sheet {name}" if len(sheets) > 1 else source.name, name, rows)
            for name, rows in sheets.items()
        ]
    else:
        grids = [_text_grid(source)]
    if not any(grid.top for grid in grids):
        raise InputError(f"{source.name} is empty. Export the grades again.")
    return [grid for grid in grids if grid.top]


def _text_grid(source: Source) -> Grid:
    matches = charset_normalizer.from_bytes(source.data, cp_isolation=_ENCODINGS, threshold=9)
    text = str(min(matches, key=_implausibility, default="\0"))
    if "\0" in text or text.lstrip()[:9].lower().startswith(
        ("%pdf", "<!doctype", "<html", "<?xml")
    ):
        raise InputError(
            f"{source.name} is not a table of text or a workbook. "
            "Export the grades as CSV or xlsx, or save the file as one from a spreadsheet."
        )
    if declared := re.match(r'"?sep=([^\w\s"]|\t)"?(?=[\r\n])', text):
        return Grid(source.name, text=text[declared.end() :], delimiter=declared[1])
    return Grid(source.name, text=text, delimiter=_delimiter(text[:_BULK_CHARACTERS]))


def _implausibility(match: charset_normalizer.CharsetMatch) -> tuple[bool, ...]:
    """The library ranks by how prose looks, which says little about a table of numbers."""
    text = str(match)
    return "\0" in text, "\n" not in text and "\r" not in text, match.encoding != "utf_8"


def _parse(text: str, delimiter: str) -> Iterator[list[str]]:
    """Rows of cells. A quotation that is still open at the end raises `csv.Error`."""
    csv.field_size_limit(max(csv.field_size_limit(), _CELL_CHARACTERS))
    # The last line is a NUL, which comes out as a row of its own unless a quotation swallows it.
    lines = (line[0] for line in re.finditer(r"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+|\Z", text))
    for row in csv.reader((x or "\0" for x in lines), delimiter=delimiter, skipinitialspace=True):
        if row == ["\0"]:
            return
        if row and row[-1].endswith("\0"):
            raise csv.Error
        yield row


def _delimiter(text: str) -> str:
    """The delimiter that splits the most rows into equally many cells."""

    def regularity(delimiter: str) -> float:
        rows: list[list[str]] = []
        with suppress(csv.Error):  # The sample may end inside a quotation.
            rows.extend(islice(filter(any, _parse(text, delimiter)), _TOP_ROWS))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths:
            return 0
        if delimiter == "," and _is_one_column([",".join(row) for row in rows]):
            return 0
        width, count = widths.most_common(1)[0]
        return (widths.total() + count) * (width**0.05 if delimiter != "," else 0.95) / len(rows)

    return max(_DELIMITERS, key=regularity)


def _is_one_column(lines: list[str]) -> bool:
    """Whether the commas are decimal: under a one-cell header, every line is one number."""
    numbers = [is_number(line.strip()) for line in lines]
    if sum(numbers) < 0.7 * (len(lines) - 1) or not any(numbers):
        return False
    first = numbers.index(True)
    if first > 0:
        return "," not in lines[first - 1]
    return not all("," in line for line in lines) or len({x.split(",")[1] for x in lines}) < 3
