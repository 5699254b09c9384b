"""Redis servers that replicate, and a Sentinel over them. All listen on loopback only."""

from contextlib import suppress

import redis

from deploy.local_cluster import RedisServer, Service, find_tool, wait_for
from tests.cluster.rig import free_port

NAME = "ledger"


def start_server(rig, label, *options, password=None):
    (folder := rig.folder / label).mkdir()
    port, login = free_port(), f":{password}@" if password else ""
    options = ["--port", port, "--repl-diskless-sync-delay", 0, "--repl-ping-replica-period", 1, *options]
    if password:
        options += ["--requirepass", password, "--masterauth", password]
    server = RedisServer(folder, *options, login=login)
    rig.callback(server.kill)
    server.port = port
    return server


def follow(replica, primary):
    replica.ask("REPLICAOF", "127.0.0.1", primary.port)
    wait_for(lambda: is_following(replica), "the replica to catch up")


def wait_until_copied(primary, replica):
    """Until the replica has every write that the primary has by now."""
    written = primary.ask("INFO", "replication")["master_repl_offset"]
    wait_for(lambda: replica.ask("INFO", "replication")["slave_repl_offset"] >= written, "the copy")


def is_following(server):
    return server.ask("INFO", "replication").get("master_link_status") == "up"


class SentinelGroup:
    """A primary, its replica and one Sentinel. The URL names a Sentinel that is down, too."""

    def __init__(self, rig, *options, password=None, sentinel_password=None):
        self.servers = [start_server(rig, label, *options, password=password) for label in ("a", "b")]
        follow(*reversed(self.servers))
        self.port = free_port()
        settings = [
            f"port {self.port}",
            "bind 127.0.0.1",
            f"dir {rig.folder}",
            f"sentinel monitor {NAME} 127.0.0.1 {self.servers[0].port} 1",
            f"sentinel down-after-milliseconds {NAME} 1500",
            f"sentinel failover-timeout {NAME} 3000",
            *[f"sentinel auth-pass {NAME} {password}"] * bool(password),
            *[f"requirepass {sentinel_password}"] * bool(sentinel_password),
        ]
        (file := rig.folder / "sentinel.conf").write_text("\n".join(settings) + "\n")
        self.sentinel = Service([find_tool("redis-server"), file, "--sentinel"], rig.folder / "sentinel.log")
        rig.callback(self.sentinel.kill)
        self._client = rig.enter_context(redis.Redis("127.0.0.1", self.port, password=sentinel_password))
        login = f":{password}@" if password else ""
        query = f"?sentinel_password={sentinel_password}" if sentinel_password else ""
        self.url = f"redis+sentinel://{login}127.0.0.1:{free_port()},127.0.0.1:{self.port}/{NAME}{query}"
        self.wait_until_whole()

    @property
    def primary(self):
        port = int(self._client.sentinel_get_master_addr_by_name(NAME)[1])
        return next(server for server in self.servers if server.port == port)

    def wait_until_whole(self):
        def has_good_replica():
            with suppress(redis.ConnectionError):
                replicas = self._client.sentinel_slaves(NAME)
                return any(r["flags"] == "slave" and r["master-link-status"] == "ok" for r in replicas)

        wait_for(has_good_replica, "the Sentinel to see a replica")

    def fail_over(self, damage):
        """Damage the primary, and return it once the Sentinel has promoted the other."""
        old = self.primary
        damage(old)
        wait_for(lambda: self.primary is not old, "a failover")
        return old
