"""Gradescope: the course gradebook, whose columns are assignments."""

from __future__ import annotations

import numpy as np

from examlens.readers.draft import Draft
from examlens.readers.options import Options
from examlens.readers.people import identify
from examlens.readers.table import Header, Table

LAYOUT = "Gradescope gradebook"


def recognises(header: Header) -> bool:
    return bool(_assignments(header))


def read(table: Table, options: Options) -> Draft:
    places = _assignments(table)
    maxima = table.numbers([j + 1 for j in places])
    return Draft(
        LAYOUT,
        identify(table, options, before=places[0]),
        [table.header[j] for j in places],
        table.numbers(places),
        np.fmax.reduce(maxima, axis=0),
        blanks=table.empty(places),
        gradebook=True,
    )


def _assignments(header: Header) -> list[int]:
    pairs = enumerate(zip(header.labels, header.labels[1:], strict=False))
    return [j for j, (name, following) in pairs if name and following == f"{name} max points"]
