"""Install nonobatch into clean environments outside the checkout, and use it there.

    python -m tests.release.check_install [CHECK...] [--python PATH] [--keep DIR]

wheel      the base install from a built wheel: the main job, and what the missing extras say
git        the same from a git URL, which holds the committed files only
read-only  a wheel's install that cannot be written to, with no home and so no kernel cache
extras     a wheel with every extra: each command once, the server with its page, and object storage
oldest     the same, with every direct dependency at its lower bound
newest     the same, on the newest Python that every dependency has wheels for
upgrade    each release beside this code: what it stored and promised, and what it must refuse
deploy     the files in deploy/, by promtool, systemd-analyze and docker compose

Root runs everything as `nobody`, who must be able to read the interpreter. Needs a package registry.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from deploy.local_cluster import ROOT, find_tool, wait_for
from nonobatch import __version__, load_results
from tests.cluster.object_store import ObjectStore
from tests.cluster.puzzles import dom, write_pack
from tests.release import promises
from tests.release.installs import Install, Machine

RELEASES = ("20b242d", "afd3364")
NEWEST_PYTHON = "3.14"
MAGAZINE = {"unique": 38, "multiple": 2, "unsolvable": 2}
EACH_COMMAND = """
    solve datasets/colour/tulip.non --cross-check
    solve datasets/magazine/house.non --engine sat
    solve datasets/magazine/house.non --engine regular
    solve datasets/magazine/house.non --engine first-fail
    verify datasets/colour datasets/formats/three.xlsx datasets/formats/three.parquet
    explain datasets/magazine/anchor.non
    hint datasets/magazine/house.non
    repair datasets/magazine/teapot.non -o teapot.non
    repair datasets/magazine/sun.non -o sun.non
    convert datasets/formats/tulip.png -o tulip.xml
    generate --count 3 --size 6 --unique -o random.nonpack
    render datasets/colour -o booklet.pdf
    render datasets/magazine/house.non -o house.svg
    render datasets/magazine/house.non --solution -o house.png
    scan house.png --size 10x10 -o house.non
    create datasets/formats/tulip.png --size 12 -o drawn/
    repair datasets/magazine --require line -o mended/
    book mended -o book.pdf
"""
EXTRAS = ("cp", "s3", "scan", "serve")
PAGE = ROOT / "nonobatch/server/static"


def use_the_server(install):
    print("  nonobatch serve", flush=True)
    with install.server() as client:
        assert client.get("/").content == (PAGE / "index.html").read_bytes()
        for file in filter(Path.is_file, PAGE.rglob("*")):
            assert client.get(f"/static/{file.relative_to(PAGE)}").content == file.read_bytes(), file
        for path in ("/static/board.js", "/metrics", "/openapi.json"):
            client.get(path).raise_for_status()
        house = (ROOT / "datasets/magazine/house.non").read_bytes()
        assert client.post("/v1/solve", content=house).json()["verdict"] == "unique"
        run = client.post("/v1/runs", files={"file": ("house.non", house)}).json()["run_id"]
        wait_for(lambda: client.get(f"/v1/runs/{run}").json()["ended"], "the server's run", 600)
        assert client.get(f"/v1/runs/{run}/results").json()["verdict"] == "unique"
        assert "House" in client.get(f"/v1/runs/{run}/report").text


def use_object_storage(install):
    with ObjectStore(install.machine.new_folder("store")) as store:
        install.environment |= {name: value for name, value in os.environ.items() if name.startswith("AWS_")}
        install.environment["NO_PROXY"] = "127.0.0.1"
        install.nonobatch(f"run datasets/magazine -o {(url := store.new_url())}")
        rows = install.nonobatch(f"query {url} 'select count(*) from results' --csv").stdout
        assert rows.split()[-1] == str(sum(MAGAZINE.values()))


def use_everything(install):
    for line in EACH_COMMAND.strip().splitlines():
        install.nonobatch(line.strip())
    use_the_server(install)
    use_object_storage(install)
    do_the_main_job(install)


def do_the_main_job(install):
    assert install.nonobatch("--version").stdout == f"nonobatch {__version__}\n"
    assert list(install.venv.glob("lib/*/site-packages/nonobatch/py.typed"))
    install.nonobatch("run datasets/magazine --analyze -o local")
    with install.machine.redis() as redis, install.worker(redis):
        broker = f"--broker {redis.url}"
        run = install.nonobatch(f"submit datasets/magazine --analyze {broker}").stdout.strip()
        install.nonobatch(f"collect {run} -o cluster --wait {broker}")
        for command in ("status", "cancel", "purge"):
            install.nonobatch(f"{command} {run} {broker}")
    local, cluster = (load_results(install.desk / name) for name in ("local", "cluster"))
    verdicts = local["verdict"].to_pylist()
    assert {verdict: verdicts.count(verdict) for verdict in verdicts} == MAGAZINE, verdicts
    same = ["puzzle_id", "verdict", "grade", "ambiguity_map"]
    assert local.select(same) == cluster.select(same)
    assert str(len(verdicts)) in install.nonobatch("query local 'select count(*) from results'").stdout
    install.nonobatch("report cluster")
    assert "Teapot" in (install.desk / "cluster/report.html").read_text()


def check_wheel(machine):
    install = Install(machine, "wheel", machine.build_wheel())
    do_the_main_job(install)
    for extra, line in (
        ("cp", "solve datasets/magazine/house.non --engine regular"),
        ("s3", "run datasets/colour -o s3://bucket/night"),
        ("serve", "serve --data runs --port 0"),
        ("scan", "scan datasets/formats/tulip.png --size 7x9 -o tulip.non"),
    ):
        assert f'pip install ".[{extra}]"' in install.nonobatch(line, status=2).stderr
    install.nonobatch("solve datasets/colour/tulip.non --cross-check")
    install.nonobatch("render datasets/colour -o booklet.pdf")


def check_git(machine):
    do_the_main_job(Install(machine, "git", machine.clone()))


def check_read_only(machine):
    # Copied, because links would pass the loss of permission on to the download cache.
    install = Install(machine, "read-only", machine.build_wheel(), "--link-mode", "copy")
    install.environment["HOME"] = str(install.venv / "no-home")
    machine.run("chmod", "-R", "a-w", install.venv)
    try:
        machine.run("mkdir", install.environment["HOME"], status=1)
        do_the_main_job(install)
    finally:
        machine.run("chmod", "-R", "u+w", install.venv)


def check_extras(machine):
    use_everything(Install(machine, "extras", f"{machine.build_wheel()}[{','.join(EXTRAS)}]"))


def check_oldest(machine):
    """A wheel's dependencies would not count as direct, so they are read from pyproject.toml."""
    wheel = machine.build_wheel()
    bounds = ["-r", wheel.parent.parent / "pyproject.toml", *(f"--extra={extra}" for extra in EXTRAS)]
    install = Install(machine, "oldest", wheel, *bounds, "--resolution", "lowest-direct")
    print("  with", *(line[3:] for line in install.log.splitlines() if line.startswith(" + ")))
    use_everything(install)


def check_newest(machine):
    """From PATH, or else from conda-forge."""
    if not (python := shutil.which(f"python{NEWEST_PYTHON}")):
        folder = machine.new_folder("python") / "newest"
        source = ["--override-channels", "-c", "conda-forge", f"python={NEWEST_PYTHON}"]
        subprocess.run(["micromamba", "create", "-qy", "--always-copy", "-p", folder, *source], check=True)
        python = machine.hand_over(folder) / "bin/python"
    use_everything(Install(machine, "newest", f"{machine.build_wheel()}[{','.join(EXTRAS)}]", python=python))


def check_deploy(machine):
    folder = ROOT / "deploy"
    units = [shutil.copy(unit, machine.folder) for unit in folder.glob("systemd/*.service")]
    for name, *arguments in (
        ("promtool", "check", "rules", folder / "prometheus/alerts.yml"),
        ("systemd-analyze", "verify", "--recursive-errors=no", *units),
        ("docker-compose", "-f", folder / "compose.yaml", "--profile", "server", "config", "--quiet"),
    ):
        print(f"  {name}", flush=True)
        program = find_tool(name)
        assert program, f"no {name}: run deploy/install_tools.sh validators"
        subprocess.run([program, *arguments], env=os.environ | {"REDIS_PASSWORD": "example"}, check=True)


def check_upgrade(machine):
    new = Install(machine, "new", machine.build_wheel())
    for commit in RELEASES:
        snapshot = ["git", "show", f"{commit}:{promises.SNAPSHOT.relative_to(ROOT)}"]
        promised = set(subprocess.check_output(snapshot, cwd=ROOT, text=True).splitlines())
        assert promised and promised <= promises.recorded()
        assert promises.broken(promised, promises.current()) == []
        old = Install(machine, "old", f"{machine.clone()}@{commit}")
        old.desk = new.desk
        upgrade_folders(old, new)
        upgrade_cluster(old, new)
        upgrade_under_a_busy_worker(old, new)


def outcomes(install, folder):
    columns = ["name", "puzzle_id", "verdict", "grade", "ambiguity_map"]
    return load_results(install.desk / folder).select(columns)


def upgrade_folders(old, new):
    both = "datasets/magazine datasets/colour --analyze"
    new.nonobatch(f"run {both} -o fresh --overwrite")
    assert "upgrade nonobatch" in old.nonobatch("query fresh flawed", status=2).stderr

    shutil.rmtree(new.desk / "earlier", ignore_errors=True)  # a release would not overwrite a migrated folder
    old.nonobatch("run datasets/magazine --analyze -o earlier")
    assert new.nonobatch("query earlier flawed").stdout == old.nonobatch("query earlier flawed").stdout
    new.nonobatch("report earlier")
    assert f"({sum(MAGAZINE.values())} already done)" in new.nonobatch(f"run {both} -o earlier").stderr
    assert outcomes(new, "earlier") == outcomes(new, "fresh")
    assert "upgrade nonobatch" in old.nonobatch("report earlier", status=2).stderr  # it has been migrated


def upgrade_cluster(old, new):
    with new.machine.redis() as redis:
        broker = f"--broker {redis.url}"
        submit = f"submit datasets/magazine datasets/colour --analyze {broker}"
        newer = new.nonobatch(submit).stdout.strip()
        with old.worker(redis):
            # The old worker gets through a later run, so it has had its chance at the newer one.
            later = old.nonobatch(submit).stdout.strip()
            new.nonobatch(f"status {later} --watch {broker}")  # unlike `collect`, this does not migrate it
            new.nonobatch(f"collect {later} -o later --overwrite {broker}")
            status = json.loads(new.nonobatch(f"status {newer} --json {broker}").stdout)
            assert status["done"] == 0 and "upgrade" in status["message"].lower(), status
        assert "upgrade" in old.nonobatch(f"collect {newer} -o refused {broker}", status=2).stderr.lower()
        queued = old.nonobatch(submit).stdout.strip()
        with new.worker(redis):
            new.nonobatch(f"collect {queued} -o queued --wait --overwrite {broker}")
            new.nonobatch(f"collect {newer} -o newer --wait --overwrite {broker}")
    for folder in ("later", "queued", "newer"):
        assert outcomes(new, folder) == outcomes(new, "fresh"), folder


def upgrade_under_a_busy_worker(old, new):
    """The old worker loses the branch that it holds, and a new one finishes the run."""
    write_pack(new.desk / "hard.nonpack", [dom(40, "endless")])
    arguments = "datasets/magazine datasets/colour hard.nonpack --analyze --engine sat --timeout 15"
    with new.machine.redis() as redis:
        broker = f"--broker {redis.url}"
        run = old.nonobatch(f"submit {arguments} {broker}").stdout.strip()
        with old.worker(redis) as log:
            wait_for(lambda: "searching endless" in log.read_text(), "the old worker's branch", 600)
            assert "too old" in new.nonobatch(f"collect {run} -o busy --overwrite {broker}").stderr
            wait_for(lambda: "no longer ours" in log.read_text(), "the old worker to let go")
            wait_for(lambda: f"refusing run {run}" in log.read_text(), "the old worker's refusal")
            assert not redis.ask("HLEN", "nonobatch:claims")
        assert "upgrade" in old.nonobatch(f"cancel {run} {broker}", status=2).stderr
        with new.worker(redis):
            assert f"Picking up run {run}" in new.nonobatch(f"run {arguments} -o busy {broker}").stderr
    *ordinary, hard = outcomes(new, "busy").to_pylist()
    assert (ordinary, hard["verdict"]) == (outcomes(new, "fresh").to_pylist(), "timeout")


CHECKS = {
    "wheel": check_wheel,
    "git": check_git,
    "read-only": check_read_only,
    "extras": check_extras,
    "oldest": check_oldest,
    "newest": check_newest,
    "upgrade": check_upgrade,
    "deploy": check_deploy,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checks", nargs="*", metavar="CHECK", help="default: all")
    parser.add_argument("--python", default="/usr/bin/python3" if os.geteuid() == 0 else sys.executable)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work here, reusing downloads and kernels")
    arguments = parser.parse_args()
    if unknown := set(arguments.checks) - set(CHECKS):
        parser.error(f"there is no check {unknown.pop()!r}")
    with tempfile.TemporaryDirectory(prefix="nonobatch-") as scratch:
        folder = arguments.keep.resolve() / "nonobatch-install" if arguments.keep else Path(scratch)
        machine = Machine(folder, arguments.python)
        for name in arguments.checks or CHECKS:
            print(f"{name}:", flush=True)
            began = time.monotonic()
            CHECKS[name](machine)
            print(f"{name} passed in {time.monotonic() - began:.0f} s", flush=True)


if __name__ == "__main__":
    main()
