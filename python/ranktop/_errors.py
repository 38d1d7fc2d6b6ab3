class RanktopError(RuntimeError):
    """A failure, with its cause and, where one is known, its remedy."""

    __module__ = "ranktop"


class BadInputError(RanktopError, ValueError):
    """A variable, a file or an argument is wrong."""
