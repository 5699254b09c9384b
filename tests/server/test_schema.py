"""Schemathesis makes up requests from /openapi.json."""

import json
import subprocess
import sys

from tests.server.support import MULTIPLE

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_no_made_up_request_gets_a_500_or_an_answer_that_breaks_the_schema(server, tmp_path):
    server.wait(run := server.submit(MULTIPLE, analyze=True))
    accepted = server.output().count("is accepted")
    # Half of the time it names a run or a puzzle that exists, so that their routes get past their 404.
    (tmp_path / "schemathesis.toml").write_text(
        f"[dictionaries.runs]\nvalues = {json.dumps([run])}\n[dictionaries.positions]\nvalues = [0]\n"
        '[parameters]\n"path.run_id" = { dictionary = "runs", probability = 0.5 }\n'
        '"path.position" = { dictionary = "positions", probability = 0.5 }\n'
    )
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json", "--seed", "1"]
    command += ["--checks", CHECKS, "--phases", "examples,fuzzing", "--max-examples", "15", "--no-color"]
    command += ["--generation-unique-inputs"]  # or it would ask for the same report 15 times
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Traceback" not in server.output()
    # Some of its requests were good ones. The log tells, since it may have deleted the runs that it made.
    assert server.output().count("is accepted") > accepted
