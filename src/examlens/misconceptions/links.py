"""Misconception maps: reading one, and matching it to an exam's errors."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any, NamedTuple

import pandas as pd

from examlens.errors import InputError
from examlens.exam import Exam
from examlens.misconceptions.evidence import (
    LOST_POINTS,
    Variable,
    finest_variables,
    normalise,
    option_variables,
    points_variable,
    questions_of,
    right_answers,
    rubric_variables,
    wrong_answers,
)

COLUMNS = ("misconception", "question", "answer")

_MOST_CHOICES = 26
_YES, _NO = {"1", "x", "true", "yes"}, {"0", "", "false", "no"}


class Link(NamedTuple):
    """One row of a map: holding `misconception` leads to `answer` on `question`."""

    misconception: str
    question: str
    answer: str


@dataclass(frozen=True)
class Map:
    """A map's links, each with the place to name in a message about it."""

    links: dict[Link, str]
    notes: tuple[str, ...] = ()


def read_map(source: Any) -> Map:
    """Read a map or a Q-matrix from a DataFrame, a file's path or an open file."""
    if isinstance(source, pd.DataFrame):
        return _parse(source, "The map")
    if not isinstance(source, str | os.PathLike) and not hasattr(source, "read"):
        raise InputError(
            f"The map is a {type(source).__name__}. Give a pandas DataFrame or a CSV file with "
            "the columns misconception, question and answer."
        )
    from examlens.readers import read_table

    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", "The map")
    return _parse(read_table(source), str(name))


def links_table(links: Iterable[Link]) -> pd.DataFrame:
    """Links in the layout that `read_map` reads."""
    return pd.DataFrame(list(links), columns=list(COLUMNS))


def nearest(name: str, known: Iterable[str]) -> str:
    """A sentence offering the closest of the known names; empty if there is none."""
    spelled = {text.casefold(): text for text in known}
    found = get_close_matches(name.casefold(), spelled, n=1, cutoff=0)
    return f' The nearest is "{spelled[found[0]]}".' if found else ""


def match(exam: Exam, written: Map) -> tuple[list[Link], list[Variable], list[str]]:
    """The links as the exam spells them, the variables that cover the exam, and notes."""
    questions = questions_of(exam)
    loose = {normalise(question): question for question in questions}
    asked: dict[str, dict[Link, str]] = {question: {} for question in questions}
    order: dict[Link, int] = {}
    for position, (link, place) in enumerate(written.links.items()):
        question = link.question if link.question in asked else loose.get(normalise(link.question))
        if question is None:
            raise InputError(
                f'{place}: the exam has no question "{link.question}".'
                f"{nearest(link.question, questions)} Correct the name or remove the row."
            )
        link = Link(link.misconception, question, link.answer)
        asked[question][link] = place
        order[link] = position

    notes = [*written.notes, *_maximum_notes(exam, order)]
    if not any(link.answer for link in order):
        return list(order), [points_variable(question) for question in questions], notes
    variables: list[Variable] = []
    respelled: dict[Link, Link] = {}
    for question, places in asked.items():
        variables += _match_question(exam, question, places, respelled, notes)
    return list(dict.fromkeys(respelled[link] for link in order)), variables, notes


def _match_question(
    exam: Exam,
    question: str,
    places: dict[Link, str],
    respelled: dict[Link, Link],
    notes: list[str],
) -> list[Variable]:
    """The question's variables; `respelled` and `notes` gain what its links call for."""
    binary = [*rubric_variables(exam, question), *option_variables(exam, question)]
    items = {normalise(variable.errors[0]): variable for variable in binary}
    answers = {normalise(answer): answer for answer in wrong_answers(exam, question)}
    named: dict[str, str] = {}
    ticked: dict[str, Variable] = {}
    for link, place in places.items():
        key = normalise(link.answer)
        if key in items:
            ticked[key] = items[key]
            answer = items[key].errors[0]
        else:
            if link.answer and key not in answers:
                known = [*answers.values(), *(variable.errors[0] for variable in binary)]
                notes.append(_unseen(exam, link, place, known))
            answer = named.setdefault(key, answers.get(key, link.answer))
        respelled[link] = link._replace(answer=answer)
    if binary and not named:
        return list(dict.fromkeys([*finest_variables(exam, question), *ticked.values()]))
    errors = (*(answer for answer in named.values() if answer), LOST_POINTS)
    return [replace(points_variable(question), errors=errors), *ticked.values()]


def _unseen(exam: Exam, link: Link, place: str, known: Sequence[str]) -> str:
    """A note on a multiple-choice option that nobody chose; any other unknown answer is refused."""
    key = normalise(link.answer)
    if key in map(normalise, right_answers(exam, link.question)):
        raise InputError(
            f'{place}: "{link.answer}" is the right answer to {link.question}. Link a wrong '
            "answer, or leave the cell empty for any lost points."
        )
    if exam.answers is not None:
        tables = [table for table in (exam.answers, exam.right_answers) if table is not None]
        choices = {normalise(str(t)) for table in tables for t in table.stack().dropna().unique()}
        if key in choices and len(choices) <= _MOST_CHOICES:
            return f'Nobody lost points by answering "{link.answer}" to {link.question}.'
    if exam.answers is None and not known:
        raise InputError(
            f'{place}: the exam has no answers or rubric items for {link.question}, so "'
            f'{link.answer}" cannot be found. Leave the cell empty for any lost points, or give '
            "a file that holds the answers or the rubric."
        )
    raise InputError(
        f'{place}: "{link.answer}" is not among the wrong answers or rubric items of '
        f"{link.question}.{nearest(link.answer, known)} Correct it or remove the row."
    )


def _maximum_notes(exam: Exam, links: Iterable[Link]) -> list[str]:
    linked = {link.question for link in links if not link.answer}
    maxima = zip(questions_of(exam), exam.max_points.tolist(), strict=True)
    unknown = [question for question, most in maxima if question in linked and most != most]
    if not unknown:
        return []
    which = ", ".join(unknown) if len(unknown) <= 5 else f"{len(unknown)} linked questions"
    return [f"The maximum is unknown for {which}, so a score below the highest counts as an error."]


def _parse(table: pd.DataFrame, name: str) -> Map:
    headers = [_text(header) for header in table.columns.tolist()]
    folded = [header.casefold() for header in headers]
    rows = table.to_numpy(dtype=object).tolist()
    if "misconception" in folded and "question" in folded:
        found = _long_rows(rows, [folded.index(c) for c in COLUMNS if c in folded], folded, name)
    else:
        found = _q_matrix(rows, headers, table.index, name)
    if not found.links:
        raise InputError(f"{name} has no links. Add a row for each error of each misconception.")
    return found


def _long_rows(rows: list[list[Any]], columns: list[int], headers: list[str], name: str) -> Map:
    if len(columns) < len(COLUMNS) and len(headers) > len(columns):
        raise InputError(
            f'{name} has no column "answer".{nearest("answer", set(headers) - set(COLUMNS))} '
            "Rename it, or add an empty one to link lost points."
        )
    links: dict[Link, str] = {}
    spelled: dict[str, str] = {}
    for number, row in enumerate(rows, start=2):
        misconception, question, answer = [*(_text(row[c]) for c in columns), ""][:3]
        if misconception and question:
            misconception = spelled.setdefault(misconception.casefold(), misconception)
            links.setdefault(Link(misconception, question, answer), f"{name}, row {number}")
        elif misconception or question or answer:
            empty = "question" if misconception else "misconception"
            raise InputError(f"{name}, row {number}: the {empty} is empty. Fill it in on each row.")
    return Map(links)


def _q_matrix(rows: list[list[Any]], headers: list[str], index: pd.Index, name: str) -> Map:
    """Questions down and skills across; a 1 links lost points to lacking the skill."""
    cells = [[_text(cell) for cell in row] for row in rows]
    if not isinstance(index, pd.RangeIndex):
        headers = ["question", *headers]
        cells = [[_text(label), *row] for label, row in zip(index.tolist(), cells, strict=True)]
    remedy = (
        "A map needs the columns misconception, question and answer; a Q-matrix needs the "
        "questions in its first column, then a column of 1 and 0 for each skill."
    )
    if len(headers) < 2 or len(set(headers)) < len(headers):
        raise InputError(f"{name} has the columns {', '.join(headers)}. {remedy}")
    links: dict[Link, str] = {}
    notes = []
    for column, skill in enumerate(headers[1:], start=1):
        before = len(links)
        for number, row in enumerate(cells, start=2):
            if row[column].casefold() in _YES:
                links[Link(skill, row[0], LOST_POINTS)] = f"{name}, row {number}"
            elif row[column].casefold() not in _NO:
                raise InputError(
                    f'{name}, row {number}, column "{skill}": "{row[column]}" is not 1 or 0. '
                    f"{remedy}"
                )
        if len(links) == before:
            notes.append(f'No question needs "{skill}", so it was left out.')
    return Map(links, tuple(notes))


def _text(cell: Any) -> str:
    """A cell as it was typed: pandas turns 3 into 3.0 and an empty cell into NaN."""
    if isinstance(cell, str):
        text = cell.strip()
        # Written maps lead with an apostrophe any text that a spreadsheet would run as a formula.
        return text[1:] if text[:2] in ("'=", "'+", "'-", "'@") else text
    if pd.isna(cell):
        return ""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
