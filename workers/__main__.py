"""What `nonobatch worker` turns into: a Celery worker, with the arguments of `celery worker`."""

import sys

from workers import app

if __name__ == "__main__":
    app.worker_main(["--quiet", "worker", *sys.argv[1:]])
