"""Bytes to a grid of cells. Every reader gets its cells from here."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from statistics import median_low
from typing import Any

import charset_normalizer
import numpy as np

from examlens.errors import InputError
from examlens.readers import limits
from examlens.readers.cells import Column, cell_text
from examlens.readers.delimited import bulk_columns, find_delimiter, parse_rows
from examlens.readers.source import ZIP_SIGNATURE, Source
from examlens.readers.table import Table
from examlens.readers.workbook import XLS_SIGNATURE, read_sheets

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]
_TOP_ROWS = 60
_BULK_CHARACTERS = 200_000


@dataclass
class Grid:
    """The cells of one sheet or text file, before anything is known about its layout."""

    name: str
    sheet: str | None = None
    cells: list[list[Any]] = field(default_factory=list, repr=False)
    """A workbook's rows. Text is parsed only when the header's place is known."""
    text: str = field(default="", repr=False)
    lines: int = 0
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

    @property
    def ends_abruptly(self) -> bool:
        """Whether the text stops in a row that is shorter than the others."""
        last = self.text[max(map(self.text.rfind, "\r\n")) + 1 :]
        if not last or '"' in last:
            return False
        return 1 < len(last.split(self.delimiter)) < median_low(map(len, self.top.values()))

    def table(self, header_row: int, decimal: str | None = None, *, named: bool = True) -> Table:
        """The rows under a header, which is blank unless `named`, less empty rows and columns."""
        header = self.top[header_row] if named else []
        cells = None
        if self.delimiter is not None and len(self.text) > _BULK_CHARACTERS:
            cells = bulk_columns(
                self.text, self.lines, self.delimiter, self.top, header_row, decimal
            )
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
            for number, row in enumerate(parse_rows(self.text, self.delimiter), 1):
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
        text, delimiter = text[declared.end() :], declared[1]
    else:
        delimiter = find_delimiter(text[:_BULK_CHARACTERS])
    if text.endswith((f"{delimiter}\n", f"{delimiter}\r\n")):
        text = text.rstrip(f"{delimiter}\r\n") + "\n"  # Spreadsheets may add a million empty rows.
    lines = text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)
    limits.require(source.name, lines, limits.ROWS, "rows")
    if len(text) > limits.CELLS:
        limits.require(source.name, lines + text.count(delimiter), limits.CELLS, "cells")
    return Grid(source.name, text=text, lines=lines, delimiter=delimiter)


def _implausibility(match: charset_normalizer.CharsetMatch) -> tuple[bool, ...]:
    """The library ranks by how prose looks, which says little about a table of numbers."""
    text = str(match)
    return "\0" in text, "\n" not in text and "\r" not in text, match.encoding != "utf_8"
