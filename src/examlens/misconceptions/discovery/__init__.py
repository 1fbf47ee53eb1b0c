"""Find misconceptions without a map: errors that go together beyond what ability explains."""

from examlens.misconceptions.discovery.result import Discovery, discover

__all__ = ["Discovery", "discover"]
