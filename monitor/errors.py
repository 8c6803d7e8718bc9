"""Exceptions, named for the reaction that they ask for."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class StopError(Exception):
    """Stop without committing. The message is one line: the value, the cause and the next step."""


class RetryError(Exception):
    """A server is unavailable for now: wait, then repeat the same call."""


class RejectError(Exception):
    """One record is bad: store it as a reject and go on."""


class UnreadableError(Exception):
    """One file cannot be read: store a reject, go on with the others, and exit 1 at the end."""

    def __init__(self, reason: str, line: int = 1) -> None:
        super().__init__(reason)
        self.line = line


def first_problem(error: "ValidationError") -> str:
    """One line of a validation error, without the input, which may be a secret or a post."""
    problem = error.errors()[0]
    field = ".".join(map(str, problem["loc"]))
    message = problem["msg"].removeprefix("Value error, ")
    return f"{field}: {message}" if field else message
