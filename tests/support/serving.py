"""The real `strut serve`, and Chromium on its page."""

import json
import shutil
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

import httpx2
from playwright.sync_api import expect, sync_playwright

from tests.support.processes import wait_until

PATIENCE_SECONDS = 60


class Served:
    def __init__(self, *options):
        command = [sys.executable, "-m", "strut", "serve", *map(str, options)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read()
        self.announced = json.loads(line)
        self.url, self.token = self.announced["url"], self.announced["token"]
        self.port = urlsplit(self.url).port
        self.headers = {"Authorization": f"Bearer {self.token}"}
        self.client = httpx2.Client(base_url=f"http://127.0.0.1:{self.port}", timeout=PATIENCE_SECONDS, trust_env=False)

    def post(self, call, /, **body):
        return self.client.post(f"/api/{call}", json=body, headers=self.headers)

    def call(self, call, /, **body):
        response = self.post(call, **body)
        assert response.status_code == 200, response.text
        return response.json()

    def finished(self, started):
        """Waits for the job that a call started, and returns it."""
        seen = None

        def job():
            nonlocal seen
            pulse = self.call("pulse", seen=seen)
            seen = pulse["version"]
            return next((job for job in pulse["jobs"] if job["id"] == started["job"] and job["is_over"]), None)

        return wait_until(job, PATIENCE_SECONDS)

    def stop(self):
        """Returns all that it wrote after its first line."""
        self.client.close()
        self.process.terminate()
        return "".join(self.process.communicate(timeout=PATIENCE_SECONDS))


@contextmanager
def chromium():
    """A browser context whose pages may log nothing, fail at nothing and ask no other host for anything."""
    faults, addresses = [], []
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium") or "chromium")
        context = browser.new_context(viewport={"width": 1400, "height": 900}, reduced_motion="reduce")
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        context.on("weberror", lambda error: faults.append(error.error.stack))
        context.on("console", lambda message: faults.append(message.text))
        context.on("request", lambda request: addresses.append(request.url))
        yield context
    # The browser also logs each call that the server refuses, or is not there for.
    assert [fault for fault in faults if not fault.startswith("Failed to load resource")] == []
    assert [url for url in addresses if not url.startswith(("http://127.0.0.1:", "blob:http://127.0.0.1:"))] == []


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def go(page, view):
    page.get_by_role("link", name=view, exact=True).click()


def say(page, text):
    page.get_by_label("Message").fill(text)
    page.keyboard.press("Enter")


def turn(page, text, status="completed"):
    """The turn that has this text, once it is in this state."""
    found = page.locator(f".turn[data-status={status}]").filter(has_text=text)
    expect(found).to_have_count(1)
    return found
