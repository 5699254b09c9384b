"""The files in deploy/ are valid, and the commands that they start do work. No container runs here."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from string import Template

import pytest
import yaml

from deploy.local_cluster import ROOT, Service, find_tool, wait_for
from nonobatch.cluster.ledger import Ledger
from nonobatch.errors import BrokerError
from nonobatch.kernels.cache import KERNEL_MODULES
from nonobatch.version import VERSION
from tests.cluster.puzzles import titled
from tests.cluster.rig import free_port
from workers.health import Health

DEPLOY = ROOT / "deploy"
PASSWORD = "f00dfeed"


def tool(name):
    return find_tool(name) or pytest.skip(f"no {name}: run deploy/install_tools.sh validators")


def output_of(*command, **environment):
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def docker_instruction(name):
    return re.findall(rf"^{name} (.*)$", (DEPLOY / "Dockerfile").read_text(), re.M)[-1]


def manifest(file, kind):
    documents = yaml.safe_load_all((DEPLOY / "kubernetes" / file).read_text())
    return next(document for document in documents if document["kind"] == kind)


def container(file, kind):
    return manifest(file, kind)["spec"]["template"]["spec"]["containers"][0]


def compose_commands(_):
    command = [tool("docker-compose"), "-f", DEPLOY / "compose.yaml", "config", "--format", "json"]
    services = json.loads(output_of(*command, REDIS_PASSWORD=PASSWORD))["services"]
    redis, worker = services["redis"], services["worker"]
    assert [port["host_ip"] for port in redis["ports"]] == ["127.0.0.1"]
    assert worker["image"] == f"nonobatch:{VERSION}"
    return (
        [word.replace("$$", "$") for word in redis["command"]],
        redis["environment"],
        json.loads(docker_instruction("ENTRYPOINT")) + worker["command"],
        worker["environment"]["NONOBATCH_BROKER"],
    )


def kubernetes_commands(_):
    redis, worker = container("redis.yaml", "StatefulSet"), container("workers.yaml", "Deployment")
    assert worker["image"] == f"nonobatch:{VERSION}"
    return (
        redis["command"],
        {redis["env"][0]["name"]: PASSWORD},
        json.loads(docker_instruction("ENTRYPOINT")) + worker["args"],
        worker["env"][1]["value"].replace(f"$({worker['env'][0]['name']})", PASSWORD),
    )


def systemd_commands(folder):
    def command(unit):
        line = re.search(r"^ExecStart=(.*)$", (DEPLOY / "systemd" / unit).read_text(), re.M)[1]
        return shlex.split(Template(line).substitute(CREDENTIALS_DIRECTORY=folder, STATE_DIRECTORY=folder))

    settings = (DEPLOY / "systemd" / "redis.conf").read_text()
    (folder / "redis.conf").write_text(f"{settings}requirepass {PASSWORD}\n")
    url = f"redis://:{PASSWORD}@first:6379/0"
    return command("nonobatch-redis.service"), {}, command("nonobatch-worker.service"), url


def private_path(folder, port):
    """A PATH whose redis-server keeps to this folder and port, and whose nonobatch is this checkout's."""
    programs = {
        "redis-server": f'"{find_tool("redis-server")}" "$@" --bind 127.0.0.1 --port {port} --dir {folder}',
        "nonobatch": f'"{sys.executable}" -m nonobatch "$@"',
    }
    for name, command in programs.items():
        (folder / name).write_text(f"#!/bin/sh\nexec {command}\n")
        (folder / name).chmod(0o755)
    return f"{folder}{os.pathsep}{os.environ['PATH']}"


def is_up(url):
    with suppress(BrokerError), Ledger.open(url):
        return True


@pytest.mark.parametrize("commands", [compose_commands, kubernetes_commands, systemd_commands])
def test_the_deployed_commands_make_a_durable_cluster_behind_a_password(bare_rig, commands):
    rig, port = bare_rig, free_port()
    redis, redis_environment, worker, url = commands(rig.folder)
    url, path = re.sub("@[^/]*", f"@127.0.0.1:{port}", url), private_path(rig.folder, port)
    rig.enter_context(Service(redis, rig.folder / "redis.log", PATH=path, **redis_environment))
    wait_for(lambda: is_up(url), "Redis")
    assert not is_up(f"redis://127.0.0.1:{port}")
    rig.use(url)
    assert rig.ledger.store.info("persistence")["aof_enabled"] == 1
    assert rig.ledger.store.info("memory")["maxmemory_policy"] == "noeviction"
    run = rig.submit([titled("one")])
    backlog = manifest("autoscaler.yaml", "ScaledObject")["spec"]["triggers"][0]["metadata"]["listName"]
    assert rig.ledger.store.ask(lambda client: client.scard(backlog)) == 1
    with Service(worker, rig.folder / "worker.log", PATH=path, NONOBATCH_BROKER=url) as service:
        assert rig.wait(run).verdicts == {"unique": 1}
    assert service.process.returncode == 0
    assert rig.ledger.store.ask(lambda client: client.scard(backlog)) == 0


def test_the_image_has_a_plain_user_whose_warm_up_command_loads_every_kernel_library():
    assert int(docker_instruction("USER")) > 0
    python, option, program = shlex.split(docker_instruction("RUN"))
    listing = "from nonobatch.kernels import library; print(*sorted(library._libraries))"
    loaded = output_of(sys.executable, option, f"{program}; {listing}")
    assert (python, loaded.split()) == ("python", sorted(KERNEL_MODULES))


def test_the_kubernetes_manifests_are_valid():
    files = [DEPLOY / "kubernetes" / name for name in ("redis.yaml", "workers.yaml", "server.yaml")]
    assert output_of(tool("kubernetes-validate"), "--strict", *files).count("passed for resource") == 5


def test_the_systemd_units_are_valid(tmp_path):
    units = [shutil.copy(unit, tmp_path) for unit in (DEPLOY / "systemd").glob("*.service")]
    assert output_of(tool("systemd-analyze"), "verify", "--recursive-errors=no", *units) == ""


def test_the_alert_rules_are_valid():
    assert "SUCCESS" in output_of(tool("promtool"), "check", "rules", DEPLOY / "prometheus/alerts.yml")


def test_the_probes_tell_ready_from_waiting_from_dead(bare_rig):
    port, health = free_port(), bare_rig.folder / "health"
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    pods = {
        "worker": container("workers.yaml", "Deployment"),
        "redis": container("redis.yaml", "StatefulSet"),
    }

    def passing(name):
        commands = {
            kind[:-5]: probe["exec"]["command"] for kind, probe in pods[name].items() if "Probe" in kind
        }
        commands["compose"] = ["sh", "-c", services[name]["healthcheck"]["test"][1].replace("$$", "$")]
        return {kind for kind, command in commands.items() if passes(command)}

    def passes(command):
        words = [w.replace("/tmp/health", str(health)).replace("-cli", f"-cli -p {port}") for w in command]
        done = subprocess.run(words, env=os.environ | {"REDIS_PASSWORD": PASSWORD}, capture_output=True)
        return done.returncode == 0

    assert "/tmp/health" in services["worker"]["command"] and "/tmp/health" in pods["worker"]["args"]
    assert passing("worker") == set()
    Health(health).report(is_ready=False)
    assert passing("worker") == {"startup", "liveness"}
    Health(health).report(is_ready=True)
    assert passing("worker") == {"startup", "liveness", "readiness", "compose"}
    os.utime(health, (0, 0))
    assert not passing("worker") & {"liveness", "compose"}
    bare_rig.start_redis("--port", port, "--requirepass", PASSWORD, login=f":{PASSWORD}@")
    assert passing("redis") == {"liveness", "readiness", "compose"}
    bare_rig.redis.kill()
    assert passing("redis") == set()
