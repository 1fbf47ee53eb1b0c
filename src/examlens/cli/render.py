"""Any result, as terminal tables or strict JSON. Import this inside a command's function."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from examlens import formatting
from examlens.files import json_text
from examlens.results import Result

if TYPE_CHECKING:
    from rich.console import Console

MOST_ROWS = 60
_WIDEST_CELL = 44
_GAP = 2
# Control characters and direction overrides, with which a file's text could steer the terminal.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    """Text that the terminal will show and not obey."""
    return _CONTROLS.sub(" ", str(text))


def show(
    result: Result | Mapping[str, pd.DataFrame],
    as_json: bool = False,
    *,
    title: str | None = None,
    summary: Mapping[str, Any] | None = None,
    most_rows: int | None = MOST_ROWS,
) -> None:
    """Print a result, or named tables; `summary` adds headline values.

    JSON is `{"summary": {...}, "tables": {name: [row, ...]}}` and always holds every row.
    """
    if isinstance(result, Result):
        headlines, tables = {**result.summary(), **(summary or {})}, result.tables()
    else:
        headlines, tables = dict(summary or {}), dict(result)
    if as_json:
        print(json_text({"summary": headlines, "tables": tables}))
        return

    from rich.console import Console

    console = Console(markup=False, highlight=False, emoji=False)
    if title:
        console.print(printable(title), style="bold")
    for line in _summary_lines(headlines):
        console.print(printable(line))
    for name, table in tables.items():
        if not table.empty:
            console.print(f"\n{printable(formatting.label(name))}", style="bold")
            _print_table(console, table, most_rows)


def _summary_lines(headlines: Mapping[str, Any]) -> Iterable[str]:
    for name, value in headlines.items():
        if not isinstance(value, list | tuple):
            yield f"{formatting.label(name)}: {formatting.cell(value)}"
        elif any(len(str(item)) > _WIDEST_CELL for item in value):
            yield f"{formatting.label(name)}:"
            yield from (f"  - {formatting.cell(item)}" for item in value)
        elif value:
            yield f"{formatting.label(name)}: {formatting.cell(value)}"


def _print_table(console: Console, table: pd.DataFrame, most_rows: int | None) -> None:
    """Print a table too wide for the terminal in several blocks, so that no number is cut."""
    from rich import box
    from rich.cells import cell_len
    from rich.table import Column, Table

    labelled = any(table.index.names) or not pd.api.types.is_integer_dtype(table.index)
    flat = table.iloc[:most_rows].reset_index(drop=not labelled, allow_duplicates=True)
    keys = list(range(flat.shape[1] - table.shape[1]))
    headers = [printable(formatting.cell(name)) for name in flat.columns]
    cells = [list(map(printable, formatting.column(values))) for _, values in flat.items()]
    widths = [
        min(max(map(cell_len, [header, *texts])), _WIDEST_CELL) + _GAP
        for header, texts in zip(headers, cells, strict=True)
    ]
    blocks = [list(keys)]
    for i in range(len(keys), len(headers)):
        if blocks[-1] != keys and sum(widths[j] for j in [*blocks[-1], i]) > console.width:
            blocks.append(list(keys))
        blocks[-1].append(i)
    for block in blocks:
        columns = (
            Column(
                headers[i],
                justify="right" if formatting.is_numeric(flat.iloc[:, i]) else "left",
                max_width=_WIDEST_CELL,
                overflow="fold",
            )
            for i in block
        )
        grid = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0))
        for row in zip(*(cells[i] for i in block), strict=True):
            grid.add_row(*row)
        if block is not blocks[0]:
            console.print()
        console.print(grid)
    if len(flat) < len(table):
        console.print(f"{len(table) - len(flat):,} more rows; --json gives them all.", style="dim")
