"""The Celery side of nonobatch. Start it with `nonobatch worker`, or `celery -A workers worker`.

Both read the broker URL from NONOBATCH_BROKER. Redis holds the truth about runs (see
`nonobatch.cluster.ledger`); Celery supplies the process pool, and the tickets that wake it.
"""

from nonobatch.process import tune_process

tune_process()

from workers.application import app  # noqa: E402

__all__ = ["app"]
