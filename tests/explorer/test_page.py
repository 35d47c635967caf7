import http.client
import zipfile
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect

from benchmarks.views import explorer, pick, slide
from tests.viz.samples import NAMES, baskets

pytestmark = pytest.mark.slow
expect.set_options(timeout=120_000)  # the first search may have to compile


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    path = tmp_path_factory.mktemp("explorer") / "<i>shop.parquet"
    baskets().to_polars().select("items").write_parquet(path)
    with explorer(path) as (process, address):
        yield process, address


def status_of(address, path, method="GET", **headers):
    connection = http.client.HTTPConnection(urlsplit(address).netloc)
    connection.request(method, path, headers=headers)
    status = connection.getresponse().status
    connection.close()
    return status


def test_it_listens_on_this_machine_only(served):
    sockets = psutil.Process(served[0].pid).net_connections()
    assert {s.laddr.ip for s in sockets if s.status == "LISTEN"} == {"127.0.0.1"}


def test_a_request_needs_the_token_and_a_local_host(served):
    _, address = served
    own, port = urlsplit(address).path, urlsplit(address).port
    assert status_of(address, own) == status_of(address, own, Host=f"localhost:{port}") == 200
    for path in ("/", "/_dash-layout", "/assets/actions.js", own[:-2] + "/", "/%C3%A9" + own):
        assert status_of(address, path) == 403
    assert status_of(address, "/_dash-update-component", "POST") == 403
    for host in (f"example.org:{port}", f"127.0.0.1.example.org:{port}", "127.0.0.1:1", ""):
        assert status_of(address, own, Host=host) == 403
    assert status_of(address, f"{own}assets/../server.py") == 404


def test_a_walk_through_threshold_filter_detail_feedback_and_export(page, served):
    page.goto(served[1])
    status, names = page.locator("#status"), page.locator("[data-action=open]")
    expect(status).to_contain_text("productive rules from 300 baskets")
    pick(page, "task", "Itemsets")
    expect(status).to_contain_text("closed itemsets")
    slide(page, "min_support", "End")
    expect(status).to_contain_text("63 frequent itemsets")
    expect(page.locator("#plot")).to_contain_text(NAMES[0])

    pick(page, "must_contain", NAMES[1])
    page.keyboard.press("Escape")
    expect(status).to_contain_text("32 frequent itemsets")
    names.first.click()
    expect(page.locator("#detail h2")).to_have_text(NAMES[1])
    expect(page.locator("#detail tbody tr")).to_have_count(10)
    expect(page.locator("#detail tbody tr").first).to_contain_text(NAMES[1])

    liked = names.nth(7).text_content()
    page.locator("[data-action=like]").nth(7).click()
    expect(names.first).to_have_text(liked)
    page.locator("[data-action=dislike]").nth(1).click()
    expect(page.locator("#list")).to_contain_text("ranked by your marks")
    page.click("[data-action=next]")
    expect(page.locator("#list")).to_contain_text("13 to 24 of 32")
    assert not page.locator("img, i, a[href]").count()

    with page.expect_download() as download:
        page.click("#export")
    with zipfile.ZipFile(download.value.path()) as exported:
        assert len(exported.read("patterns.csv").splitlines()) == 33
        assert len(exported.read("marks.csv").splitlines()) == 3
        assert exported.read("command.txt").decode().strip() == page.text_content("#command")


def test_a_mark_widens_a_short_answer(page, served):
    page.goto(served[1])
    expect(page.locator("#status")).to_contain_text("top=50")
    page.locator("[data-action=like]").first.click()
    expect(page.locator("#status")).to_contain_text("top=200")
    expect(page.locator("#list")).to_contain_text("ranked by your marks")


def test_a_long_search_shows_progress_and_is_cancelled(page, file):
    rows = (" ".join(str(item) for item in range(60) if item != row) for row in range(60))
    with explorer(file("\n".join(rows), "dense.dat")) as (_, address):
        page.goto(address)
        pick(page, "task", "Itemsets")
        pick(page, "kind", "maximal")
        slide(page, "min_support", "ArrowRight")
        expect(page.locator("#command")).to_contain_text("--min-support 0.5 --kind maximal")
        expect(page.locator("#progress")).to_be_visible()
        page.click("[data-action=cancel]")
        expect(page.locator("#status")).to_have_text("The search was cancelled.")
        slide(page, "min_support", "Home")
        expect(page.locator("#status")).not_to_contain_text("cancelled")
        page.close()
