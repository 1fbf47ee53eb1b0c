"""`examlens inspect`, and the reading options that every command shares."""

import json

import pytest
from support import SAMPLES, run_command
from typer.testing import CliRunner

from examlens.cli.commands import app

EXPORTS = sorted(path.name for path in SAMPLES.iterdir() if path.suffix != ".json")


def invoke(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_inspect_says_what_was_left_out():
    shown = invoke("inspect", SAMPLES / "gradescope_grades.csv")
    assert "Gradescope grades" in shown
    assert "Left out rows 5 and 12: no submission" in shown


def test_inspect_as_json_with_reading_options():
    options = [
        "--blanks",
        "zero",
        "--questions",
        "Midterm Q2,Midterm Q3",
        "--id-column",
        "SIS Login ID",
    ]
    found = json.loads(invoke("inspect", SAMPLES / "canvas_gradebook.csv", "--json", *options))
    assert [row["scored"] for row in found["tables"]["questions"]] == [10, 11]
    assert found["tables"]["students"][0]["student"] == "st01"
    assert found["tables"]["notes"][0]["rows"]


def test_bad_input_is_one_line_on_standard_error(tmp_path):
    (tmp_path / "exam.csv").write_text("id,Q1,Q2\na,1,2\nb,see me,1\n", encoding="utf-8")
    done = run_command("inspect", "exam.csv", cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert "exam.csv, row 3, column 'Q1'" in done.stderr


@pytest.mark.parametrize("name", EXPORTS)
def test_the_report_runs_on_every_sample(name, tmp_path):
    invoke("report", SAMPLES / name, "-o", tmp_path / "report.html")
    assert "<svg" in (tmp_path / "report.html").read_text(encoding="utf-8")
