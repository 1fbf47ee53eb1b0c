"""Options that several commands share. Those for reading a file are in `reading`."""

from pathlib import Path
from typing import Annotated, Any

import typer

Json = Annotated[bool, typer.Option("--json", help="Print strict JSON in place of tables.")]


def option(metavar: str, text: str, *names: str) -> Any:
    """An option that takes a value."""
    return typer.Option(*names, metavar=metavar, help=text)


Links = Annotated[
    Path | None,
    option("FILE", "A misconception map with the columns misconception, question and answer."),
]
