"""The `examlens` command."""

import io
import sys

from examlens.errors import ExamlensError

# Typer's own text, kept here because importing Typer and the commands takes as long as importing
# NumPy. A test keeps the two equal.
HELP = """\
Usage: examlens [OPTIONS] COMMAND [ARGS]...

  Learn what an exam's scores look like, which questions worked and what to
  reteach.

Options:
  --version  Show the version and exit.
  --help     Show this message and exit.

Commands:
  report    Write a report on an exam: one page that works offline.
  serve     Open a local web page to drop an exam's export on.
  example   Write a simulated midterm as a Gradescope export.
  inspect   Show how a file is read, and what is left out or assumed.
  findings  Check keys, questions, graders, sections and time.
  grade     Give letters; try dropping a question, a new key or a curve.
  diagnose  Find which misconceptions each student probably holds.
  scores    Describe the totals, the questions and the reliability.
  irt       Fit an item response model, or compare them all.
  study     Compare distributions and models over many exams.
  paths     Make and analyse a test on reading network diagrams.

  Start with `examlens report --example` or `examlens serve`.
"""


def main() -> None:
    """Run the command, turning a user's mistake into one message on standard error."""
    if sys.argv[1:] == ["--help"]:
        print(HELP, end="")
        return
    from examlens.cli.commands import app

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Windows pipes cannot encode every name.
    try:
        app(prog_name="examlens")
    except ExamlensError as error:
        print(f"examlens: {error}", file=sys.stderr)
        sys.exit(1)
