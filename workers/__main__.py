"""What `nonobatch worker` turns into: a Celery worker, with the arguments of `celery worker`."""

import sys
import warnings

from celery.exceptions import SecurityWarning

from workers import app

if __name__ == "__main__":
    # About running as root. It advises an option that `nonobatch worker` lacks, and looks like a crash.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    app.worker_main(["--quiet", "worker", *sys.argv[1:]])
