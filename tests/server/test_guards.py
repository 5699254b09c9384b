"""Who is let in, and how much they may ask."""

import asyncio
import gzip
import io
import socket
import tarfile
import zipfile
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import httpx
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from deploy.local_cluster import wait_for
from nonobatch.server import limits
from nonobatch.server.app import build_app, is_open
from nonobatch.server.guard import Guard
from tests.server.support import ENDLESS, ENDLESSLY, UNIQUE, ForkedServer, error_of, metrics_of


def begin(server, route, length):
    """A request whose body is announced and not sent."""
    connection = HTTPConnection(server.url.removeprefix("http://"), timeout=20)
    connection.putrequest("POST", route)
    connection.putheader("Content-Length", length)
    connection.endheaders()
    return closing(connection)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost"}, 200),
        ({"Host": "[::1]"}, 200),
        ({"Host": "localhost", "Origin": "http://localhost"}, 200),
        ({"Host": "other.invalid"}, 403),
        ({"Host": "localhost.other.invalid"}, 403),
        ({"Host": "other.invalid", "Origin": "http://other.invalid"}, 403),
        ({"Host": "localhost:1234", "Origin": "http://localhost:4321"}, 403),
        ({"Origin": "http://other.invalid"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_on_loopback_only_its_own_host_and_origin_are_answered(server, headers, status):
    assert server.http.post("/v1/solve", content=UNIQUE, headers=headers).status_code == status


def test_a_token_guards_every_route_but_the_probe(small_server):
    server = small_server
    with httpx.Client(base_url=server.url, trust_env=False) as stranger:
        paths = server.http.get("/openapi.json").json()["paths"] | {"/openapi.json": ["get"]}
        let_in = [
            path
            for path, methods in paths.items()
            for method in methods
            if stranger.request(method, path).status_code != 401
        ]
        assert let_in == ["/healthz"]
        for wrong in ("Bearer sesam", "Bearer sesame1", "Basic sesame", "sesame", "Bearer", "Bearer \xe9"):
            response = stranger.get("/v1/runs", headers={"Authorization": wrong.encode("latin-1")})
            assert "needs its token" in error_of(response, 401)
        assert server.http.post("/v1/solve", content=UNIQUE).json()["verdict"] == "unique"
        assert {"NONOBATCH_TOKEN" in child.environ() for child in server.children()} == {False}
    assert "sesame" not in server.output()


def test_off_loopback_the_token_alone_decides():
    async def status(**headers):
        guard = Guard(build_app(), on_loopback=False, token="sesame", is_open=is_open)
        async with httpx.AsyncClient(transport=httpx.ASGITransport(guard)) as client:  # with no socket
            return (await client.get("http://puzzles.invalid/openapi.json", headers=headers)).status_code

    assert (asyncio.run(status()), asyncio.run(status(Authorization="Bearer sesame"))) == (401, 200)


def test_it_refuses_to_start_unguarded_or_in_anothers_place(server, command, tmp_path, monkeypatch):
    monkeypatch.delenv("NONOBATCH_TOKEN", raising=False)
    monkeypatch.setattr("nonobatch.cli.commands.serve.start_logging", lambda _: None)
    with socket.create_server(("127.0.0.1", 0)) as taken:  # so that none of these could listen anyway
        port = str(taken.getsockname()[1])
        for options, cause in [
            (("--data", tmp_path, "--port", port, "--host", "0.0.0.0"), "set NONOBATCH_TOKEN"),
            (("--data", tmp_path, "--port", port), f"cannot listen on port {port} of 127.0.0.1"),
            (("--data", server.data, "--port", "0"), "is in use"),
        ]:
            done = command("serve", *options)
            assert done.returncode == 2 and cause in done.stderr, done.stderr


def test_an_unknown_route_or_run_is_an_error_in_json(server):
    assert "not found" in error_of(server.http.get("/v1/nothing"), 404)
    assert "method not allowed" in error_of(server.http.get("/v1/solve"), 405)
    for run in (".nonobatch.scratch", "%2E%2E", "x%00"):
        assert "no run" in error_of(server.http.delete(f"/v1/runs/{run}"), 404)


def test_a_large_body_is_refused_before_it_is_sent(server):
    for route, limit in (("/v1/solve", limits.MAX_PUZZLE_BODY), ("/v1/runs", limits.MAX_RUN_BODY)):
        with begin(server, route, limit + 1) as connection:
            assert connection.getresponse().status == 413
    unannounced = (b" " * (1 << 20) for _ in range(17))
    assert "limit of 16 MiB" in error_of(server.http.post("/v1/solve", content=unannounced), 413)


def zipped(content):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.non", UNIQUE)
        archive.writestr("b.non", content)
    return packed.getvalue()


def tarred(content):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        (member := tarfile.TarInfo("a.non")).size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def test_an_archive_that_unpacks_hugely_is_refused(server):
    blank = b"\n" * (limits.UNPACKED_BYTES + 1)
    in_gzip, in_zip = gzip.compress(blank, 6), zipped(blank)
    pq.write_table(pa.table({"rows": pa.nulls(5_000_000, pa.string())}), table := io.BytesIO())
    for body in (in_gzip, in_zip, zipped(in_zip), zipped(in_gzip), tarred(in_gzip), table.getvalue()):
        for route in ("/v1/solve", "/v1/runs"):
            assert "unpacks to more than" in error_of(server.http.post(route, content=body), 413)
    assert len(server.rows(server.submit(gzip.compress(tarred(zipped(UNIQUE)))))) == 2


def test_a_full_queue_is_refused_at_once_and_empties_again(server):
    for route, kind, most in (
        ("solve", "puzzle", limits.PUZZLE_REQUESTS),
        ("runs", "bulk", limits.BULK_REQUESTS),
    ):

        def in_hand(kind=kind):
            return metrics_of(server)[f"nonobatch_requests:{kind}"]

        with ExitStack() as stack:
            for _ in range(most):
                stack.enter_context(begin(server, f"/v1/{route}", 10))
            wait_for(lambda most=most: in_hand() == most, "the queue to fill")
            response = server.http.post(f"/v1/{route}", content=UNIQUE)
            assert "try again" in error_of(response, 429) and response.headers["Retry-After"]
        wait_for(lambda: in_hand() == 0, "the queue to empty")
        assert server.http.post(f"/v1/{route}", content=UNIQUE).is_success


def test_runs_queue_up_to_a_limit_and_hold_up_no_single_puzzle(small_server):
    server = small_server

    def submit(key):
        headers = {"Idempotency-Key": str(key)}
        return server.http.post("/v1/runs", content=ENDLESS, params=ENDLESSLY, headers=headers)

    runs = [submit(key).json()["run_id"] for key in range(4)]
    assert "unfinished runs" in error_of(submit("one more"), 429)
    assert submit(0).json()["run_id"] == runs[0]
    wait_for(lambda: metrics_of(server)["nonobatch_runs:running"] == 2, "two runs to start")
    assert server.http.post("/v1/solve", content=UNIQUE).json()["verdict"] == "unique"
    assert server.status(runs[-1])["state"] == "queued"
    assert server.http.get(f"/v1/runs/{runs[-1]}/results").content == b""
    server.http.post(f"/v1/runs/{runs[-1]}/cancel").raise_for_status()
    assert len(server.rows(runs[-1])) == 1
    assert server.wait(server.submit(ENDLESS, deadline=0.3, **ENDLESSLY))["counts"] == {"timeout": 1}
    assert submit("one more").status_code == 202


def test_a_request_has_a_memory_limit_and_a_users_files_stay(tmp_path, monkeypatch):
    monkeypatch.setenv("NONOBATCH_MEMORY_LIMIT", "32M")
    (own := tmp_path / "data" / ".scratch" / "notes").parent.mkdir(parents=True)
    own.write_text("mine")
    with ForkedServer(tmp_path, "--jobs", "1") as server:
        assert server.http.post("/v1/solve", content=UNIQUE).json()["verdict"] == "unique"
        Image.new("RGB", (6000, 6000)).save(image := io.BytesIO(), "PNG", compress_level=1)
        assert "memory" in error_of(server.http.post("/v1/create?size=20", content=image.getvalue()), 413)
        run = server.submit(UNIQUE)
        assert [row["verdict"] for row in server.rows(run)] == ["unique"]
        for route in ("report", "results?to=parquet", "puzzles", "mended"):
            assert server.http.get(f"/v1/runs/{run}/{route}").status_code == 200
    assert own.read_text() == "mine"
