class StackError(Exception):
    """The stack cannot do what was asked; the message tells an operator why."""


class Busy(StackError):
    """Another process holds the data folder."""
