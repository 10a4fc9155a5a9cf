"""How quickly the report opens, searches and sorts in Chromium, at its full size and at a tenth.

python -m benchmarks.page MODEL
"""

import shutil
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Any
from unittest import mock

from playwright.sync_api import sync_playwright

import fastajl
from benchmarks import common
from fastajl.reporting import entries

RUNS = 5
_TYPE = """const field = document.querySelector("[name={}]"); field.value = "{}";
    field.dispatchEvent(new Event("input", {{ bubbles: true }}));"""
_CLICK = 'document.querySelector("{}").click();'
_OPEN = """document.querySelector("td.expression a").click();
    while (document.getElementById("entry").hidden) await new Promise((go) => setTimeout(go));"""
_PAINTED = "await new Promise((go) => requestAnimationFrame(() => setTimeout(go)));"
JOBS = {  # in this order, on a page that has just opened
    "sort by count": _CLICK.format("[data-sort=count]"),
    "sort by spelling": _CLICK.format("[data-sort=expression]"),
    "first search, which builds the index": _TYPE.format("q", "made a decision"),
    "a later search": _TYPE.format("q", "took"),
    "clear the search": _TYPE.format("q", ""),
    "a word's sketch": _TYPE.format("word", "hand"),
    "open an entry": _OPEN,
}


def measured(browser: Any, path: Path) -> dict[str, float]:
    """Each time is a median, and runs until the result is painted."""
    times = defaultdict(list)
    for _ in range(RUNS):
        page = browser.new_page()
        page.goto(path.resolve().as_uri())
        opened = page.evaluate(f"async () => {{ {_PAINTED} return performance.now(); }}")
        times["open the page"].append(opened)
        for name, job in JOBS.items():
            timed = f"const at = performance.now(); {job} {_PAINTED} return performance.now() - at;"
            times[name].append(page.evaluate(f"async () => {{ {timed} }}"))
        page.close()
    sizes = {"megabytes": round(path.stat().st_size / 1e6, 1)}
    return sizes | {f"{name}, ms": round(median(own)) for name, own in times.items()}


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("model", help="one with 50,000 expressions or more, and the word 'hand'")
    model, pages = fastajl.load(parser.parse_args().model), {}
    for size in (entries.MAX_PHRASES // 10, entries.MAX_PHRASES):
        with mock.patch.object(entries, "MAX_PHRASES", size):
            fastajl.report(model, pages.setdefault(size, common.WORK / f"page-{size}.html"))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        small, full = (measured(browser, path) for path in pages.values())
    common.table(
        [common.machine(), *(f"up to {size:,} rows" for size in pages), "ratio"],
        [
            [name, f"{own:g}", f"{full[name]:g}", f"{full[name] / max(own, 0.1):.1f}"]
            for name, own in small.items()
        ],
    )


if __name__ == "__main__":
    main()
