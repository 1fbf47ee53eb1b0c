"""The `examlens` command. Command modules import the library only inside their functions."""

import io
import sys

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
from examlens.errors import ExamlensError

app = typer.Typer(
    help="Learn what an exam's scores look like, which questions worked and what to reteach.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Rich alone would double the time that --help takes.
)
app.command()(report)
app.command()(serve)
app.command()(inspect)
app.command()(scores)
app.command()(irt)
app.command()(diagnose)
app.command()(findings)
app.command()(grade)
app.command()(example)
app.command()(study)
app.add_typer(paths, name="paths")


def main() -> None:
    """Run the command, turning a user's mistake into one message on standard error."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Windows pipes cannot encode every name.
    try:
        app(prog_name="examlens")
    except ExamlensError as error:
        print(f"examlens: {error}", file=sys.stderr)
        sys.exit(1)
