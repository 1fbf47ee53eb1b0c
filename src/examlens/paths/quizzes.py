"""The test as quizzes to import: Moodle XML, and a QTI 1.2 package for Canvas."""

from __future__ import annotations

import base64
import io
import math
import zipfile
from dataclasses import dataclass
from hashlib import sha256

from examlens.paths import published
from examlens.paths.drawing import Diagram
from examlens.paths.instrument import PathTest, Problem
from examlens.report.pages import render_page

INSTRUCTION = (
    "Tick every path below that is a valid shortest path: information can flow along it from the "
    "first node to the last, and no other path between those two has fewer steps."
)
_MOST_RIGHT = 10
"""Moodle refuses a grade that is not on its list, which has 1/n only up to n = 10."""


@dataclass(frozen=True)
class Question:
    title: str
    text: str
    diagram: Diagram
    image: str
    choices: dict[str, bool]
    single: bool = False

    @property
    def points(self) -> int:
        return sum(self.choices.values())


def questions(test: PathTest) -> list[Question]:
    """Each problem in as few parts as give every valid path one point; then the criterion."""
    found = [part for n, problem in enumerate(test.problems, 1) for part in _parts(problem, n)]
    choices = {
        p: letter == published.CRITERION_KEY for letter, p in published.CRITERION_CHOICES.items()
    }
    diagram = Diagram(published.CRITERION)
    last = Question(
        "Problem 3", published.CRITERION_QUESTION, diagram, "problem-3.png", choices, True
    )
    return [*found, last]


def _parts(problem: Problem, number: int) -> list[Question]:
    parts = math.ceil(sum(problem.key.values()) / _MOST_RIGHT)
    dealt = sorted(problem.key, key=problem.key.__getitem__)
    return [
        Question(
            problem.title + (f", part {part + 1} of {parts}" if parts > 1 else ""),
            INSTRUCTION,
            problem.diagram,
            f"problem-{number}.png",
            {name: valid for name, valid in problem.key.items() if name in dealt[part::parts]},
        )
        for part in range(parts)
    ]


def quiz_files(test: PathTest) -> dict[str, str | bytes]:
    asked = questions(test)
    images = {name: diagram.png() for name, diagram in {q.image: q.diagram for q in asked}.items()}
    values = {
        "title": test.network.title,
        "questions": asked,
        "images": {name: base64.b64encode(png).decode() for name, png in images.items()},
        # Canvas takes a known identifier for an update, so each test needs its own.
        "ident": "paths_" + sha256(test.to_json().encode()).hexdigest()[:16],
    }
    moodle, manifest, assessment = (
        render_page(template, "examlens.paths", **values)
        for template in ("moodle.xml", "imsmanifest.xml", "assessment.xml")
    )
    members: dict[str, str | bytes] = {
        "imsmanifest.xml": manifest,
        f"{values['ident']}/{values['ident']}.xml": assessment,
        **{f"{values['ident']}/{name}": png for name, png in images.items()},
    }
    package = io.BytesIO()
    with zipfile.ZipFile(package, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return {"moodle.xml": moodle, "canvas-qti.zip": package.getvalue()}
