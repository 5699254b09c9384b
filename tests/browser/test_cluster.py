"""The page on a cluster, with a real Redis and real workers. The tests share them, and each leaves no run."""

from playwright.sync_api import expect

from tests.browser.support import MARKUP, REFUSED, Editor, button, pick, scrolls_sideways, verified
from tests.cluster.puzzles import dom
from tests.server.support import MULTIPLE, error_of


def test_a_collection_waits_for_workers_and_a_hard_puzzle_shows_its_branches(cluster_server, visit, tmp_path):
    server = cluster_server
    page = visit(server, allow=[REFUSED])
    pick(page, "two.non", MULTIPLE)
    expect(page.locator(".note")).to_contain_text("No worker is alive")
    page.get_by_role("link", name="See the cluster").click()
    expect(page.locator(".problem")).to_contain_text("No worker is alive")
    expect(page.locator(".figures .panel", has_text="Backlog").locator("b")).to_have_text("1")
    server.rig.start_workers(2, processes=1)
    expect(page.locator(".figures")).to_contain_text("of 2, on 2 workers")
    expect(page.locator(".problem")).to_have_count(0)
    page.go_back()
    page.get_by_role("link", name="Open in the editor").click()
    (editor := Editor(page)).press("Apply: Change the picture")
    editor.press("Save to collection")
    page.go_back()  # before the answer comes
    expect(page.locator(".outcome h2")).to_have_text("The puzzle passes as mended")
    assert verified(page, tmp_path).passed

    other = server.rig.submit([dom(30, MARKUP)], engine="sat")  # not through the server
    page.get_by_role("link", name="Cluster").click()
    page.locator(".slow", has_text=MARKUP).press("Enter")
    assert page.url.endswith(f"#/cluster?run={other}&position=0")
    page.reload()
    expect(page.locator(".branches h2")).to_have_text(f"Branches of {MARKUP}")
    expect(page.locator(".branch").first).to_contain_text("SplitThe whole puzzle")
    working = page.locator(".tree ul ul .branch", has_text="Working")
    for worker in page.locator("[data-key=Workers] .name").all_inner_texts():
        expect(working.filter(has_text=worker)).to_have_count(1)
    branches = f"/v1/cluster/runs/{other}/puzzles/1/branches"
    assert "not been found hard" in error_of(server.http.get(branches), 404)
    button(page, f"Cancel {other}").click()
    button(page, "Cancel the run").click()
    expect(page.locator(".branches")).to_contain_text("no longer being worked on")
    assert server.rig.wait(other).verdicts == {"cancelled": 1}


def test_the_servers_own_run_is_cancelled_and_an_absent_redis_is_named_on_a_phone(cluster_server, visit):
    server = cluster_server
    run = server.submit([dom(30)], engine="sat", name="Night")
    page = visit(server, "#/cluster", device="phone", allow=[REFUSED])

    def with_newer_runs_that_have_ended(route):
        listed = server.http.get("/v1/runs").json()
        ended = listed["runs"][-1] | {"name": "Newer", "ended": True, "state": "finished"}
        route.fulfill(json={"runs": listed["runs"] + [ended | {"run_id": str(n)} for n in range(3)]})

    page.route("**/v1/runs", with_newer_runs_that_have_ended)
    button(page, "Cancel Night").tap()
    assert not scrolls_sideways(page)
    button(page, "Cancel the run").tap()
    assert server.wait(run)["state"] == "cancelled"
    row = page.locator(f"[data-key=Runs] [data-key='{run}']")
    expect(row).to_contain_text("Cancelled")
    page.unroute_all(behavior="wait")
    page.reload()
    expect(row).to_contain_text("Cancelled")
    server.rig.redis.kill()
    expect(page.get_by_role("alert").filter(has_text="Redis is away")).to_contain_text("reach Redis")
    server.rig.redis.start()
    expect(page.locator(".figures")).to_be_visible()
