import pytest

from tests.support.serving import Served, chromium


@pytest.fixture
def serve(workspace):
    """Starts `strut serve`, and holds it to writing nothing after its first line."""
    started = []

    def start(*options, port=0):
        started.append(Served("--port", port, *(options or ["--model", "none"]), "--no-browser"))
        return started[-1]

    yield start
    assert [served.stop() for served in started] == [""] * len(started)


@pytest.fixture
def browser(serve):
    with chromium() as context:
        yield context


@pytest.fixture
def page(browser):
    return browser.new_page()
