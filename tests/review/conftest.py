import pytest

from support import browser
from support.chat_server import ChatServer


@pytest.fixture(scope="package")
def judge():
    with ChatServer() as server:
        yield server


@pytest.fixture(scope="package", params=browser.DRIVERS)
def running_browser(request, tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    with browser.start(request.param, downloads) as driver:
        yield browser.Page(driver, downloads)


@pytest.fixture
def page(running_browser):
    """No page may throw an error or ask for anything."""
    for path in running_browser.downloads.iterdir():
        path.unlink()
    running_browser.resize(1280, 800)
    yield running_browser
    running_browser.check()
