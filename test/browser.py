"""Runs the console as a user does, and drives its page in headless Chromium."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from importlib.util import find_spec

from stored import give_up


@contextmanager
def console(database, *options, engine="classic", env=None, start=("-m", "face_memory.cli")):
    """Yields the address that it prints. It must stop cleanly."""
    if not (find_spec("flask") and find_spec("waitress")):
        give_up("needs the console extra")
    words = [sys.executable, *start, "--db", database, "--engine", engine, "console", "--port", "0", *options]
    with subprocess.Popen(words, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as child:
        try:
            line = child.stdout.readline()
            assert line, child.stderr.read()
            yield line.split()[-1]
        finally:
            child.terminate()
            log = child.communicate(timeout=30)[1]
            print(log)
    assert child.returncode == 0 and "Traceback" not in log


def console_without_ros(database, *options):
    hide_ros = "import sys; sys.modules['rclpy'] = None; from face_memory.cli.main import main; sys.exit(main())"
    return console(database, *options, start=("-c", hide_ros))


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, address, width=1200, height=800):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 600}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        self.driver.get("about:blank")
        self.driver.get(address)

    def script(self, text, *arguments):
        return self.driver.execute_script(text, *arguments)

    def until(self, condition, what=""):
        from selenium.common import ElementClickInterceptedException, StaleElementReferenceException
        from selenium.webdriver.support.wait import WebDriverWait

        passing = ElementClickInterceptedException, StaleElementReferenceException
        return WebDriverWait(self.driver, 30, 0.05, passing).until(lambda _: condition(), what)

    def all(self, selector, text=""):
        """The visible elements that match, and hold the text."""
        script = "return [...document.querySelectorAll(arguments[0])]"
        script += ".filter((each) => each.getClientRects().length && each.textContent.includes(arguments[1]))"
        return self.script(script, selector, text)

    def find(self, selector, text=""):
        return self.until(lambda: self.all(selector, text), f"no {selector} with {text!r}")[0]

    def count(self, selector, number):
        self.until(lambda: len(self.all(selector)) == number, f"not {number} of {selector}")

    def click(self, selector, text=""):
        self.until(lambda: self.find(selector, text).click() is None)

    def type(self, selector, text):
        field = self.find(selector)
        field.clear()
        field.send_keys(text)

    def confirm(self, text=""):
        self.click("dialog button.main", text)

    def pictures_loaded(self):
        script = "return [...document.images].filter((i) => i.width && i.getBoundingClientRect().top < innerHeight)"
        self.until(lambda: self.script(script + ".every((i) => i.naturalWidth)"), "pictures do not load")


@contextmanager
def chromium():
    binary = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not (binary and shutil.which("chromedriver") and find_spec("selenium")):
        give_up("needs chromium, chromedriver and selenium")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = binary
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    for flag in [*flags.split(), "disable-sync", *(["no-sandbox"] if os.geteuid() == 0 else [])]:
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield Page(driver)
