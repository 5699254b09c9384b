"""Clients that are silent or slow, against a server whose limits are lowered."""

import asyncio
import resource
import select
import socket
import time
from contextlib import ExitStack, closing, suppress
from functools import partial

import pytest

from deploy.local_cluster import wait_for
from nonobatch.server import limits
from nonobatch.server.processes import Launcher, Pool
from nonobatch.server.responses import TaskResponse
from nonobatch.service.serve.folder import Download
from tests.server.support import UNIQUE, LiveServer, metrics_of

DESCRIPTORS = 256
HEAD_SECONDS = 2.0
LOWERED = {"HEAD_SECONDS": HEAD_SECONDS, "BODY_GRACE": 1.0, "BODY_SILENCE": 2.0, "PUZZLE_REQUESTS": 4}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with LiveServer(tmp_path_factory.mktemp("slow"), "--jobs", "1", limits=LOWERED) as server:
        server.http.post("/v1/solve", content=UNIQUE).raise_for_status()
        resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (DESCRIPTORS, DESCRIPTORS))
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (2 << 30, 2 << 30))
        log = server.output()
        yield server
        assert server.output() == log


@pytest.fixture
def connect(server):
    def connect(first=b"", server=server):
        client = stack.enter_context(socket.create_connection(("127.0.0.1", server.command[-1]), timeout=20))
        with suppress(ConnectionError):
            client.sendall(first)
        return client

    with ExitStack() as stack:
        yield connect


def still_open(clients):
    """Of clients that are sent nothing."""
    poll = select.poll()
    for client in clients:
        poll.register(client, select.POLLIN)
    return len(clients) - len(poll.poll(0))


def test_silent_connections_keep_nobody_out_and_are_closed(server, connect):
    clients = [connect() for _ in range(DESCRIPTORS + 50)]
    assert connect(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n").recv(12) == b"HTTP/1.1 200"
    assert still_open(clients) <= DESCRIPTORS // 2
    assert server.http.post("/v1/solve", content=UNIQUE).status_code == 200
    wait_for(lambda: not still_open(clients), "the rest to be closed", 20)


def test_few_large_heads_are_held_and_a_whole_one_is_answered(connect, shared_server):
    """On a server whose time for a head is not lowered, so that time is not what closes them."""
    connect = partial(connect, server=shared_server)
    head = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\nPadding: " + b"x" * (4 * limits.USUAL_HEAD)
    clients = [connect(head) for _ in range(3 * limits.LARGE_HEADS)]
    wait_for(
        lambda: still_open(clients) <= limits.LARGE_HEADS, "the oldest to be closed", limits.HEAD_SECONDS - 2
    )
    assert connect(head + b"x" * (1 << 20) + b"\r\n\r\n").recv(12) == b"HTTP/1.1 200"
    assert connect(b"not HTTP\r\n\r\n").recv(12) == b"HTTP/1.1 400"


def trickle(clients):
    """A byte every 0.2 s to each, until the server answers it or closes it."""
    give_up = time.monotonic() + 20
    while clients := [client for client in clients if still_open([client])]:
        assert time.monotonic() < give_up
        for client in clients:
            with suppress(ConnectionError):
                client.send(b"x")
        time.sleep(0.2)


def test_a_trickled_head_is_closed_also_after_a_first_request(connect):
    second = connect(b"HEAD /healthz HTTP/1.1\r\nHost: localhost\r\n\r\nGET /")
    assert second.recv(4096).endswith(b"\r\n\r\n")
    trickle([connect(b"GET /"), second])


def test_trickled_bodies_lose_their_places(server, connect):
    head = b"POST /v1/solve HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1000\r\n\r\n"
    trickle(clients := [connect(head) for _ in range(LOWERED["PUZZLE_REQUESTS"])])
    assert {client.recv(12) for client in clients} == {b"HTTP/1.1 408"}
    assert metrics_of(server)["nonobatch_requests:puzzle"] == 0


def test_a_body_at_the_least_rate_may_take_longer_than_a_head(server):
    def body():
        yield UNIQUE
        for _ in range(int(2 * HEAD_SECONDS) + 1):
            yield b" " * limits.LEAST_BODY_RATE
            time.sleep(0.5)

    assert server.http.post("/v1/solve", content=body()).json()["verdict"] == "unique"


def test_a_client_that_reads_no_answers_is_closed(connect):
    client = connect(b"GET /openapi.json HTTP/1.1\r\nHost: localhost\r\n\r\n" * 400)
    poll = select.poll()
    poll.register(client, select.POLLRDHUP)

    def is_reset():
        with suppress(ConnectionError):
            client.send(b"\r\n")
        return poll.poll(0)

    wait_for(is_reset, "the server to close it", 30)


def test_a_client_that_leaves_in_the_middle_of_a_download_raises_nothing(tmp_path):
    async def download(pool):
        has_begun = asyncio.Event()

        async def receive():
            await has_begun.wait()
            return {"type": "http.disconnect"}

        async def send(message):
            has_begun.set()
            await asyncio.sleep(60)

        await TaskResponse(pool, partial(Download, b"rows"), "text/plain")({"type": "http"}, receive, send)

    with closing(Launcher(tmp_path, limits_memory=False)) as launcher:
        asyncio.run(download(pool := Pool(launcher, 1, 1, is_urgent=False, memory_limit=0)))
    assert pool.requests == 0
