"""Filling the templates, and putting the library's messages in the page's own terms."""

from __future__ import annotations

import re
from typing import Any

from examlens.report.pages import render_page
from examlens.web.guard import MOST_BYTES, TOO_LARGE

_CONTROLS = {
    "attempt": "Attempt",
    "blanks": "Empty cells",
    "decimal": "Decimal mark",
    "id-column": "Student id column",
    "key": "Answer key",
    "links": "Misconception map",
    "max-points": "Maximum",
    "questions": "Questions",
    "sheet": "Sheet",
    "versions": "Versions",
}
_OPTION = re.compile(
    rf"(?:<code>|(?<=[ (]))--({'|'.join(_CONTROLS)})\b(?: (?:zero|same|comma|point|\w+\.csv)\b)?"
    "(?:</code>)?"
)


def without_options(text: str) -> str:
    """Name the page's control wherever a message names an option of the command."""
    return _OPTION.sub(lambda found: f"the “{_CONTROLS[found[1]]}” setting", text)


def page(template: str, *, here: str | None = None, **values: Any) -> str:
    """One of the pages; `here` is the address of the exam that it belongs to."""
    shared = {
        "shell": "report.html" if template == "report" else "base.html",
        "step": template,
        "here": here,
        "most_bytes": MOST_BYTES,
        "too_large": TOO_LARGE,
        "without_options": without_options,
    }
    return render_page(f"web/{template}.html", "examlens.web", **(shared | values))
