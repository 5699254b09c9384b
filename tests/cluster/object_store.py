"""A real S3 server: SeaweedFS, on loopback and free ports, with its telemetry off."""

import json
import os
import secrets
import socket
from contextlib import ExitStack, suppress
from pathlib import Path
from unittest import mock

from deploy.local_cluster import Service, find_tool, wait_for
from nonobatch.errors import ResultsError
from nonobatch.results.location import locate

BUCKET, KEY, SECRET = "results", "tester", "not-a-real-secret"


class ObjectStore(ExitStack):
    """While it is open, the AWS variables of this process and its children name it, and nothing else."""

    def __init__(self, folder):
        super().__init__()
        self._folder = folder / "seaweedfs"

    def __enter__(self):
        super().__enter__()
        try:
            self._start()
        except BaseException:
            self.close()
            raise
        return self

    def new_url(self):
        return f"s3://{BUCKET}/{secrets.token_hex(4)}/night"

    def _start(self):
        program = find_tool("weed")
        assert program, "SeaweedFS is missing: run deploy/install_tools.sh seaweedfs"
        self._folder.mkdir()
        names = [
            f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
        ]
        ports = dict(zip(names, _free_ports(len(names)), strict=True))
        user = {"name": KEY, "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
        (users := self._folder / "users.json").write_text(json.dumps({"identities": [user]}))
        command = [
            *(program, "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"),
            *("-master.telemetry=false", "-master.peers=none", "-s3.port.iceberg=0"),
            *("-master.volumeSizeLimitMB=64", "-volume.max=100", "-volume.minFreeSpace=0"),
            *(f"-dir={self._folder}", f"-s3.config={users}"),
            *(f"-{name}={port}" for name, port in ports.items()),
        ]
        self.server = Service(command, self._folder / "log")
        self.callback(self._remove_sockets, ports.values())
        self.callback(self.server.kill)
        environment = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")} | {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "NO_PROXY": "127.0.0.1",
        }
        self.enter_context(mock.patch.dict(os.environ, environment, clear=True))
        wait_for(self._takes_a_write, "SeaweedFS to start")
        # It then holds further writes until it is 15 s old, which no test with a short timeout should meet.
        wait_for(self._takes_a_write, "SeaweedFS to take a second write")

    def _takes_a_write(self):
        assert self.server.is_running, self.server.output()
        with suppress(ResultsError):
            (locate(f"s3://{BUCKET}") / "first").write_bytes(b"an admin's first write makes the bucket")
            return True
        return False

    @staticmethod
    def _remove_sockets(ports):
        """SeaweedFS keeps one in /tmp for each port, and a kill leaves it there."""
        for file in (file for port in ports for file in Path("/tmp").glob(f"seaweedfs-*-{port}.sock")):
            file.unlink(missing_ok=True)


def _free_ports(count):
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.socket()) for _ in range(count)]
        for probe in probes:
            probe.bind(("127.0.0.1", 0))
        return [probe.getsockname()[1] for probe in probes]
