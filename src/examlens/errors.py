"""The errors that users can cause. Each message names the place, the cause and the remedy."""


class ExamlensError(Exception):
    """The base of every error that examlens raises on purpose."""


class InputError(ExamlensError, ValueError):
    """A file, table or option cannot be used as given."""


class LimitError(InputError):
    """The input is past a documented limit."""


class NotEnoughDataError(ExamlensError):
    """The exam is valid, but too small or too uniform for this analysis.

    Reports show the message in place of the analysis, so it reads as a sentence to an instructor.
    """


class OutputError(ExamlensError):
    """An output cannot be written where it was asked for."""
