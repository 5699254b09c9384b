"""The clock that `cpu_seconds` is read from."""

import time


def cpu_time() -> float:
    """This process's CPU time, finely enough for a puzzle that takes microseconds."""
    # While a CPU timer is armed, Linux updates the process's clock only at ticks, or when a thread's is read.
    time.thread_time()
    return time.process_time()
