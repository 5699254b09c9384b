"""The server's command and probes in each of the deployment files. No container runs here."""

import re
import shlex
import tomllib

import pytest
import yaml

from nonobatch.rendering import fonts
from tests.cluster.test_deploy import DEPLOY, container, docker_instruction
from tests.server.support import UNIQUE, ForkedServer


def compose():
    service = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]["server"]
    assert "NONOBATCH_TOKEN" in service["environment"]
    return service["command"], re.findall(
        r"http://127.0.0.1:(\d+)([\w/]+)", service["healthcheck"]["test"][-1]
    )


def kubernetes():
    server = container("server.yaml", "StatefulSet")
    assert "NONOBATCH_TOKEN" in [variable["name"] for variable in server["env"]]
    ports = {port["name"]: str(port["containerPort"]) for port in server["ports"]}
    probes = [server[f"{kind}Probe"]["httpGet"] for kind in ("startup", "readiness", "liveness")]
    return server["args"], [(ports[probe["port"]], probe["path"]) for probe in probes]


def systemd():
    unit = (DEPLOY / "systemd/nonobatch-server.service").read_text()
    command = re.search(r"^ExecStart=.* nonobatch (.*)$", unit, re.M)[1]
    return shlex.split(command), re.findall(r"http://127.0.0.1:(\d+)([\w/]+)", unit)


@pytest.mark.parametrize("deployment", [compose, kubernetes, systemd])
def test_the_deployed_command_serves_and_its_probes_need_no_token(deployment, tmp_path):
    (command, *options), probes = deployment()
    assert command == "serve" and probes
    # The last --data counts, and a `ForkedServer` ends with a loopback --host and a --port of its own.
    with ForkedServer(tmp_path, *options, "--data", str(tmp_path / "data"), token="sesame") as server:
        assert server.http.post("/v1/solve", content=UNIQUE).json()["verdict"] == "unique"
        for port, path in probes:
            assert port == options[options.index("--port") + 1]
            assert server.http.get(path, headers={"Authorization": ""}).json()["status"] == "ok"


def test_the_image_has_every_extra_and_fonts_that_print_looks_for():
    recipe = (DEPLOY / "Dockerfile").read_text()
    extras = tomllib.loads((DEPLOY.parent / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert set(re.search(r"pip install .*\[(.*)\]", recipe)[1].split(",")) == set(extras) - {"dev"}
    files = {"fonts-dejavu-core": "DejaVuSans.ttf", "fonts-wqy-microhei": "wqy-microhei.ttc"}
    assert {files[package] for package in re.findall(r"fonts-[\w-]+", recipe)} == set(files.values())
    assert set(files.values()) <= set(fonts._SYSTEM_FONTS)
    assert docker_instruction("WORKDIR") == compose()[0][2]
