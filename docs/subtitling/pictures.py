"""Takes the guide's pictures in Chromium, on the example drama with the tests' scripted judge.

    python docs/subtitling/pictures.py

It needs a Japanese font, such as Debian's fonts-noto-cjk.
"""

import sys
import tempfile
from pathlib import Path

from selenium.webdriver import Keys

from pronoun_repair.cli.main import main as command

HERE = Path(__file__).absolute().parent
sys.path.insert(0, str(HERE.parents[1] / "tests"))
from support import browser, drama  # noqa: E402
from support.chat_server import ChatServer  # noqa: E402


def take(page: browser.Page, name: str, height: int) -> None:
    page.resize(1100, height)
    page.run("document.querySelector('[aria-current]').scrollIntoView({ block: 'center' })")
    page.driver.save_screenshot(HERE / f"{name}.png")


def go_to(page: browser.Page, words: str) -> None:
    page.press("/", words, Keys.ENTER, Keys.ESCAPE)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, ChatServer(drama.answer) as judge:
        path = Path(folder, "drama.report.html")
        flags = [
            "--output",
            f"{folder}/drama.srt",
            "--report",
            "--changes",
            f"{folder}/changes.csv",
            *judge.flags,
        ]
        command(["subtitles", *map(str, drama.FILES), *flags])
        # The pictures show no path of the computer that took them.
        html = path.read_text("utf-8").replace(folder, "/drama")
        path.write_text(html.replace(str(drama.FILES[0].parent), "/drama"), "utf-8")
        with browser.start("chromium", folder) as driver:
            page = browser.Page(driver, Path(folder))
            page.open(path)
            page.press("aa")
            take(page, "report", 620)
            page.press("ar")
            take(page, "doubt", 400)
            page.press("a" * 9)
            go_to(page, "when you read it")
            page.press(Keys.RIGHT, "3", Keys.RIGHT, "3")
            take(page, "pronoun", 400)
            go_to(page, "Go to sleep now")
            page.press("e", Keys.UP, Keys.HOME, Keys.DELETE * 2, "I'm going")
            take(page, "retype", 400)
            page.press(Keys.ENTER, "s")
            take(page, "save", 480)


if __name__ == "__main__":
    main()
