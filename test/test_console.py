"""The console without ROS. test/ros/test_console_live.py has the live part."""

import http.client
import http.server
import json
import threading
from urllib.parse import urlsplit

import cv2
import pytest
from browser import chromium, console_without_ros
from stored import ALAN, BEN, add, command, contents, named, open_classic, portrait, teach

MARKUP = '<img src=x onerror="document.title=1">\'&amp;'


@pytest.fixture(scope="module")
def shared_memory(tmp_path_factory):
    with open_classic(tmp_path_factory.mktemp("console") / "people.db") as memory:
        yield memory


@pytest.fixture
def memory(shared_memory):
    shared_memory.clear()
    return shared_memory


@pytest.fixture(scope="module")
def address(shared_memory):
    with console_without_ros(shared_memory.settings.database) as address:
        yield address


@pytest.fixture(scope="module")
def page():
    with chromium() as page:
        yield page


def fetch(address, method="GET", headers=None, body=None):
    parts = urlsplit(address)
    connection = http.client.HTTPConnection(parts.netloc, timeout=30)
    connection.request(method, parts.path, body, headers or {})
    reply = connection.getresponse()
    return reply.status, reply.read()


def test_it_listens_on_loopback_and_gives_nothing_without_the_token(address, memory):
    person = add(memory, "Ada", 1)
    root, token = address.rstrip("/").rsplit("/", 1)
    assert urlsplit(address).hostname == "127.0.0.1" and len(token) >= 22
    for path in ("", "style.css", "api/people", f"api/views/{memory.views('Ada')[0].views[0].id}.jpg"):
        assert fetch(address + path)[0] == 200
        for wrong in ("", f"{token[:-1]}/", f"{token}x/", "%C3%AB/"):
            assert fetch(f"{root}/{wrong}{path}")[0] == 403
    assert fetch(f"{root}/api/people/{person.id}/forget", "POST", {"X-Console": "1"})[0] == 403
    assert memory.people()


def test_another_page_cannot_call_it_even_with_the_token(address, memory, page):
    forget = f"{address}api/people/{add(memory, 'Ada', 1).id}/forget"
    picture = f"{address}api/views/{memory.views('Ada')[0].views[0].id}.jpg"

    class Blank(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<p>Another page")

    attempts = """const [forget, people, picture] = arguments;
        const image = Object.assign(new Image(), {src: picture});
        const tries = [image.decode(), fetch(people), fetch(forget, {method: "POST", mode: "no-cors"}),
                       fetch(forget, {method: "POST", headers: {"X-Console": "1"}})];
        return Promise.allSettled(tries).then((results) => results.map((each) => each.status))"""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Blank) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page.open(f"http://127.0.0.1:{other.server_port}/")
        results = page.script(attempts, forget, f"{address}api/people", picture)
        other.shutdown()
    assert results == ["rejected"] * 4
    for headers in ({}, {"X-Console": "1", "Origin": "http://127.0.0.1:1"}):
        assert fetch(forget, "POST", headers)[0] == 403
    assert fetch(forget)[0] != 200 and memory.people()
    page.open(address)
    assert page.script(attempts, forget, f"{address}api/people", picture) == ["fulfilled"] * 4 and not memory.people()


def test_an_upload_over_the_limit_is_refused_before_it_is_sent(address):
    assert fetch(f"{address}api/enroll", "POST", {"X-Console": "1", "Content-Length": "100000001"})[0] == 413
    part = b'--b\r\nContent-Disposition: form-data; name="photos"; filename="a.jpg"\r\n\r\nx\r\n'
    headers = {"X-Console": "1", "Content-Type": "multipart/form-data; boundary=b"}
    status, body = fetch(f"{address}api/enroll", "POST", headers, part * 201 + b"--b--\r\n")
    assert status == 413 and "200 photos" in json.loads(body)["error"]


def test_a_port_in_use_is_explained(address, memory):
    done = command(memory.settings.database, "console", "--port", urlsplit(address).port, timeout=60)
    assert done.returncode == 1 and "another --port" in done.stderr


def test_read_only_shows_people_and_refuses_changes(memory, page):
    person = add(memory, "Ada", 1)
    with console_without_ros(memory.settings.database, "--read-only") as address:
        page.open(f"{address}#{person.id}")
        page.count("figure", 2)
        assert not page.all("button")
        assert b"read_only" in fetch(f"{address}api/people/{person.id}/forget", "POST", {"X-Console": "1"})[1]


def test_the_page_undoes_drops_resets_renames_merges_and_forgets(address, memory, page):
    add(memory, "Ada", 1)
    teach(memory, "Ada", 2, "s1", 3)
    teach(memory, "Ada", 3, "s2", 2)
    target = add(memory, "Bo", 4, 1)
    page.open(address)
    page.find("#live-note", "without ROS")
    page.click("#people a", "Ada")
    page.count("figure .learned", 5)
    page.find(".cluster", "Matched in 1 of 3 visits")
    page.pictures_loaded()

    before = contents(memory)
    page.click("#person button", "Forget")
    page.click("dialog button", "Cancel")
    page.click(".undo")
    assert contents(memory) == before
    page.confirm()
    page.count("figure .learned", 3)
    page.click("figure:has(.enrolled) .drop")
    page.confirm()
    page.count("figure", 4)
    page.click("#person button", "Back to enrolled")
    page.confirm()
    page.count("figure", 1)
    page.click(".drop")
    page.confirm()
    page.find("#message.bad", "last enrolled view")

    page.click("#person button", "Rename")
    page.type("dialog input", MARKUP + "\n")
    for place in ("#person h2", "#people a", "#message"):
        page.find(place, MARKUP)
    page.click("#person button", "Merge")
    page.find("dialog p", MARKUP)
    assert not page.all("img[src=x]") and page.driver.title != "1"
    page.find("dialog select").send_keys("Bo")
    page.confirm()
    page.find("#person h2", "Bo")
    assert [(person.id, person.views) for person in memory.people()] == [(target.id, 2)]
    page.click("#person button", "Forget")
    page.confirm()
    page.find("#people", "Nobody is enrolled")
    assert memory.people() == []
    loaded = page.script("return performance.getEntriesByType('resource').map((each) => each.name)")
    assert loaded and all(each.startswith(address) for each in loaded)


def test_the_page_enrolls_photos_reports_bad_ones_and_asks_when_in_doubt(address, memory, page, tmp_path):
    cv2.imwrite(str(tmp_path / "alan.jpg"), portrait(ALAN))
    (tmp_path / "broken.jpg").write_text("not a photo")
    with (tmp_path / "huge.jpg").open("wb") as huge:
        huge.truncate(101_000_000)

    def upload(name, *files):
        page.type("#enroll [name=name]", name)
        page.type("#enroll [name=photos]", "\n".join(str(tmp_path / file) for file in files))
        page.click("#enroll button")

    page.open(address)
    page.click("summary")
    upload("Zoë", "huge.jpg")
    page.find("#message.bad", "100 MB")
    upload("Zoë", "broken.jpg", "alan.jpg")
    page.find("#message", "Skipped broken.jpg")
    page.find("#person h2", "Zoë")
    memory.people()
    assert (named(memory, ALAN), named(memory, BEN)) == (["Zoë"], [None])
    upload("Twin", "alan.jpg")
    page.find("dialog", "already enrolled as Zoë")
    page.confirm("Enroll anyway")
    page.count("#people a", 2)


def test_a_phone_shows_a_page_of_many_people_at_a_time_and_finds_any(address, memory, page):
    with memory.memory.database.write():
        for i in range(70):
            add(memory, f"Person {i}", i, 1)
        add(memory, "Zoë " + "W" * 190, 99, 5)
    page.open(address, 360, 740)
    page.count("#people a", 30)
    page.click("#more")
    page.count("#people a", 60)
    page.type("#search", "ZOE")
    page.count("#people a", 1)
    assert page.script("return document.documentElement.scrollWidth") == 360
    page.click("#people a")
    page.count("figure", 5)
    assert not page.all("#everyone") and page.script("return document.documentElement.scrollWidth") == 360
    page.click(".back")
    page.find("#everyone")
