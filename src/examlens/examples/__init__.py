"""A simulated midterm to try everything on.

The package is not called `example`, since importing it would then hide the function `el.example`.
"""

from examlens.examples.export import example_export
from examlens.examples.simulation import example, example_links

__all__ = ["example", "example_export", "example_links"]
