import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import fastajl
from fastajl.model.browsing import nearest_rows
from tests.conftest import write
from tests.planted import IDIOMS


def test_nearest_rows_leave_out_the_row_itself():
    vectors = np.random.default_rng(0).normal(size=(600, 8))
    similarities = vectors @ vectors[:400].T
    np.fill_diagonal(similarities, -np.inf)
    np.testing.assert_array_equal(nearest_rows(vectors, 400, 3), np.argsort(-similarities)[:, :3])


def test_a_phrase_that_cannot_be_followed_is_named(cli, model):
    assert "'a b' is not a candidate" in cli("report", "-m", model, "--phrase", "a b").err
    assert not list(Path().iterdir())


@pytest.mark.browser
def test_the_page_works_offline_and_words_stay_text(odd_model):
    from playwright.sync_api import sync_playwright

    ratings = write("<b>mine", "".join(f"{p},{at}\n" for at, p in enumerate(IDIOMS)))
    fastajl.report(odd_model, ratings=ratings, phrases=["see <script>", IDIOMS[0]])
    rows, events = fastajl.rank(odd_model), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for event in ("dialog", "pageerror", "console", "request"):
            page.on(event, lambda what, event=event: events.append((event, what)))
        page.goto(Path("report.html").resolve().as_uri())
        phrases = page.locator("#phrases tbody td:first-child")
        assert phrases.first.inner_text() == rows[0]["phrase"]
        page.click("#next")
        assert re.match(rf"16 to 30 of {len(rows)}", page.inner_text("#status"))
        page.click("th:has-text('Count')")
        page.click("th:has-text('Count')")
        assert phrases.first.inner_text() == max(rows, key=lambda row: row["count"])["phrase"]
        page.fill("#search", "<SCRIPT")
        assert set(phrases.all_inner_texts()) == {"see <script>", "</script><script>alert(1) x"}
        assert (page.locator("script").count(), page.locator("svg").count()) == (2, 4)
        assert "see <script>" in page.locator("svg text").all_text_contents()
        assert "<b>mine: ρ" in page.inner_text("body")
    assert [event for event, _ in events] == ["request"]
