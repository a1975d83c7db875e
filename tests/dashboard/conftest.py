"""One Chromium for each file of tests, with a fresh tab for each."""
import pytest

from bench.browser import Browser


@pytest.fixture(scope="module")
def chromium():
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def page(chromium, cluster):
    yield chromium
    errors = chromium.errors()
    chromium.new_tab()
    assert errors == []


@pytest.fixture
def visit(page, cluster):
    """Opens the link that `ulam dashboard` prints with these options."""
    return lambda *options: page.driver.get(cluster.ask("dashboard", *options)["link"])
