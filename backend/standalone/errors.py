class StackError(Exception):
    """The stack cannot do what was asked; the message tells an operator why."""
