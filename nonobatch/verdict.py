"""What a run can say of a puzzle."""

from enum import StrEnum


class Verdict(StrEnum):
    """Each value is the text in the `verdict` column, and equals it. Summaries list them in this order."""

    UNIQUE = "unique"
    MULTIPLE = "multiple"
    SOLVED = "solved"
    UNSOLVABLE = "unsolvable"
    TIMEOUT = "timeout"
    INVALID = "invalid"
    ERROR = "error"
    CANCELLED = "cancelled"


PROOFS = (Verdict.UNIQUE, Verdict.UNSOLVABLE)  # rest on a whole search, which no recount of a grid confirms
DECIDED = (Verdict.UNIQUE, Verdict.MULTIPLE, Verdict.SOLVED, Verdict.UNSOLVABLE)
COUNTED = (Verdict.UNIQUE, Verdict.MULTIPLE, Verdict.UNSOLVABLE)  # known to have one, several or no solutions
UNDECIDED = (Verdict.TIMEOUT, Verdict.ERROR, Verdict.CANCELLED)  # another run may decide these
