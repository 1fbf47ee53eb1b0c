"""Results that a notebook shows with a chart."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING

from examlens.results import Result

if TYPE_CHECKING:
    from examlens.charts.chart import Chart


class Charted(Result):
    """A result with a chart, which `chart` imports on demand so that analyses load no views."""

    @abstractmethod
    def chart(self) -> Chart:
        """The result as a picture; `.save(path)` writes it as PNG, SVG or PDF."""

    def _repr_html_(self) -> str:
        return self.chart().svg() + super()._repr_html_()
