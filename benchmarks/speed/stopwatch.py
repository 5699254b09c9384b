"""Run a command and write down what it cost: `python stopwatch.py FILE COMMAND...`.

A process inherits its parent's peak memory, so the parent has to be this small one.
"""

import os
import sys
import time

if __name__ == "__main__":
    file, *command = sys.argv[1:]
    began = time.monotonic()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    with open(file, "w") as output:
        print(usage.ru_utime + usage.ru_stime, time.monotonic() - began, megabytes, file=output)
    sys.exit(os.waitstatus_to_exitcode(status))
