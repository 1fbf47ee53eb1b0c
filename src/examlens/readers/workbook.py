"""The sheets of an xlsx, xls or ods workbook."""

from __future__ import annotations

import io
import re
from typing import Any

from examlens.errors import InputError
from examlens.readers import limits
from examlens.readers.source import ZIP_SIGNATURE, Source, open_archive, read_member

XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"

_FILLED_CELL = re.compile(rb"""\br=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>/]*>""")


def read_sheets(source: Source, sheet: str | int | None) -> dict[str, list[list[Any]]]:
    """The rows of the chosen sheet, or of every visible one."""
    import python_calamine as calamine

    if source.data.startswith(ZIP_SIGNATURE):
        _require_bounded(source)
    try:
        workbook = calamine.load_workbook(io.BytesIO(source.data))
        names = [
            about.name
            for about in workbook.sheets_metadata
            if about.typ == calamine.SheetTypeEnum.WorkSheet
            and (sheet is not None or about.visible == calamine.SheetVisibleEnum.Visible)
        ]
        sheets = {}
        cells = 0
        for name in names if sheet is None else [_choose(source, names, sheet)]:
            found = workbook.get_sheet_by_name(name, load_merged_cells=False)
            rows, columns = (last + 1 for last in found.end or (0, 0))
            limits.require_shape(source.name, rows, columns)
            limits.require(source.name, cells := cells + rows * columns, limits.CELLS, "cells")
            sheets[name] = found.to_python(skip_empty_area=False, preserve_errors=True)
    except (InputError, KeyboardInterrupt):
        raise
    except BaseException as error:  # A panic in the Rust parser is not an Exception.
        raise InputError(
            f"{source.name} is damaged, locked with a password, or not a workbook. "
            "Download it again, or save it as CSV."
        ) from error
    return {
        name: [[c.value if type(c) is calamine.CellError else c for c in row] for row in rows]
        for name, rows in sheets.items()
    }


def _choose(source: Source, names: list[str], sheet: str | int) -> str:
    known = {str(number): name for number, name in enumerate(names, 1)}
    known |= {name.strip().casefold(): name for name in names}
    if (wanted := str(sheet).strip().casefold()) not in known:
        raise InputError(
            f"{source.name} has no sheet {sheet!r}. Give --sheet one of: {', '.join(names)}."
        )
    return known[wanted]


def _require_bounded(source: Source) -> None:
    """The parser allocates the rectangle around all filled cells, so measure that first."""
    with open_archive(source) as archive:
        for member in archive.infolist():
            data = read_member(archive, member)
            if b"sheetData" not in data:
                continue
            rows, letters = 0, b"A"
            for found in _FILLED_CELL.finditer(data):
                rows = max(rows, int(found[2]))
                if (len(found[1]), found[1]) > (len(letters), letters):
                    letters = found[1]
            columns = sum((c - 64) * 26**i for i, c in enumerate(reversed(letters.upper())))
            limits.require_shape(source.name, rows, columns)
