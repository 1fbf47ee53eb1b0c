"""`examlens report`: an exam's export in, one page out."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from examlens.cli.options import Json, Links
from examlens.cli.reading import reads_exam
from examlens.errors import InputError

if TYPE_CHECKING:
    from examlens.exam import Exam

_Example = Annotated[
    bool, typer.Option("--example", help="Report on a simulated midterm in place of a file.")
]


def _reads_exam_or_example(command: Callable[..., None]) -> Callable[..., None]:
    """`reads_exam`, where --example may stand in for FILE."""
    from_files = reads_exam(command)

    @functools.wraps(from_files)
    def run(files: list[Path] | None, example: bool, **arguments: Any) -> None:
        if bool(files) == example:
            raise InputError("Give either an exam's file or --example: examlens report midterm.csv")
        if files:
            return from_files(files=files, **arguments)
        from examlens.examples import example as simulated

        own = arguments.keys() & inspect.signature(command).parameters
        return command(exam=simulated(), inputs=[], **{name: arguments[name] for name in own})

    files, *others = inspect.signature(from_files).parameters.values()
    example = files.replace(name="example", annotation=_Example, default=False)
    parameters = [files.replace(default=None), example, *others]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


@_reads_exam_or_example
def report(
    exam: "Exam",
    inputs: list[Path],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="OUT.html", help="The page to write.")
    ] = Path("report.html"),
    links: Links = None,
    as_json: Json = False,
) -> None:
    """Write a report on an exam: one page that works offline and prints well."""
    from examlens.cli.render import printable, show
    from examlens.files import check_outputs, write_files
    from examlens.formatting import count
    from examlens.report.analysis import analyse
    from examlens.report.page import render_report

    sources = [*inputs, links]
    check_outputs([output], sources)
    analysis = analyse(exam, links)
    contents: dict[Path, str | bytes] = {output: render_report(analysis)}
    write_files(contents, sources)
    if as_json:
        return show(analysis, as_json)
    print(printable(f"Wrote {output} for {count(analysis.shape.students, 'student')}."))
    for found in analysis.findings or ():
        print(printable(f"  - {found.headline}"))
    return None
