"""The commands. Their modules import the library only inside their functions."""

from typing import Annotated

import typer

from examlens.cli.diagnose import diagnose
from examlens.cli.example import example
from examlens.cli.findings import findings
from examlens.cli.grade import grade
from examlens.cli.inspect import inspect
from examlens.cli.irt import irt
from examlens.cli.paths import app as paths
from examlens.cli.report import report
from examlens.cli.scores import scores
from examlens.cli.serve import serve
from examlens.cli.study import study

app = typer.Typer(
    help="Learn what an exam's scores look like, which questions worked and what to reteach.",
    epilog="Start with `examlens report --example` or `examlens serve`.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Rich alone would double the time that --help takes.
)
# In the order of --help: an instructor's commands, then a researcher's.
for command in (report, serve, example, inspect, findings, grade, diagnose, scores, irt, study):
    app.command()(command)
app.add_typer(paths, name="paths")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"examlens {version('examlens')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """The options that come before a command."""
