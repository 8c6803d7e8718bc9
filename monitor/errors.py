"""Exceptions, named for the reaction that they ask for."""


class StopError(Exception):
    """Stop without committing. The message is one line: the value, the cause and the next step."""


class RetryError(Exception):
    """A server is unavailable for now: wait, then repeat the same call."""


class RejectError(Exception):
    """One record is bad: store it as a reject and go on."""
