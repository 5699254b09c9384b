"""Refusals, and the HTTP status and the JSON of each error."""

from __future__ import annotations

from nonobatch.causes import Cause, cause_of, flags_of, keyword
from nonobatch.errors import BrokerError, NonobatchError, ResultsError

BUG = "this is a bug in nonobatch; the server's log has the details"
_STATUSES = {"no_row": 404, "no_fix": 409, "no_change": 409, "changed_meanwhile": 409, "gone": 410}
# For an error whose message has no code of its own.
_CODES = {
    404: "not_found",
    409: "conflict",
    413: "too_large",
    422: "invalid",
    429: "busy",
    503: "unavailable",
}


class Refusal(NonobatchError):
    """An error with an HTTP status of its own."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(status, message)
        self.status, self.message = status, message

    def __str__(self) -> str:
        return self.message


class ProcessDied(NonobatchError):
    """A child process ended before its task did."""


def status_of(error: NonobatchError) -> int:
    if isinstance(error, Refusal):
        return error.status
    if isinstance(cause := cause_of(error), Cause) and cause.code in _STATUSES:
        return _STATUSES[cause.code]
    return 503 if isinstance(error, BrokerError | ResultsError | ProcessDied) else 422


def error_json(status: int, message: str, cause: str) -> dict[str, object]:
    code = cause.code if isinstance(cause, Cause) else _CODES.get(status, "error")
    return {"error": message, "code": code, "options": [keyword(flag) for flag in flags_of(cause)]}
