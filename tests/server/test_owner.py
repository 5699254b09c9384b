"""With no token set, the user who started the server is let in, and nobody else."""

import os
import pty
import re
import socket
import subprocess
import sys
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

from nonobatch.server import peers, serving
from tests.server.support import error_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who owns a connection")

NOBODY = 65534
# It imports all it needs first, since another user may be unable to read this Python's library.
CLIENT = """
import encodings.idna, http.client, os, sys
address, user, name, token, *requests = sys.argv[1:]
with open("/proc/self/comm", "w") as own:
    own.write(name)
os.setuid(int(user))
headers = {"Authorization": f"Bearer {token}"} if token else {}
for method, path in map(str.split, requests):
    (connection := http.client.HTTPConnection(address)).request(method, path, headers=headers)
    print(connection.getresponse().status)
"""
REQUESTS = ("GET /v1/runs", "POST /v1/cluster/runs/x/cancel", "GET /healthz")


def token_of(server):
    return (server.data / ".nonobatch.token").read_text().strip()


def refusals(server, user=None, name="client", token="", requests=REQUESTS):
    user = os.geteuid() if user is None else user
    command = [sys.executable, "-S", "-c", CLIENT, server.url.removeprefix("http://"), str(user), name, token]
    statuses = subprocess.check_output([*command, *requests], text=True, timeout=60).split()
    return [status == "401" for status in statuses]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_another_user_needs_the_token(server):
    assert refusals(server) == [False, False, False]
    assert refusals(server, NOBODY) == refusals(server, NOBODY, token="wrong") == [True, True, False]
    assert refusals(server, NOBODY, token=token_of(server)) == [False, False, False]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_another_user_is_refused_on_every_route_but_the_probe_and_the_page(server):
    paths = server.http.get("/openapi.json").json()["paths"]
    routes = [f"{method.upper()} {re.sub('{.*?}', '0', path)}" for path in paths for method in paths[path]]
    routes += ["GET /openapi.json", "HEAD /v1/runs", "OPTIONS /v1/runs", "GET /", "GET /static/board.js"]
    refused = zip(routes, refusals(server, NOBODY, requests=routes), strict=True)
    let_in = [route for route, is_refused in refused if not is_refused]
    assert let_in == ["GET /healthz", "GET /", "GET /static/board.js"]


def test_the_owners_tunnel_or_proxy_needs_the_token(server):
    assert refusals(server, name="sshd") == [True, True, False]
    assert refusals(server, name="sshd", token=token_of(server)) == [False, False, False]
    for mark in ({"Host": "localhost:1"}, {"X-Forwarded-For": "192.0.2.1"}, {"Forwarded": "for=_a"}):
        assert "start-up message" in error_of(server.http.get("/v1/runs", headers=mark), 401)
        authorized = mark | {"Authorization": f"Bearer {token_of(server)}"}
        assert server.http.get("/v1/runs", headers=authorized).status_code == 200


def test_others_can_read_neither_the_token_nor_the_data(server):
    with closing(HTTPConnection(server.url.removeprefix("http://"))) as connection:
        connection.request("GET", "/healthz")  # so the start-up message is complete
        assert connection.getresponse().status == 200
    assert (token_of(server) in server.output()) == (not server.log.stat().st_mode & 0o077)
    assert f"{server.url}/#token=" in server.output()
    assert (
        (server.data / ".nonobatch.token").stat().st_mode & 0o077 == server.data.stat().st_mode & 0o077 == 0
    )


def test_the_link_has_the_token_only_where_nobody_else_reads_it(tmp_path, monkeypatch):
    def shows_token(descriptor):
        with open(descriptor, "w") as log, monkeypatch.context() as patch:
            patch.setattr(sys, "stderr", log)
            return re.search("#token=(\\w+)", serving._invitation("", "sesame", Path("file")))[1] == "sesame"

    def file(mode):
        os.fchmod(descriptor := os.open(tmp_path / str(mode), os.O_WRONLY | os.O_CREAT), mode)
        return descriptor

    (screen, terminal), (reader, pipe) = pty.openpty(), os.pipe()
    logs = [terminal, file(0o600), file(0o640), file(0o604), pipe]
    assert list(map(shows_token, logs)) == [True, True, False, False, False]
    os.close(screen)
    os.close(reader)


@pytest.mark.parametrize(
    ("host", "dialled"), [("127.0.0.1", "127.0.0.1"), ("::1", "::1"), ("127.0.0.1", "::ffff:127.0.0.1")]
)
def test_a_connection_is_the_owners_only_while_the_kernel_says_so(host, dialled, monkeypatch):
    with ExitStack() as stack:
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            listener = stack.enter_context(socket.create_server((host, 0), family=family))
            client = stack.enter_context(socket.create_connection((dialled, listener.getsockname()[1])))
        except OSError:
            pytest.skip("this machine has no IPv6 loopback")
        near = stack.enter_context(listener.accept()[0])
        ends = near.getpeername()[:2], near.getsockname()[:2]
        assert peers.is_own_connection(*ends)
        assert not peers.is_own_connection(ends[1], (host, 1))  # a listener of ours is no connection
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", "darwin")
            assert not peers.is_own_connection(*ends)
        client.close()  # the kernel now lists it as root's
        assert not peers.is_own_connection(*ends)
