"""The options that say how to read an exam, shared by every command that takes one."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

Blanks = StrEnum("Blanks", ["missing", "zero"])
Attempt = StrEnum("Attempt", ["last", "first", "best"])
DecimalMark = StrEnum("DecimalMark", ["point", "comma"])


def _option(name: str, kind: Any, default: Any, text: str, metavar: str | None = None) -> Any:
    annotation = Annotated[kind, typer.Option(help=text, metavar=metavar)]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


_FILES = inspect.Parameter(
    "files",
    inspect.Parameter.KEYWORD_ONLY,
    annotation=Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="The export, or several of one exam.")
    ],
)
_OPTIONS = [
    _option("key", Path | None, None, "Score raw answers with this table: question,key.", "FILE"),
    _option("blanks", Blanks, "missing", "How an empty score cell counts."),
    _option("sheet", str | None, None, "The workbook's sheet, by name or number.", "NAME"),
    _option("id_column", str | None, None, "The column that identifies students.", "NAME"),
    _option(
        "questions",
        list[str] | None,
        None,
        "Use only these columns: Q1,Q3 or Q1..Q5 or 'Midterm*'.",
        "NAMES",
    ),
    _option("attempt", Attempt, "last", "Which of a student's attempts counts."),
    _option(
        "versions",
        str | None,
        None,
        "'same' if all versions have the same questions, or a table that matches them.",
        "same|FILE",
    ),
    _option("decimal", DecimalMark | None, None, "The decimal mark, where 1,234 is ambiguous."),
]
_ANONYMOUS = inspect.Parameter(
    "anonymous",
    inspect.Parameter.KEYWORD_ONLY,
    default=False,
    annotation=Annotated[
        bool,
        typer.Option("--anonymous", help="Leave every name, id and address out of all outputs."),
    ],
)


def reads_exam(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the FILE... argument and the reading options.

    The command receives the `Exam` as `exam` and, if it has a parameter `inputs`, the paths that
    were read, which no output may replace. Those two parameters' annotations are never evaluated.
    """
    own = inspect.signature(command).parameters

    @functools.wraps(command)
    def run(files: list[Path], **arguments: Any) -> None:
        from examlens.readers import read

        options = {option.name: arguments.pop(option.name) for option in _OPTIONS}
        if "inputs" in own:
            inside = [path for folder in files if folder.is_dir() for path in folder.iterdir()]
            sides = [Path(options[name]) for name in ("key", "versions") if options[name]]
            arguments["inputs"] = [*files, *inside, *sides]
        exam = read(files, **options)
        if arguments.pop("anonymous"):
            from examlens.anonymous import anonymise

            exam = anonymise(exam)
        command(exam=exam, **arguments)

    parameters = [_FILES]
    for name, parameter in own.items():
        if name not in ("exam", "inputs"):
            annotation = parameter.annotation
            if isinstance(annotation, str):
                annotation = eval(annotation, inspect.unwrap(command).__globals__)
            parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY, annotation=annotation))
    parameters += [*_OPTIONS, _ANONYMOUS]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
