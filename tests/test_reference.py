"""The reference lists exactly what there is, and the instructors' guide can be typed as it is."""

import re
import shlex

from support import ROOT
from typer.main import get_command
from typer.testing import CliRunner

import examlens as el
from examlens.cli.commands import app

DOCS = ROOT / "docs"


def commands(group, name):
    if not hasattr(group, "commands"):
        return {name}
    return set().union(*(commands(sub, f"{name} {word}") for word, sub in group.commands.items()))


def test_every_public_name_and_command_has_a_row():
    rows = re.findall(r"^\| `(.+?)` \|", (DOCS / "reference.md").read_text("utf-8"), re.M)
    names = {*el.__all__, *(f"paths.{name}" for name in el.paths.__all__)}
    assert sorted(rows) == sorted(names | commands(get_command(app), "examlens"))


def test_the_instructors_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    typed = re.findall(r"^examlens (.+)", (DOCS / "instructors.md").read_text("utf-8"), re.M)
    for line in ["example -o midterm.zip", *typed]:
        done = CliRunner().invoke(app, shlex.split(line))
        assert done.exit_code == 0, (line, done.exception)
    assert len(list((tmp_path / "pages").iterdir())) == 300
