"""An exam with nobody's identity in it. Analyses run on that, so no output can leak one."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from examlens.arrays import Ints
from examlens.exam import Exam, Note, Rubric

TITLE = "Anonymous exam"
_NOTE = Note(
    "anonymous",
    "Students, graders and sections carry arbitrary labels that match no number in the export. "
    "Names in other text, and written answers that could identify someone, are withheld.",
)
_WORD = re.compile(r"[^\W_]+")
_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
# Words of labels such as "Grader 2" or "Test Student" that are nobody's name.
_ROLES = frozenset(
    {"grader", "marker", "student", "test", "auto", "the", "and", "row", "version", "form"}
)
_MOST_WORDS = 8
_LONGEST_OPTION = 100
"""In characters; a longer answer that only one student gave is taken for their own writing."""


def anonymise(exam: Exam) -> Exam:
    """The same scores, with no name, id, address or grader's name, in an order that tells nothing.

    Equal exams give equal results. The labels are no keys: they cannot be traced back, and they
    change when a score does.
    """
    order = _shuffled(exam)
    before = exam.scores.index[order]
    width = len(str(len(order)))
    students = pd.Index([f"Anon {i + 1:0{width}}" for i in range(len(order))], name="student")
    identities = _Identities(exam)
    questions = exam.scores.columns.map(identities.redact)

    def cells(table: pd.DataFrame | None) -> Any:
        if table is None:
            return None
        return table.iloc[order].set_axis(students).set_axis(questions, axis="columns")

    roster = exam.roster.iloc[order].set_axis(students).filter(["section", "version"])
    if "section" in roster:
        roster["section"] = _numbered(roster[["section"]], "Section")["section"]
    if "version" in roster:
        roster["version"] = _rewritten(roster["version"], identities.redact)
    answers, keys = cells(exam.answers), cells(exam.right_answers)
    if answers is not None:
        answers = answers.apply(
            lambda given: _answers(given, () if keys is None else keys[given.name], identities)
        )
    if keys is not None:
        keys = keys.apply(_rewritten, args=(identities.redact,))
    rubric = None
    if exam.rubric is not None:
        items = exam.rubric.items.rename(index=identities.redact)
        ticks = exam.rubric.ticks.iloc[order].set_axis(students).rename(columns=identities.redact)
        rubric = Rubric(ticks, items)
    totals = exam.reported_totals
    labels = dict(zip(map(str, before), students, strict=True))
    return Exam(
        cells(exam.scores),
        exam.max_points.to_numpy(),
        title=TITLE,
        layout=exam.layout,
        notes=[*(_note(note, labels, identities) for note in exam.notes), _NOTE],
        totals_only=exam.totals_only,
        versions_differ=exam.versions_differ,
        roster=roster,
        reported_totals=None if totals is None else totals.iloc[order].set_axis(students),
        blanks=cells(exam.blanks),
        answers=answers,
        right_answers=keys,
        graders=None if exam.graders is None else _numbered(cells(exam.graders), "Grader"),
        rubric=rubric,
    )


def _shuffled(exam: Exam) -> Ints:
    """An order that only someone who already holds every id and score could work out."""
    ids = list(map(str, exam.scores.index))
    secret = hashlib.sha256(repr(sorted(zip(ids, exam.totals, strict=True))).encode()).digest()
    ranks = [hashlib.sha256(secret + ascii(name).encode()).hexdigest() for name in ids]
    return np.argsort(ranks, kind="stable")


def _numbered(table: pd.DataFrame, noun: str) -> pd.DataFrame:
    """Labels replaced in order of appearance; the X keeps them from passing for the real ones."""
    codes, names = pd.factorize(table.to_numpy(object).ravel())
    labels = [f"{noun} X{i + 1}" if name != "" else "" for i, name in enumerate(names)]
    cells = np.array([*labels, np.nan], object)[codes].reshape(table.shape)
    return pd.DataFrame(cells, table.index, table.columns, dtype=object)


def _rewritten(texts: pd.Series, rewrite: Callable[[Any], Any]) -> pd.Series:
    codes, distinct = pd.factorize(texts)
    cells = np.array([*map(rewrite, distinct), np.nan], object)[codes]
    return pd.Series(cells, texts.index, dtype=object)


def _answers(given: pd.Series, keys: Iterable[Any], identities: _Identities) -> pd.Series:
    """One question's answers. Equal ones stay equal and different ones different."""
    right = set(keys)
    counts = Counter(text for text in given.dropna() if text != "")
    written = sum(n == 1 and text not in right for text, n in counts.items()) > counts.total() / 2
    withheld = (f"[answer {i + 1} withheld]" for i in range(len(counts)))

    def rewrite(text: Any) -> Any:
        if text == "" or text in right or counts[text] > max(2, counts.total() / 10):
            return identities.redact(text)
        # Free writing can name people whom the export does not list.
        wordy = re.search(r"[^\W\d_]{2}|\d{5}", str(text)) is not None
        own_words = counts[text] == 1 and wordy and (written or len(str(text)) > _LONGEST_OPTION)
        if own_words or identities.mentioned(str(text)):
            return next(withheld)
        return identities.redact(text)

    return _rewritten(given, rewrite)


def _note(note: Note, labels: dict[str, str], identities: _Identities) -> Note:
    """A note that lists only students who are in the exam, in their new order."""
    text = note.text
    # Files and sheets are often named after people whom the export does not list.
    if note.kind == "sheet":
        text = "One of the workbook's sheets was read, and the others left out (see --sheet)."
    elif note.kind == "left-out" and not note.rows and not note.students:
        text = "Files that hold no questions were left out."
    students = sorted(labels[name] for name in map(str, note.students) if name in labels)
    return Note(note.kind, identities.redact(text), tuple(students), note.rows)


def _words(text: Any) -> tuple[str, ...]:
    return tuple(map(_fold, _WORD.findall(unicodedata.normalize("NFC", str(text)))))


def _fold(word: str) -> str:
    """A word without case or accents."""
    letters = unicodedata.normalize("NFKD", word.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


class _Identities:
    """Finds the exam's people in text, word by word, so that class size costs no search time.

    In the exam's own wording, one word of a student's name is a coincidence ("Newton's laws") and
    stays. Whole names, ids, addresses and any word of a grader's name go.
    """

    def __init__(self, exam: Exam) -> None:
        roster = exam.roster.filter(["name", "email", "sid"]).to_numpy(object).ravel()
        noted = [name for note in exam.notes for name in note.students]
        graders = [] if exam.graders is None else pd.unique(exam.graders.to_numpy(object).ravel())
        self._whole: set[tuple[str, ...]] = set()
        self._parts: set[str] = set()
        self._numbers: dict[Any, int] = {}
        for name in {*exam.scores.index, *roster, *noted}:
            self._add(name)
        for name in graders:
            self._whole.update((word,) for word in self._add(name) if word.isalpha())
        # A version can be named after its file, or after the one student who sat a make-up.
        for words in map(_words, set(exam.roster.get("version", ()))):
            telling = [w for w in words if w.isalpha() and len(w) > 2 and w not in _ROLES]
            if telling and (len(words) > 1 or self.mentioned(words[0])):
                self._whole.add(words)
        self._longest = max(map(len, self._whole), default=0)
        self._starts = {words[0] for words in self._whole}

    def _add(self, name: Any) -> set[str]:
        """Learn one name, id or address, and give its telling words."""
        if pd.isna(name):
            return set()
        words = _words(str(name).partition("@")[0])[:_MOST_WORDS]
        # Short labels such as 17 or Q3 would be found in every sentence.
        if len("".join(words)) >= (5 if "".join(words).isdigit() else 3) + (len(words) > 1):
            turns = (words[i:] + words[:i] for i in range(len(words)))
            if len(words) > 1 or not words[0].isalpha():
                self._whole.update([*turns, (words[0], words[-1])])
        parts = {w for w in words if len(w) >= (4 if w.isdigit() else 2) and w not in _ROLES}
        self._parts |= parts
        return {word for word in parts if len(word) > 2}

    def mentioned(self, text: str) -> bool:
        """Whether the text holds any word of anyone's name, id or address."""
        return not self._parts.isdisjoint(_words(text))

    def redact(self, text: Any) -> Any:
        """The text with a numbered placeholder for each identity, so that labels stay distinct."""
        if not isinstance(text, str):
            return text
        rest = _ADDRESS.sub(lambda found: self._placeholder(found[0]), text)
        if self._starts.isdisjoint(_words(rest)):
            return rest
        rest = unicodedata.normalize("NFC", rest)
        found = list(_WORD.finditer(rest))
        words = tuple(_fold(word[0]) for word in found)
        pieces, kept, i = [], 0, 0
        while i < len(words):
            lengths = range(min(self._longest, len(words) - i), 0, -1)
            if length := next((n for n in lengths if words[i : i + n] in self._whole), 0):
                start, end = found[i].start(), found[i + length - 1].end()
                pieces += [rest[kept:start], self._placeholder(rest[start:end])]
                kept = end
            i += length or 1
        return "".join([*pieces, rest[kept:]])

    def _placeholder(self, identity: str) -> str:
        return f"[name {self._numbers.setdefault(identity, len(self._numbers) + 1)}]"
