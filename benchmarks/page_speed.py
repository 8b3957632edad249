"""From click to heatmaps

Seconds from pressing Run on the Reconstruct page's opening example until Chromium has drawn that
run's three heatmaps, timed inside the browser against a real server on the same machine. Each
press has a new seed, so no result comes from the cache.
"""

import shutil
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.classroom import Server
from benchmarks.harness import publish, table

PRESSES = 7
DRAWN = ".panels .hm image"
PRESS_AND_WAIT = """async (button, drawn) => {
    const shown = () => document.querySelector("[data-shown]")?.dataset.shown;
    const picture = () => document.querySelector(drawn)?.getAttribute("href");
    const [run, before, started] = [shown(), picture(), performance.now()];
    button.click();
    const ready = () =>
        shown() !== run && picture() !== before && document.querySelectorAll(drawn).length === 3;
    while (!ready() && performance.now() - started < 6e4) await new Promise(requestAnimationFrame);
    return (performance.now() - started) / 1000;
}"""


def presses(page):
    page.wait_for_selector(DRAWN)
    page.get_by_text("Advanced", exact=True).click()
    for seed in range(1, PRESSES + 1):
        page.locator(".form input").and_(page.get_by_label("Seed")).fill(str(seed))
        page.wait_for_url(f"**seed={seed}*")
        yield page.get_by_role("button", name="Run", exact=True).evaluate(PRESS_AND_WAIT, DRAWN)


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder)) as server,
        sync_playwright() as playwright,
    ):
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(120_000)
        page.goto(server.wait_until_idle().url + "reconstruct")
        seconds = list(presses(page))
    row = {
        "Presses": PRESSES,
        "Median (s)": statistics.median(seconds),
        "Slowest (s)": max(seconds),
    }
    publish(__file__, __doc__, table([row]))
