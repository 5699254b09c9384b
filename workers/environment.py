"""A worker's settings. They come from the environment, which keeps the password off command lines."""

import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from nonobatch.cluster.broker import BROKER_VARIABLE, Broker
from nonobatch.cluster.claims import LEASE, LEASE_VARIABLE
from nonobatch.errors import InputError
from nonobatch.logs import LogFormat
from nonobatch.solver import NEED_OR_TOOLS


@cache
def broker() -> Broker:
    if not os.environ.get(BROKER_VARIABLE):
        raise InputError(f"no broker was given: set {BROKER_VARIABLE}")
    return Broker.parse(os.environ[BROKER_VARIABLE])


def logs_json() -> bool:
    return os.environ.get("NONOBATCH_LOG_FORMAT") == LogFormat.json


def health_file() -> Path | None:
    return Path(name) if (name := os.environ.get("NONOBATCH_HEALTH_FILE")) else None


@cache
def lacks() -> list[str]:
    """Engines not installed here. Their runs are left to others, or each puzzle would be an error."""
    return [] if find_spec("ortools") else sorted(NEED_OR_TOOLS)


@cache
def lease() -> float:
    """Seconds of silence after which others take over this worker's units."""
    try:
        seconds = float(os.environ.get(LEASE_VARIABLE) or LEASE)
    except ValueError:
        seconds = 0.0
    if not 1 <= seconds <= 3600:
        raise InputError(f"{LEASE_VARIABLE} must be a number of seconds from 1 to 3600")
    return seconds
