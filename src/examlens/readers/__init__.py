"""Files to exams. Bytes become cells in `grid`; each file in `layouts` reads one export."""

from examlens.readers.reading import read
from examlens.readers.side import read_table
from examlens.readers.source import Source

__all__ = ["Source", "read", "read_table"]
