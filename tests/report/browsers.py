"""What a reader does with a report, in Chromium and in Firefox alike.

Playwright drives only its own build of Firefox, so the stock one is driven through Marionette.
"""

import base64
import os
import shutil
import socket
import subprocess
import unicodedata

import pandas as pd
import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

SEARCH = "#find input"
PATIENCE = 60  # seconds
_TEXTS = """where => [...document.querySelectorAll(where)]
    .filter(one => one.checkVisibility()).map(one => one.textContent)"""


def program(*names):
    """The first of these that is installed. Without any a test skips, but fails in CI."""
    for found in filter(None, map(shutil.which, names)):
        return found
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not on PATH")


class Reader:
    """Each browser adds `run`, `fill`, `submit`, `download` and `pdf`."""

    def texts(self, where):
        """Of the visible elements."""
        return self.run(_TEXTS, where)

    def find(self, text):
        """Search, and return the title of the page that opens."""
        self.run("() => document.querySelector('#page h1')?.remove()")
        self.fill(SEARCH, text)
        self.submit(SEARCH)
        return until(lambda: self.texts("#page h1"))[0]

    def save(self, view):
        """The name of a view's saved file, and its table."""
        shown = "#page" if self.texts("#page h1") else "#overview"
        name, path = self.download(f"{shown} [data-id={view}] .save")
        return name, pd.read_table(path)

    def sheets(self):
        """The text of each printed sheet."""
        command = [program("pdftotext"), "-raw", "-", "-"]
        text = subprocess.check_output(command, input=self.pdf()).decode()
        text = unicodedata.normalize("NFKC", text)  # undoes ligatures
        return [" ".join(sheet.split()) for sheet in text.split("\f")]


def until(found):
    return Wait(None, PATIENCE, interval=0.02).until(lambda _: found())


class Chromium(Reader):
    def __init__(self, page):
        self.page, self.run, self.fill = page, page.evaluate, page.fill

    def submit(self, where):
        self.page.press(where, "Enter")

    def download(self, button):
        with self.page.expect_download() as download:
            self.page.click(button)
        return download.value.suggested_filename, download.value.path()

    def pdf(self):
        return self.page.pdf(prefer_css_page_size=True)


class Firefox(Reader):
    def __init__(self, folder):
        self.saved = folder / "saved"
        self.saved.mkdir()
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        preferences = {
            "browser.download.dir": str(self.saved),
            "browser.download.folderList": 2,  # that folder
            "network.dns.disabled": True,  # offline, as Chromium is
        }
        self.driver = Marionette(
            port=port,
            bin=program("firefox-esr", "firefox"),
            headless=True,
            prefs=preferences,
            gecko_log=str(folder / "gecko.log"),
            workspace=str(folder),
        )
        self.driver.start_session()

    def close(self):
        self.driver.quit(in_app=False)

    def open(self, address):
        self.driver.navigate("about:blank")
        self.driver.navigate(address)
        until(lambda: self.texts("body[aria-busy=false] h1"))
        return self

    def run(self, function, *arguments):
        return self.driver.execute_script(f"return ({function})(...arguments)", arguments)

    def element(self, where):
        return self.driver.find_element(By.CSS_SELECTOR, where)

    def fill(self, where, text):
        self.element(where).clear()
        self.element(where).send_keys(text)

    def submit(self, where):
        self.element(where).send_keys(Keys.ENTER)

    def download(self, button):
        for earlier in self.saved.iterdir():
            earlier.unlink()
        self.element(button).click()
        # An empty file holds the name until the whole one takes its place.
        (path,) = until(lambda: [one for one in self.saved.glob("*.tsv") if one.stat().st_size])
        return path.name, path

    def pdf(self):
        reply = self.driver._send_message("WebDriver:Print", {"orientation": "landscape"})
        return base64.b64decode(reply["value"])
