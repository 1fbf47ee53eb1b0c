"""`examlens report`: an exam's export in, one page out."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from examlens.cli.options import Json, Links
from examlens.cli.reading import reads_exam
from examlens.errors import InputError, OutputError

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
        from examlens.anonymous import anonymise
        from examlens.examples import example as simulated

        own = arguments.keys() & inspect.signature(command).parameters
        exam = anonymise(simulated()) if arguments["anonymous"] else simulated()
        return command(exam=exam, inputs=[], **{name: arguments[name] for name in own})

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
    xlsx: Annotated[
        Path | None, typer.Option(metavar="OUT.xlsx", help="Also write every table as a workbook.")
    ] = None,
    feedback: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also write a page for each student into this folder."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Write a report on an exam: one page that works offline and prints well."""
    from examlens.cli.render import printable, show
    from examlens.files import check_outputs, write_files
    from examlens.formatting import count, listing
    from examlens.report.analysis import analyse
    from examlens.report.page import render_report

    sources = [*inputs, links]
    named = [output] if xlsx is None else [output, xlsx]
    check_outputs(named, sources)
    if feedback and (feedback.is_file() or feedback.resolve() in map(Path.resolve, named)):
        raise OutputError(f"{feedback} is a file. Give --feedback a folder.")
    analysis = analyse(exam, links)
    contents: dict[Path, str | bytes] = {output: render_report(analysis)}
    if xlsx is not None:
        from examlens.report.workbook import workbook

        contents[xlsx] = workbook(analysis)
    if feedback is not None:
        from examlens.report.feedback import feedback_pages

        pages = {feedback / name: page for name, page in feedback_pages(analysis).items()}
        check_outputs([*named, *pages])
        contents |= pages
    write_files(contents, sources)
    if as_json:
        return show(analysis, as_json)
    written = listing([*named, *([f"feedback pages in {feedback}"] if feedback else [])])
    print(printable(f"Wrote {written} for {count(analysis.shape.students, 'student')}."))
    for found in analysis.findings or ():
        print(printable(f"  - {found.headline}"))
    return None
