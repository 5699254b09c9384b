"""Logins, TLS, prefixes and URLs, on Redis and on Valkey."""

import json
import pickle
import re
import subprocess
import sys
from base64 import b64encode
from pathlib import Path
from urllib.parse import quote

import pytest

from deploy.local_cluster import NONOBATCH, ROOT, Service, find_tool, wait_for
from nonobatch.cluster.broker import Broker
from nonobatch.cluster.ledger import Ledger
from nonobatch.errors import BrokerError, InputError
from tests.cluster.puzzles import dom, titled, write_pack
from tests.cluster.rig import children_of, free_port, rows_in, verdicts_of

SECRET = "hunter2"
PASSWORD = f"{SECRET}/@:#%?&"
QUOTED = quote(PASSWORD, safe="")
NEEDS_VALKEY = pytest.mark.skipif(not find_tool("valkey-server"), reason="run deploy/install_tools.sh valkey")
SERVERS = ["redis-server", pytest.param("valkey-server", marks=NEEDS_VALKEY)]


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """Self-signed, for 127.0.0.1 only."""
    openssl = find_tool("openssl") or pytest.skip("run deploy/install_tools.sh openssl")
    folder = tmp_path_factory.mktemp("tls")
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key.pem", "-out", "cert.pem"]
    subprocess.run([openssl, *request.split(), *names], cwd=folder, check=True, capture_output=True)
    return folder / "cert.pem", folder / "key.pem"


def start_tls(rig, certificate, program="redis-server", clients="no"):
    (cert, key), port = certificate, free_port()
    files = ["--tls-cert-file", cert, "--tls-key-file", key, "--tls-ca-cert-file", cert]
    rig.start_redis("--tls-port", port, *files, "--tls-auth-clients", clients, program=program)
    return port


def documented_acl():
    return re.search(
        r"^ACL SETUSER nonobatch on >PASSWORD (.*)$", (ROOT / "docs/cluster.md").read_text(), re.M
    )[1]


def run_in_the_open(rig, url):
    """A whole run with the URL on command lines, which must show the password nowhere."""
    command = [*NONOBATCH, "worker", "--broker", url, "--concurrency", "2", "--log-level", "debug"]
    with Service(command, rig.folder / "worker.log") as worker:
        pack = write_pack(rig.folder / "two.nonpack", [titled("easy"), dom(13)])
        done = rig.cli("run", pack, "-o", rig.out, "--broker", url, "--engine", "sat")
        listing = rig.cli("status", "--broker", url)
        pids = [worker.process.pid, *children_of(worker)]
        commands = "".join(Path(f"/proc/{pid}/cmdline").read_text() for pid in pids)
    assert verdicts_of(rows_in(rig.out)) == ["unique", "unique"]
    assert len(pids) == 3
    for text in (worker.output(), done.stderr, listing.stdout, commands, (rig.out / "run.json").read_text()):
        assert SECRET not in text


@pytest.mark.parametrize("program", SERVERS)
def test_the_documented_acl_user_works_over_tls_within_its_prefix(bare_rig, certificate, program):
    port = start_tls(bare_rig, certificate, program, clients="yes")
    rules = documented_acl().replace("~nonobatch:*", "~team.a:*").split()
    bare_rig.redis.ask("ACL", "SETUSER", "ann", "on", f">{PASSWORD}", *rules)
    files = "ssl_ca_certs={0}&ssl_certfile={0}&ssl_keyfile={1}".format(*certificate)
    run_in_the_open(bare_rig, f"rediss://ann:{QUOTED}@127.0.0.1:{port}/3?prefix=team.a&{files}")
    denied = [entry for entry in bare_rig.redis.ask("ACL", "LOG") if "client|" not in str(entry)]
    assert denied == []


@pytest.mark.parametrize("program", SERVERS)
def test_a_password_works_on_a_unix_socket(bare_rig, program):
    bare_rig.start_redis("--requirepass", PASSWORD, program=program, login=f":{QUOTED}@")
    run_in_the_open(bare_rig, f"{bare_rig.url}?db=2")


def test_celerys_own_banner_hides_the_password(bare_rig):
    bare_rig.start_redis("--requirepass", PASSWORD, login=f":{QUOTED}@")
    command = [
        sys.executable,
        "-m",
        "celery",
        "-A",
        "workers",
        "worker",
        "--concurrency=1",
        "--loglevel=info",
    ]
    with Service(command, bare_rig.folder / "celery.log", NONOBATCH_BROKER=bare_rig.url) as worker:
        wait_for(lambda: "ready." in worker.output(), "the worker")
    assert "transport:" in worker.output()
    assert SECRET not in worker.output()


def test_certificates_and_host_names_are_checked_unless_waived(bare_rig, certificate):
    port = start_tls(bare_rig, certificate)
    for url in (f"rediss://127.0.0.1:{port}", f"rediss://localhost:{port}?ssl_ca_certs={certificate[0]}"):
        with pytest.raises(BrokerError, match="certificate verify failed"):
            Ledger.open(url)
    with Ledger.open(f"rediss://127.0.0.1:{port}?ssl_cert_reqs=none") as ledger:
        assert ledger.runs() == []


def test_celerys_connection_checks_certificates_too(bare_rig, certificate, monkeypatch):
    monkeypatch.setenv("NONOBATCH_BROKER", f"rediss://127.0.0.1:{start_tls(bare_rig, certificate)}")
    program = "import workers; workers.app.connection_for_read().channel()"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, cwd=ROOT)
    assert "certificate verify failed" in done.stderr


def test_prefixes_keep_clusters_apart(rig):
    theirs = rig.submit([titled("theirs")])
    their_keys = rig.redis_keys()
    rig.use(f"{rig.url}?prefix=ours")
    rig.start_workers()
    ours = rig.submit([titled("ours")])
    rig.wait(ours)
    assert [status.run for status in rig.ledger.runs()] == [ours]
    assert [key for key in rig.redis_keys() if not key.startswith("ours:")] == their_keys
    assert rig.redis.ask("HGET", f"nonobatch:run:{theirs}", "done") == b"0"


def test_a_worker_accepts_no_pickle(rig):
    (worker,) = rig.start_workers()
    message = {
        "body": b64encode(pickle.dumps(((), {}, {}))).decode(),
        "content-type": "application/x-python-serialize",
        "content-encoding": "binary",
        "headers": {"task": "nonobatch.work", "id": "1"},
        "properties": {"body_encoding": "base64", "delivery_tag": "1", "delivery_info": {}},
    }
    rig.redis.ask("LPUSH", "nonobatch:tickets", json.dumps(message))
    wait_for(lambda: "Refusing to deserialize untrusted content" in worker.output(), "the refusal")
    assert rig.wait(rig.submit([titled("next")])).verdicts == {"unique": 1}


@pytest.mark.parametrize("command", ["status", "worker"])
def test_a_missing_unreachable_or_refusing_broker_is_one_line(bare_rig, cli, command):
    bare_rig.start_redis("--requirepass", "right", login=":right@")
    for options, cause in (
        ([], "NONOBATCH_BROKER"),
        (["--broker", f"unix://:{QUOTED}@{bare_rig.folder}/nothing.sock"], "cannot reach Redis"),
        (["--broker", bare_rig.url.replace("right", QUOTED)], "refused the login"),
    ):
        done = cli(command, *options)
        (line,) = done.stderr.splitlines()
        assert (done.returncode, cause in line, SECRET in line) == (2, True, False)


def test_celery_without_a_broker_stops_instead_of_trying_a_default():
    command = [sys.executable, "-m", "celery", "-A", "workers", "worker"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, timeout=120)
    assert (done.returncode, "NONOBATCH_BROKER" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    "url",
    [
        f"amqp://me:{SECRET}@host",
        f"me:{SECRET}@host:6379",
        f"redis://:{SECRET}/x@host",
        f"redis://me:12/{SECRET}@host",
        f"redis://me:12?{SECRET}@host",
        f"redis://:{SECRET}#@host",
        f"redis://{SECRET}@host",
        f"redis://:{SECRET}@",
        f"redis://:{SECRET}@host:99999",
        f"redis://:{SECRET}@host/one",
        f"redis://:{SECRET}@[host",
        f"redis://host?password={SECRET}",
        f"redis://:{SECRET}@host?prefix=a*",
        f"redis://:{SECRET}@host?ssl_cert_reqs=none",
        f"rediss://:{SECRET}@host?ssl_cert_reqs=maybe",
        f"rediss://:{SECRET}@host?ssl_ca_certs=missing.pem",
        f"unix://:{SECRET}@relative.sock",
    ],
)
def test_a_malformed_url_is_refused_without_quoting_it(url):
    with pytest.raises(InputError) as refusal:
        Broker.parse(url)
    assert SECRET not in str(refusal.value)


def test_a_url_is_parsed_once_for_both_clients():
    broker = Broker.parse(f"redis://ann:{QUOTED}@[::1]:7000/2?prefix=a:")
    assert (broker.password, broker.prefix, str(broker)) == (PASSWORD, "a:", "[::1]:7000")
    assert broker.celery_url() == f"redis://ann:{QUOTED}@[::1]:7000/2"
    assert SECRET not in repr(broker)
    assert Broker.parse("redis+socket:///a/b?db=1") == Broker.parse("unix:///a/b?db=1")


@pytest.mark.parametrize("password", ["a[b", "a]b", "[ab]", "[::1]", "a@b:c", "a b", "a\u2100b", "a\tb"])
def test_a_password_needs_no_escapes_but_those_that_the_advice_lists(password):
    for url in (
        "redis://:{}@host",
        "redis://ann:{}@[::1]:7000/2",
        "sentinel://:{}@a,b/main",
        "unix://:{}@/a",
    ):
        assert Broker.parse(url.format(password)).password == password


def test_a_sentinel_url_works_over_tls_for_commands_and_workers(bare_rig, certificate):
    rig, (cert, key), port = bare_rig, certificate, free_port()
    primary = start_tls(rig, certificate)
    (settings := rig.folder / "sentinel.conf").write_text(
        f"port 0\nbind 127.0.0.1\ndir {rig.folder}\ntls-port {port}\ntls-replication yes\n"
        "tls-auth-clients no\n"
        f"tls-cert-file {cert}\ntls-key-file {key}\ntls-ca-cert-file {cert}\n"
        f"sentinel monitor main 127.0.0.1 {primary} 1\n"
    )
    sentinel = Service([find_tool("redis-server"), settings, "--sentinel"], rig.folder / "sentinel.log")
    rig.callback(sentinel.kill)
    wait_for(lambda: "+monitor" in sentinel.output(), "the Sentinel")
    with pytest.raises(BrokerError, match="certificate could not be verified"):
        Ledger.open(url := f"rediss+sentinel://127.0.0.1:{port}/main/2")
    rig.use(f"{url}?ssl_ca_certs={cert}")
    rig.start_workers()
    assert rig.wait(rig.submit([titled("one")])).verdicts == {"unique": 1}
