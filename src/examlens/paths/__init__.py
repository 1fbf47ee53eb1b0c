"""The diagram path test of Corter et al. (2009), for any network that a teacher describes."""

from examlens.paths.analysis import PathAnalysis, analyse
from examlens.paths.instrument import PathTest, load_test, new_test
from examlens.paths.materials import write_test
from examlens.paths.page import report_page
from examlens.paths.practice import practice_page
from examlens.paths.simulation import matched_network, simulate

__all__ = [
    "PathAnalysis",
    "PathTest",
    "analyse",
    "load_test",
    "matched_network",
    "new_test",
    "practice_page",
    "report_page",
    "simulate",
    "write_test",
]
