"""Certificates are made by the cluster's workers."""

import json

import nonobatch
from tests.proofs.test_prove import CLAIMS, PUZZLES, claims_in


def test_prove_leaves_all_the_work_to_the_workers(rig, monkeypatch):
    rig.start_workers()
    for name in ("service.execution.solve_locally", "proofs.certificate.certify"):
        monkeypatch.setattr(f"nonobatch.{name}", None)
    nonobatch.prove(PUZZLES, rig.folder / "proofs", broker=rig.url)
    assert claims_in(rig.folder / "proofs") == CLAIMS
    assert rig.ledger.runs() == []
    nonobatch.run(PUZZLES, rig.out, broker=rig.url)
    (used,) = json.loads((rig.out / "run.json").read_text())["hardware"]
    assert used["processor"] is None and used["processes"] > 0
