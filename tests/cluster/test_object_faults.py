"""Object storage behind a bad network, and stores with habits of their own."""

import itertools
import json
import time
from collections import Counter
from contextlib import closing

import pytest

import nonobatch
from deploy.local_cluster import wait_for
from nonobatch.errors import ResultsError
from nonobatch.results import lease, object_path, object_storage
from nonobatch.results.folder import ResultsFolder
from nonobatch.results.location import locate
from tests.cluster.puzzles import titled
from tests.cluster.rig import rows_in, verdicts_of
from tests.cluster.store_proxy import DELAY, FAULTS, StoreProxy
from tests.cluster.test_object_storage import SETTINGS, part, positions


@pytest.fixture
def url(object_store):
    return object_store.new_url()


@pytest.fixture
def proxy(object_store, monkeypatch):
    with closing(StoreProxy()) as proxy:
        monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.url)
        yield proxy


@pytest.mark.parametrize("fault", FAULTS)
def test_each_puzzle_has_one_right_row_whatever_befalls_the_requests(
    url, proxy, monkeypatch, easy, easy_verdicts, fault
):
    """The first request of each method to each object fails, or only writes of rows if the fault is slow."""
    monkeypatch.setenv("AWS_TIMEOUT", f"{DELAY / 1.5}s" if fault == "late" else "30s")
    monkeypatch.setattr(object_path, "PATIENCE", 60)
    monkeypatch.setattr(object_path, "_PAUSES", (0.005, 2.0))
    seen = Counter()

    def strike(request):
        is_spared = fault == "late" and not (request.command == "PUT" and "/results/part" in request.path)
        seen[key := (request.command, request.path)] += not is_spared
        return fault if seen[key] == 1 else None

    proxy.fault = strike
    nonobatch.run([titled("overwritten")], url, jobs=1)
    nonobatch.run(easy[:20], url, jobs=1, overwrite=True)
    assert nonobatch.run(easy[:40], url, jobs=1).resumed == 20
    assert verdicts_of(rows_in(url)) == easy_verdicts[:40]
    writes = [count for (method, path), count in seen.items() if method == "PUT" and "/results/part" in path]
    assert min(writes) > (fault != "cut reply")  # the reply to a write has no body to cut


def test_every_conditional_write_outlasts_a_fault_of_each_kind_in_turn(url, proxy):
    faults = itertools.cycle([each for fault in FAULTS if fault != "late" for each in (fault, None)])
    proxy.fault = lambda request: next(faults) if request.command == "PUT" else None
    with ResultsFolder(url, SETTINGS) as folder:
        for position in range(4):
            folder.write_part(*part(position))
        folder.finish(4)
    assert positions(url, "results") == positions(url, "branches") == [0, 1, 2, 3]


@pytest.mark.parametrize("fault", ["reset", 502, 504])
def test_a_removal_that_arrives_after_its_repeat_takes_no_new_rows(url, proxy, fault):
    with ResultsFolder(url, SETTINGS) as folder:
        folder.write_part(*part(0))
    struck = set()

    def lose_each_first_removal(request):
        if request.command in ("DELETE", "POST") and (removal := request.body or request.path) not in struck:
            struck.add(removal)
            return fault
        return None

    proxy.fault = lose_each_first_removal
    with ResultsFolder(url, SETTINGS, overwrite=True) as folder:
        folder.write_part(*part(0, 1))
    (locate(url) / "results/part-000001.parquet").unlink(missing_ok=True)
    assert positions(url, "results") == positions(url, "branches") == [0, 1]


def test_a_change_is_on_record_even_if_a_renewal_was_repeated_just_before(url, proxy):
    with ResultsFolder(url, SETTINGS) as folder:
        (held := folder.storage._lease).announce("publish", "part")
        held._tag = '"0"'  # as after a write that seemed to fail, so the renewal takes two rounds

        def end_the_change(_):
            held.pending = None

        proxy.fault = end_the_change
        assert held._write(held._holder)
        proxy.fault = lambda request: None
        held.announce("publish", "part")
        assert json.loads((locate(url) / lease.LEASE_FILE).read_bytes())["pending"] == ["publish", "part"]


@pytest.mark.parametrize(
    ("status", "cause"), [(409, "requests conflict"), (429, "429 Too Many"), (400, "400 Bad Request")]
)
def test_a_fault_that_lasts_is_named(url, proxy, monkeypatch, status, cause):
    monkeypatch.setattr(object_storage, "WRITER_PATIENCE", 0.3 if status != 400 else 1000)
    proxy.fault = lambda request: status if request.command == "PUT" and "/part" in request.path else None
    with pytest.raises(ResultsError, match=cause), ResultsFolder(url, SETTINGS) as folder:
        folder.write_part(*part(0))


def test_a_store_that_wants_a_bare_etag_works_and_one_that_takes_none_is_named(url, proxy, monkeypatch):
    proxy.fault = lambda request: 412 if '"' in request.headers.get("If-Match", "") else None
    with ResultsFolder(url, SETTINGS) as folder:
        folder.write_part(*part(0))
        with pytest.raises(ResultsError, match="is in use"), ResultsFolder(url, SETTINGS):
            pass
    with ResultsFolder(url, SETTINGS) as folder:
        folder.finish(1)
    assert positions(url, "results") == [0]
    proxy.fault = lambda request: 412 if "If-Match" in request.headers else None
    with pytest.raises(ResultsError, match="refuses If-Match with the object's own ETag"):
        nonobatch.run(titled("one"), f"{url}2")


def test_a_store_that_limits_the_writes_to_a_key_gets_one_to_the_lease_for_a_part(url, proxy):
    last = Counter()

    def throttle(request):
        if request.command == "PUT":
            if time.monotonic() - last[request.path] < 0.2:
                return 429
            last[request.path] = time.monotonic()
        return None

    proxy.fault = throttle
    with ResultsFolder(url, SETTINGS) as folder:
        folder.write_part(*part(0))
        with folder.storage._lease._turn:  # no renewal comes between, however busy the machine
            folder.storage._lease._seconds = 1000
        proxy.writes.clear()
        for position in range(1, 5):
            folder.write_part(*part(position))
        assert sum(path.endswith(lease.LEASE_FILE) for path in proxy.writes) == 4
    assert positions(url, "results") == positions(url, "branches") == list(range(5))


@pytest.mark.parametrize(("version", "seconds"), [("v1", lease.LONGEST_LEASE), ("null", lease.LEASE_SECONDS)])
def test_with_versioning_an_old_lease_lasts_longer_for_holder_and_rival(url, proxy, version, seconds):
    proxy.reply_headers = {"x-amz-version-id": version}
    with ResultsFolder(url, SETTINGS) as folder:
        (held := folder.storage._lease)._taken_at -= 3600
        folder.write_part(*part(0))
        assert json.loads((locate(url) / lease.LEASE_FILE).read_bytes())["seconds"] == seconds
        assert held._until_renewal() == pytest.approx(seconds / lease.RENEWALS_A_LEASE, abs=10)


def test_a_rival_waits_as_long_as_the_lease_says(url, monkeypatch):
    monkeypatch.setattr(lease, "LEASE_SECONDS", 0.3)
    (locate(url) / lease.LEASE_FILE).write_bytes(b'{"holder": "killed", "seconds": 2}')
    began, said = time.monotonic(), []
    with ResultsFolder(url, SETTINGS, on_message=said.append):
        assert time.monotonic() - began > 2 and "within 2 s" in said[0]


def test_a_proxy_and_a_timeout_are_taken_from_the_environment(url, monkeypatch):
    with closing(StoreProxy()) as proxy:
        monkeypatch.setenv("AWS_PROXY_URL", proxy.url)
        (locate(url) / "note").write_bytes(b"by proxy")
        wait_for(lambda: proxy.writes, "the write to pass the proxy", 5)
        monkeypatch.setenv("AWS_TIMEOUT", "30")
        with pytest.raises(ResultsError, match="need a unit"):
            nonobatch.load_results(url)
