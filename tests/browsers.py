"""Chromium and Firefox, each started once for a file of tests."""

import shutil
from pathlib import Path

import pytest

PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(chromium):
    """Open a page offline. It must raise no error, want no other file and, unless it `asks`, show
    no dialog. A test's pages share their storage, but for one that is `fresh`."""
    contexts, events = [], []

    def opened(path, address="", before="", fresh=False, asks=False, **device):
        if fresh or not contexts:
            contexts.append(chromium.new_context(offline=True, **device))
            contexts[-1].set_default_timeout(20_000)
        page, uri = contexts[-1].new_page(), Path(path).resolve().as_uri()
        for event in ["pageerror", "console"] + ["dialog"] * (not asks):
            page.on(event, events.append)
        page.on("request", lambda one: one.url.startswith(uri) or events.append(one))
        page.add_init_script(before)
        page.goto(f"{uri}#{address}")
        return page

    yield opened
    for context in contexts:
        context.close()
    assert events == []


def expect(locator):
    from playwright.sync_api import expect

    return expect(locator)


def cut_off(page):
    """What does not fit a phone's width."""
    return page.locator("body *:visible:not(svg *), svg text:visible").evaluate_all(
        """all => all.filter(one => {
            const box = one.getBoundingClientRect();
            const spills = one.matches("td, p, aside") && one.scrollWidth > one.clientWidth + 1;
            return box.left < 0 || box.right > 375 || spills;
        }).map(one => one.outerHTML.slice(0, 80))"""
    )


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    """Playwright drives only its own build of Firefox, so Mozilla's Marionette drives this one."""
    from marionette_driver.marionette import Marionette

    folder = tmp_path_factory.mktemp("firefox")
    browser = Marionette(
        bin=shutil.which("firefox-esr"),
        port=0,
        headless=True,
        gecko_log=str(folder / "log"),
        prefs={"browser.download.folderList": 2, "browser.download.dir": str(folder)},
    )
    browser.start_session({"strictFileInteractability": False})
    browser.timeout.implicit = 20
    yield browser
    browser.quit()
    browser.cleanup()


def downloaded_by(firefox, name):
    from marionette_driver import Wait

    path = Path(firefox.instance.gecko_log).with_name(name)
    Wait(firefox, 20).until(lambda _: path.exists() and path.stat().st_size)
    return path
