"""The limit on each solver process's memory, on both transports."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import nonobatch
from deploy.local_cluster import ROOT, wait_for
from nonobatch.batch import memory
from nonobatch.errors import InputError
from nonobatch.system import container_memory
from tests.cluster.puzzles import titled, write_pack
from tests.cluster.rig import children_of, rows_in
from tests.cluster.test_fixes import sabotaged
from tests.collection.puzzles import HARD

PUZZLES = [
    titled(title) for title in ("before", "allocate:400", "allocate:20", "allocate in C++:400", "after")
]


def check_only_the_huge_puzzles_fail(rows):
    assert [row["verdict"] for row in rows] == ["unique", "error", "unique", "error", "unique"]
    assert rows[1]["message"] == "out of memory: --memory-limit allows a process 100 MB"
    assert "ran out of memory" in rows[3]["message"]


def test_a_huge_puzzle_is_its_own_error_locally(tmp_path):
    pack, out = write_pack(tmp_path / "in.nonpack", PUZZLES), tmp_path / "out"
    command = [sys.executable, "-m", "tests.faults.sabotage", "run", pack, "-o", out, "--memory-limit=100M"]
    subprocess.run(command, check=True, cwd=ROOT, capture_output=True)
    check_only_the_huge_puzzles_fail(rows_in(out))


def test_a_huge_puzzle_is_its_own_error_on_a_worker(rig):
    rig.forks = False  # what a worker has loaded counts towards its memory
    rig.start_workers(sabotaged=True, NONOBATCH_MEMORY_LIMIT="100M")
    check_only_the_huge_puzzles_fail(rig.results(rig.submit(PUZZLES)))


def test_an_idle_process_frees_its_solvers(rig):
    (worker,) = rig.start_workers(sabotaged=True, IMPATIENT_WHEN_IDLE="1")
    status = Path(f"/proc/{children_of(worker)[0]}/statm")

    def megabytes():
        return int(status.read_text().split()[1]) // 256

    before = megabytes()
    rig.submit([titled("keep:100")])
    wait_for(lambda: megabytes() > before + 90, "the solver to be kept")
    wait_for(lambda: megabytes() < before + 50, "the solver to be freed", 30)


@pytest.mark.parametrize(
    ("size", "limit"),
    [("512M", 512 << 20), ("1.5 GiB", 3 << 29), ("2gb", 2 << 30), (1 << 30, 1 << 30), ("0", 0)],
)
def test_sizes_are_read_as_people_write_them(size, limit):
    assert memory.limit_for(size, 4) == limit


@pytest.mark.parametrize("size", ["512", "-1G", "lots", "", "1e99", "9999999999T"])
def test_a_size_that_cannot_be_meant_is_refused(size):
    with pytest.raises(InputError, match="like 512M"):
        memory.limit_for(size, 1)


@pytest.mark.parametrize(
    ("group", "files", "limit"),
    [
        ("0::/pod/box", {"pod/memory.max": 10 << 30, "pod/box/memory.max": "max"}, 2 << 30),
        ("4:memory:/box", {"memory/box/memory.limit_in_bytes": 1 << 29}, memory.LEAST_DEFAULT),
        ("4:memory:/", {"memory/memory.limit_in_bytes": 2**63 - 4096}, 0),
    ],
)
def test_the_default_is_a_share_of_the_containers_limit(tmp_path, monkeypatch, group, files, limit):
    files = {"proc/self/cgroup": group} | {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.delenv(memory.MEMORY_VARIABLE, raising=False)
    monkeypatch.setattr(memory, "container_memory", lambda: container_memory(tmp_path))
    assert memory.limit_for(None, 4) == limit


def test_the_limit_holds_for_the_search_for_fixes_too(tmp_path):
    pack = write_pack(tmp_path / "pack.nonpack", [replace(HARD, title="fix allocate:400"), HARD])
    sabotaged("verify", pack, "--require=line", "--memory-limit=100M", "-o", tmp_path / "out", "--jobs=1")
    huge, small = nonobatch.verify(tmp_path / "out").flaws
    assert huge.fix is None and "allows a process 100 MB" in huge.warnings[-1] and small.fix
