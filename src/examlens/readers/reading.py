"""`read`: any supported export, recognised by its content."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import PurePath
from typing import Any, Literal

from examlens.exam import Exam
from examlens.readers import keyed, plain
from examlens.readers.finish import finish
from examlens.readers.grid import read_grids
from examlens.readers.keys import read_key
from examlens.readers.options import Options
from examlens.readers.source import load


def read(
    source: Any,
    *,
    key: Any = None,
    blanks: Literal["missing", "zero"] = "missing",
    sheet: str | int | None = None,
    id_column: str | None = None,
    questions: str | Sequence[str] | None = None,
    attempt: Literal["last", "first", "best"] = "last",
    versions: Any = None,
    decimal: Literal["point", "comma"] | None = None,
) -> Exam:
    """Read a graded exam."""
    file = load(source[0] if isinstance(source, list | tuple) else source)
    options = Options(id_column, tuple(questions or ()))
    grid = read_grids(file, sheet)[0]
    draft = (
        plain.read(grid, options, None) if key is None else keyed.read(grid, options, read_key(key))
    )
    return finish(draft, file.name, PurePath(file.name).stem, (), attempt, blanks)
