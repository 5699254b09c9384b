"""Uploads that grow as they are read, runs that kill their process, and hosts with many cores."""

import io
from contextlib import suppress

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import nonobatch
from deploy.local_cluster import wait_for
from nonobatch.formats.limits import MAX_FIELD
from nonobatch.formats.uploads import NamedFile
from nonobatch.service.serve.unpacked_size import unpacks_to_more_than
from tests.server.support import ENDLESS, ENDLESSLY, UNIQUE, LiveServer, error_of, metrics_of


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """DuckDB and Arrow take these variables for the number of the host's cores."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("SLURM_CPUS_ON_NODE", "OMP_NUM_THREADS"):
            patch.setenv(name, "192")
        patch.setenv("NONOBATCH_MEMORY_LIMIT", "256M")
        with LiveServer(tmp_path_factory.mktemp("memory"), "--jobs", "1", limits={"RUN_DEATHS": 2}) as server:
            yield server
        assert "Traceback" not in server.output()


def parquet(titles, **options):
    clues = ["[[1]]"] * len(titles)
    table = pa.table({"rows": clues, "columns": clues, "title": titles})
    pq.write_table(table, file := io.BytesIO(), compression="zstd", **options)
    return file.getvalue()


def shared(size):
    return pa.DictionaryArray.from_arrays([0] * 256, ["x" * size])


@pytest.mark.parametrize("store_schema", [False, True])
def test_rows_that_share_a_huge_title_are_refused(server, store_schema):
    assert len(body := parquet(shared(4 << 20), store_schema=store_schema)) < 4000
    for route in ("/v1/runs", "/v1/solve"):
        assert "limit of 64 MiB" in error_of(server.http.post(route, content=body), 413)


def test_a_parquet_file_weighs_what_it_decodes_to_in_any_layout():
    titles = shared(4096)
    plain = titles.dictionary_decode()
    for body in (
        parquet(plain),
        parquet(plain, row_group_size=50),
        parquet(plain, use_dictionary=False, column_encoding={"title": "DELTA_BYTE_ARRAY"}),
        parquet(plain.cast(pa.binary(4096))),
        parquet(pa.ListArray.from_arrays(range(257), titles)),
        parquet(pa.StructArray.from_arrays([titles], ["text"])),
        parquet(pa.MapArray.from_arrays(range(257), ["key"] * 256, plain)),
    ):
        limits = (1_000_000, 1_100_000)
        assert [unpacks_to_more_than(n, [NamedFile("", io.BytesIO(body).read)]) for n in limits] == [
            True,
            False,
        ]


@pytest.mark.parametrize("field", ["title", "by", "copyright"])
def test_a_field_past_its_limit_makes_the_puzzle_invalid(tmp_path, field):
    def read(length):
        (file := tmp_path / "one.non").write_bytes(
            UNIQUE.replace(b"title Corner", f"{field} {'x' * length}".encode())
        )
        (entry,) = nonobatch.read(file)
        return entry

    assert read(MAX_FIELD).puzzle is not None
    entry = read(MAX_FIELD + 1)
    assert (entry.puzzle, entry.name) == (None, "one") and "limit of 32,000 characters" in entry.message


def test_a_report_fits_its_memory_on_a_host_with_many_cores(server):
    server.wait(run := server.submit(UNIQUE, analyze=True))
    for route in ("report", "results?to=parquet", "puzzles", "verification", "mended"):
        assert server.http.get(f"/v1/runs/{run}/{route}").status_code == 200


def test_the_fork_server_has_no_other_thread(server):
    (launcher,) = psutil.Process(server.process.pid).children()
    assert launcher.num_threads() == 1


def test_a_runs_own_process_has_a_limit_and_a_run_that_keeps_losing_it_ends(server):
    (launcher,) = psutil.Process(server.process.pid).children()

    def working():
        with suppress(psutil.NoSuchProcess):
            return next((child for child in launcher.children() if child.children()), None)

    def limit_of(process):
        return max(0, process.rlimit(psutil.RLIMIT_DATA)[0])

    run = server.submit(ENDLESS, analyze=True, **ENDLESSLY)
    for _ in range(2):
        own = wait_for(working, "the run's process")
        (solver,) = own.children()
        wait_for(lambda own=own, solver=solver: 0 < limit_of(solver) < limit_of(own) - (512 << 20), "limits")
        own.kill()
        wait_for(lambda own=own: not own.is_running(), "its end")
    status = server.wait(run)
    assert (status["stop"], status["passed"], status["done"]) == ("error", False, 0)
    assert "given up after 2 attempts" in status["message"]
    assert metrics_of(server)["nonobatch_failing_runs"] == 1
    rows = server.http.get(f"/v1/runs/{run}/results").raise_for_status()
    assert (rows.content, rows.headers["Nonobatch-Complete"]) == (b"", "false")
    assert not server.http.get(f"/v1/runs/{run}/puzzles").json()["passed"]
    for route in ("verification", "mended", "book", "results?cursor=0"):
        assert "given up" in error_of(server.http.get(f"/v1/runs/{run}/{route}"), 409)

    server.http.post(f"/v1/runs/{run}/retry", params={"deadline": 0.5}).raise_for_status()
    assert [row["verdict"] for row in server.rows(run)] == ["timeout"]
    assert server.status(run)["message"] is None
