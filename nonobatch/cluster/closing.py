"""Closing units without working on them: the run has stopped, or the unit keeps killing its process.

This needs no solver, so a client can end a stopped run by itself when no worker is alive.
"""

from __future__ import annotations

import time

from nonobatch.batch.failures import after_failure, after_stop
from nonobatch.batch.units import Branch, Outcome, UnitResult
from nonobatch.cluster.claims import Claim, new_token
from nonobatch.cluster.ledger import Ledger


def close_unworked(claim: Claim) -> bool:
    """Close the unit if it must not be worked, and say whether that was so."""
    unit = claim.unit
    result: UnitResult | Outcome | None
    if isinstance(unit, Branch) and claim.ending:
        claim.drop_branch()
        return True
    if claim.stop and not isinstance(unit, Branch):
        result = after_stop(unit, claim.settings, claim.stop)
    elif (result := after_failure(unit, claim.settings, claim.failure)) is None:
        return False
    claim.commit(result)
    return True


def sweep(ledger: Ledger, run: str, limit: int = 64) -> bool:
    """Close up to `limit` units of a stopped run. True if there may be more at once."""
    ledger.recall(run)
    for _ in range(limit):
        claim = Claim.take(ledger.store, new_token(), "a client", run=run)
        if claim is None or not close_unworked(claim):
            return False
    return True


def end_stopped_run(ledger: Ledger, run: str) -> None:
    """Return once every puzzle submitted so far has its row."""
    while not ledger.status(run).drained:
        if not sweep(ledger, run):
            time.sleep(0.1)
