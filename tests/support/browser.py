"""Real browsers, driven by keys and the mouse as a reviewer would."""

import shutil
import time
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

DRIVERS = {"chromium": "chromedriver", "firefox": "geckodriver"}
_PATIENCE = 30
# A script's error, or anything that the page's policy had to block.
_WATCH = """
    window.faults = [];
    addEventListener("error", (event) => faults.push(event.message));
    addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
    addEventListener("securitypolicyviolation", (event) => faults.push(event.blockedURI));
"""


def start(name, downloads):
    """The browser resolves no host name, so it reaches nothing by itself."""
    program, driver = shutil.which(name), shutil.which(DRIVERS[name])
    if not program or not driver:
        pytest.skip(f"needs {name} and {DRIVERS[name]} on PATH")
    if name == "firefox":
        options = webdriver.FirefoxOptions()
        options.add_argument("-headless")
        options.enable_bidi = True
        options.preferences.update(
            {
                "browser.download.dir": str(downloads),
                "browser.download.folderList": 2,
                "browser.download.alwaysOpenPanel": False,
                "network.dns.disabled": True,
            }
        )
        return webdriver.Firefox(options, webdriver.FirefoxService(driver))
    options = webdriver.ChromeOptions()
    options.binary_location, options.enable_bidi = program, True
    for flag in "headless", "no-sandbox", "disable-gpu", "host-resolver-rules=MAP * ~NOTFOUND":
        options.add_argument(f"--{flag}")
    preferences = {
        "download.default_directory": str(downloads),
        "profile.default_content_setting_values.automatic_downloads": 1,
    }
    options.add_experimental_option("prefs", preferences)
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def eventually(condition):
    deadline = time.monotonic() + _PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


class Page:
    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads
        self.run = driver.execute_script

    def open(self, path):
        self.check()
        self.driver.get(Path(path).absolute().as_uri())
        self.run(_WATCH)

    def reload(self):
        self.check()
        self.driver.refresh()
        self.run(_WATCH)

    def check(self):
        assert not self.run("return window.faults")
        if self.driver.current_url.startswith("file:"):
            assert not self.run("return performance.getEntriesByType('resource').length")

    def resize(self, width, height):
        """Of the page itself. A window can't be made as narrow as this can."""
        context = self.driver.current_window_handle
        self.driver.browsing_context.set_viewport(context, {"width": width, "height": height})

    def is_uncovered(self, selector):
        script = """
            const element = document.querySelector(arguments[0]);
            const { left, right, top, bottom } = element.getClientRects()[0];
            const corners = [[left + 4, top + 4], [right - 4, bottom - 4]];
            return corners.every(([x, y]) => element.contains(document.elementFromPoint(x, y)));
        """
        return self.run(script, selector)

    def press(self, *keys):
        """Sends each character, or each of `Keys`, to whatever has the focus."""
        ActionChains(self.driver, 0).send_keys(*keys).perform()

    def hold(self, modifier, key):
        ActionChains(self.driver).key_down(modifier).send_keys(key).key_up(modifier).perform()

    def retype(self, text):
        self.press("e")
        self.hold(Keys.CONTROL, "a")
        self.press(text, Keys.ENTER)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.run(script, selector)

    def text(self, selector):
        return "".join(self.texts(selector))

    @property
    def index(self):
        """Of the current line, among all."""
        return self.run("return +document.querySelector('[aria-current]').dataset.index")

    def wording(self, index=None):
        """A line as the page says that it will be delivered."""
        row = "[aria-current]" if index is None else f"[data-index='{index}']"
        script = """
            const words = document.querySelector(`${arguments[0]} .words`).cloneNode(true);
            for (const old of words.querySelectorAll("del")) old.remove();
            return words.textContent;
        """
        return " ".join(self.run(script, row).split())

    def save(self):
        """Presses the key, and returns the downloaded file."""
        self.press("s")
        path = self.downloads / self.text("#message b")
        eventually(lambda: path.is_file() and path.stat().st_size)
        return path
