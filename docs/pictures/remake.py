"""Remake the pictures of the report: python docs/pictures/remake.py FOLDER.

FOLDER holds `tumours/` and `screen/`, or one of them, as the tutorials leave them.
Chromium must be on the PATH, or installed by `playwright install chromium`.
"""

import io
import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

WINDOW = {"width": 1300, "height": 850}
MARGIN = 6
REPORTS = {
    "tumours": "tumours/drivers.html",
    "tumours_report": "tumours/results/my_cohort/report.html",
    "screen": "screen/results/my_screen/report.html",
}
SUSPECTS = "#page section:has([data-id=suspects])"
# A picture's address in the report, the element that it shows, and the one with which it ends.
PICTURES = {
    "tumours_report": ("trust", None, None),  # the whole window
    "tumours_summary": ("summary", "#summary", "#summary"),
    "tumours_gene": ("gene/simGUARD", "#page", "#page figure"),
    "tumours_suspects": ("gene/simGUARD", SUSPECTS, f"{SUSPECTS} table"),
    "tumours_patient": ("sample/simTumour0059", "#page", "#page [data-id=changes] table"),
    "screen_summary": ("summary", "#summary", "#summary"),
    "screen_targets": ("targets", "#targets", "#targets table"),
    "screen_target": ("gene/simTF2", "#page", "#page table:visible >> nth=1"),
    "screen_responses": ("cells", "#cells img", "#cells img"),
    "screen_network": ("network", "#network img", "#network img"),
}


def photograph(page, report, address, shown, last):
    page.goto("about:blank")
    page.goto(f"{report.resolve().as_uri()}#{address}")
    page.wait_for_selector("body[aria-busy=false]")
    page.wait_for_timeout(500)  # heat maps are drawn once they are in view
    if shown is None:
        return page.screenshot()
    page.evaluate("scrollTo({top: 0, behavior: 'instant'})")
    box, end = (page.locator(selector).first.bounding_box() for selector in (shown, last))
    box["height"] = end["y"] + end["height"] - box["y"] + MARGIN
    box["x"] -= MARGIN
    box["width"] += 2 * MARGIN
    return page.screenshot(clip=box, full_page=True)


def main(folder):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport=WINDOW)
        for name, view in PICTURES.items():
            report = folder / REPORTS.get(name, REPORTS[name.partition("_")[0]])
            if not report.exists():
                continue
            picture = Image.open(io.BytesIO(photograph(page, report, *view))).convert("RGB")
            picture = picture.quantize(128, Image.Quantize.MAXCOVERAGE)
            picture.save(Path(__file__).with_name(f"{name}.png"), optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
