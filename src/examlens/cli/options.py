"""Options that several commands share. Those for reading a file are in `reading`."""

from pathlib import Path
from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print strict JSON in place of tables.")]

Links = Annotated[
    Path | None,
    typer.Option(
        "--links",
        metavar="FILE",
        help="A misconception map with the columns misconception, question and answer.",
    ),
]
