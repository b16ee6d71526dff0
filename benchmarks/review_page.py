"""Measures how long the review page of a film takes to open, and to answer keys.

    python benchmarks/review_page.py [--cues N] [--browser NAME]

The film is the example drama over and over, and a scripted judge changes each "he" in it. A key's
time runs from its event until the frame that shows its result has been drawn.
"""

import argparse
import io
import sys
import tempfile
import time
from contextlib import redirect_stdout
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles

from selenium.webdriver import Keys

from pronoun_repair.cli.main import main as command

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import browser, drama
from support.chat_server import ChatServer, swapping
from support.subtitle_files import srt, timed

AFTER_FRAME = "const afterFrame = (then) => requestAnimationFrame(() => setTimeout(then));"
OPENED = AFTER_FRAME + "afterFrame(() => arguments[0](performance.now()));"
WATCH_KEYS = (
    AFTER_FRAME
    + """window.delays = [];
    const watch = ({ timeStamp }) => afterFrame(() => delays.push(performance.now() - timeStamp));
    addEventListener("keydown", watch, true);"""
)
KEYS = {"move": "jjjn" * 15, "decide": "l4o" * 20, "search": "/the tofu"}


def write_page(folder: Path, cues: int) -> Path:
    rows = list(islice(cycle(drama.ROWS), cues))
    files = [folder / "film.ja.srt", folder / "film.en.srt"]
    for path, column in zip(files, ("source", "translation"), strict=True):
        path.write_text(srt(timed(row[column] for row in rows)), "utf-8")
    with ChatServer(swapping(He="she", he="she")) as judge, redirect_stdout(io.StringIO()):
        flags = ["--output", folder / "film.srt", "--report", "--offset=0", *judge.flags]
        if command(["subtitles", *map(str, [*files, *flags])]):
            sys.exit("The film could not be repaired.")
    return folder / "film.report.html"


def key_delays(page: browser.Page, keys: str) -> list[float]:
    page.run("delays.length = 0")
    for count, key in enumerate(keys, 1):
        page.press(key)
        browser.eventually(lambda count=count: page.run("return delays.length") >= count)
    return page.run("return delays")


def measure(page: browser.Page, path: Path, label: str) -> None:
    openings = []
    for _ in range(5):
        page.driver.get("about:blank")
        page.open(path)
        openings.append(page.driver.execute_async_script(OPENED))
    page.run(WATCH_KEYS)
    cells = [label, f"{median(openings):.0f} / {max(openings):.0f}"]
    for keys in KEYS.values():
        delays = key_delays(page, keys)
        cells.append(
            f"{median(delays):.0f} / {quantiles(delays, n=20, method='inclusive')[-1]:.0f}"
        )
    print(f"| {' | '.join(cells)} |", flush=True)
    page.press(Keys.ESCAPE)


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the review page in real browsers.")
    parser.add_argument("--cues", type=int, default=2000)
    parser.add_argument("--browser", choices=browser.DRIVERS, action="append")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        start = time.monotonic()
        path = write_page(Path(folder), args.cues)
        seconds, megabytes = time.monotonic() - start, path.stat().st_size / 1e6
        print(f"{args.cues:,} cues: {megabytes:.1f} MB, repaired and written in {seconds:.0f} s")
        print("In milliseconds. Opening: median / most of 5. Keys: median / 95th percentile.\n")
        print(f"| Browser | open | {' | '.join(KEYS)} |\n|{'---|' * (len(KEYS) + 2)}")
        for name in args.browser or browser.DRIVERS:
            with browser.start(name, folder) as driver:
                page = browser.Page(driver, Path(folder))
                page.resize(1280, 800)
                measure(page, path, f"{name} {driver.capabilities['browserVersion']}")
                page.press(Keys.HOME, "o" * args.cues)
                measure(page, path, "with every line decided")


if __name__ == "__main__":
    main()
