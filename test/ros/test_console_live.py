"""The console's page in headless Chromium, against real nodes."""

import pytest
from browser import chromium, console
from robot import ALAN, BEN, EMPTY, portrait, wait_for


@pytest.fixture(scope="module")
def page():
    with chromium() as page:
        yield page


def test_an_operator_names_a_stranger_sees_them_recognized_removes_a_view_and_forgets_them(robot, page):
    with console(robot.database, "--namespace", robot.namespace) as address:
        page.open(address)
        page.find("#live-note", "does not answer")
        camera = robot.start(visit_timeout=0.5)
        page.find("#live-note", "Nobody is in view")
        with camera.playing(portrait(ALAN)) as frames:
            page.type(".visit.here.stranger input", "<b>Zoë</b>")
            page.pictures_loaded()
            page.click(".visit.here button", "Name")
            page.find(".visit.here.known strong", "<b>Zoë</b>")
            frames[:] = [EMPTY]
            page.count(".visit.here", 0)
            wait_for(lambda: robot.present == [], "her to leave")

            frames[:] = [portrait(ALAN, x=250)]
            page.find(".visit.here.known strong", "<b>Zoë</b>")
            wait_for(lambda: robot.present == ["<b>Zoë</b>"], "her name on `present`")
            frames[:] = [EMPTY]
            page.count(".visit.gone", 2)

            robot.enroll("<b>Zoë</b>", ALAN, (2, 3), force=True)
            views = robot.people()["<b>Zoë</b>"].views
            page.click("#people a", "<b>Zoë</b>")
            page.count("figure", views)
            page.click("figure:has(.enrolled) .drop")
            page.confirm()
            page.count("figure", views - 1)
            assert robot.people()["<b>Zoë</b>"].views == views - 1

            page.click("#person button", "Forget")
            page.confirm()
            page.find("#people", "Nobody is enrolled")
            page.count(".visit", 0)
            frames[:] = [portrait(ALAN)]
            page.find(".visit.here.stranger")
            assert robot.people() == {}


def test_an_operator_corrects_a_wrong_name_and_denies_one(robot, page):
    camera = robot.start(visit_timeout=0.5)
    robot.enroll("Wrong", BEN, (1,))
    with console(robot.database, "--namespace", robot.namespace) as address, camera.playing(portrait(BEN)):
        page.open(address)
        page.find(".visit.here.known strong", "Wrong")
        page.type(".visit.here input", "Ben\n")
        page.find("dialog", "already enrolled as Wrong")
        page.confirm()
        page.find(".visit.here.known strong", "Ben")
        wait_for(lambda: robot.present == ["Ben"], "the corrected name")
        page.click(".visit.here button", "Wrong: a stranger")
        page.find(".visit.here.stranger")
        assert list(robot.people()) == ["Wrong"]


def test_forgetting_someone_in_view_takes_their_name_off_the_latched_topic(robot, page):
    camera = robot.start()
    alan = robot.enroll("Alan", ALAN, (1,))
    with console(robot.database, "--namespace", robot.namespace) as address, camera.playing(portrait(ALAN)):
        page.open(f"{address}#{alan.id}")
        page.find(".visit.here.known strong", "Alan")
        page.click("#person button", "Forget")
        page.confirm()
        wait_for(lambda: robot.present == [""], "a stranger on `present`")
        page.until(lambda: "Alan" not in page.find("#live").text + page.find("main").text)
        assert alan.id not in str(robot.presence[-1])
    assert robot.people() == {}
