"""How much the server takes on. docs/server.md states each of these."""

MIB = 1 << 20

MAX_PUZZLE_BODY = 16 * MIB
MAX_RUN_BODY = 1024 * MIB
MAX_FILES = 200_000  # in a multipart upload
MAX_NAME = 1024  # characters
BODY_SILENCE = 30.0  # seconds for which a client may pause while it sends, or stop reading a download
LEAST_BODY_RATE = 16 * 1024  # bytes a second, on average
BODY_GRACE = 10.0  # seconds by which a body may lag behind that rate

CONNECTIONS = 512
HEAD_SECONDS = 10.0  # for a request's line and headers, from the connection or the last response
MAX_REQUEST_HEAD = 2 * MIB  # the state of a hint travels in the query
USUAL_HEAD = 32 * 1024
LARGE_HEADS = 8  # unfinished ones that are larger than that

# An upload may unpack to the larger of these.
UNPACKED_BYTES = 64 * MIB
UNPACKED_RATIO = 100

DEFAULT_PUZZLE_TIMEOUT = 10.0
MAX_PUZZLE_TIMEOUT = 60.0
MAX_RUN_TIMEOUT = 86_400.0
MAX_GENERATED = 10_000  # puzzles in one answer
MAX_SOLUTIONS = 100_000
STOP_GRACE = 5.0  # seconds past twice its timeout, by the clock, after which a request's process is killed
BULK_SECONDS = 600.0  # for checking an upload or making a report

PUZZLE_PROCESSES = 4
PUZZLE_REQUESTS = 32  # at work or waiting
BULK_PROCESSES = 8  # for uploads, downloads and reports
BULK_REQUESTS = 32
LEAST_BULK_MEMORY = 1024 * MIB  # for each and for a run's own process, however little a solver may have
MACHINE_SHARE = 0.25  # of the machine's memory, for any one process, if nothing else limits it
ACTIVE_RUNS = 4
UNFINISHED_RUNS = 64
RUN_DEATHS = 5  # of a run's own process with no new row stored, after which the run is given up
