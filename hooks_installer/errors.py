"""The root of every failure that the client expects."""


class BackscrollError(Exception):
    """A failure whose text tells a person the cause and the next move."""
