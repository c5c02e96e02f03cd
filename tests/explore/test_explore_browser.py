"""The real command, in Chromium. These tests are skipped where that is not installed."""

import shutil
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import ntsg

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}
ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("explored")


@pytest.fixture(scope="module")
def address(model_file, speeches, folder):
    model = shutil.copy(model_file, folder / "m.ntsg")
    command = [sys.executable, "-m", "ntsg", "explore", model, speeches, "--port=0", "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=ROOT, text=True, **pipes) as server:
        yield server.stdout.readline().strip()
        server.send_signal(signal.SIGTERM if sys.platform == "win32" else signal.SIGINT)
        assert "Traceback" not in server.communicate(timeout=30)[1]


@pytest.fixture
def page(browser, address, folder):
    """A page on which no script fails, no policy is broken, and nothing is fetched elsewhere."""
    root, faults = address.partition("?")[0], []
    with browser.new_context(viewport=DESKTOP, base_url=root) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda sent: sent.url.startswith(root) or faults.append(sent.url))
        page.goto(address)
        yield page
    (folder / "m.senses.toml").unlink(missing_ok=True)
    assert not faults


def press_and_load(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def test_from_a_search_to_a_document_by_mouse(page, address, browser):
    assert "token" not in page.url
    page.get_by_role("combobox", name="A word or a phrase").fill("ban")
    expect(page.locator("datalist option")).to_have_text(["bank"])
    page.keyboard.type("k\n")
    page.get_by_label("Chart by").select_option("year")
    page.get_by_role("button", name="Draw").click()
    with page.expect_download() as saved:
        page.get_by_role("link", name="Save as SVG").click()
    assert saved.value.suggested_filename == "bank.svg"

    point = page.locator(".chart .c1 a").nth(2)
    count = point.locator("title").text_content().partition(", ")[2]
    point.click()
    expect(page.locator("#count")).to_have_text(count)
    expect(page.locator(".concordance .value").first).to_have_text("1992")

    bookmark = page.url
    page.locator(".about a").first.click()
    expect(page.locator("#use")).to_be_in_viewport()
    page.goto(bookmark)
    expect(page.locator("#count")).to_have_text(count)
    with browser.new_context() as stranger:
        assert stranger.new_page().goto(bookmark).status == 403


def test_correcting_by_keyboard_alone(page, folder):
    def examples():
        senses = tomllib.loads((folder / "m.senses.toml").read_text(encoding="utf-8"))["bank"]
        return {name: len(sense.get("examples", [])) for name, sense in senses.items()}

    page.goto("/label?word=bank")
    first = page.locator(".offered").inner_text()
    press_and_load(page, "s")
    assert page.locator(".offered").inner_text() != first
    press_and_load(page, "1")
    page.keyboard.type("nblood 1")
    press_and_load(page, "Enter")
    assert examples() == {"sense 0": 0, "sense 1": 1, "blood 1": 1}
    press_and_load(page, "u")
    assert examples() == {"sense 0": 0, "sense 1": 1}

    page.goto("/uses?word=bank")
    page.keyboard.type("jj010")
    labels = page.locator(".concordance .sense", has_text="✓")
    expect(labels).to_have_text(["✓ sense 0", "✓ sense 1", "✓ sense 0"])
    assert examples() == {"sense 0": 2, "sense 1": 2}
    press_and_load(page, "u")
    expect(labels).to_have_count(2)
    press_and_load(page, "ArrowRight")
    page.keyboard.press("j")
    press_and_load(page, "Enter")
    expect(page.locator("#use")).to_have_text("bank")

    page.keyboard.type("/bank")
    press_and_load(page, "Enter")
    name = page.get_by_label("A name for sense 0")
    for _ in range(80):
        if name.evaluate("input => input === document.activeElement"):
            break
        page.keyboard.press("Tab")
    page.keyboard.type("money")
    press_and_load(page, "Enter")
    page.get_by_role("button", name="Write the new model").press("Enter")
    written = page.locator("code").inner_text()
    assert [sense.name for sense in ntsg.load(written).senses("bank")] == ["money", "sense 1"]


@pytest.mark.parametrize("screen", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_every_page_fits_the_screen_and_runs_no_corpus_text(page, screen):
    page.set_viewport_size(screen)
    for address in (
        *("/", "/word?word=bank&by=year", "/word?word=bank&by=party", "/label?word=bank"),
        *("/changes?by=party&ranking=changes", "/uses?word=bank&page=999&show=party"),
    ):
        page.goto(address)
        expect(page.locator(".later, progress")).to_have_count(0, timeout=60_000)
        assert page.evaluate("document.documentElement.scrollWidth") <= screen["width"], address
        assert page.title() != "injected" and not page.locator("#injected").count()

    page.locator(".concordance mark").first.click()
    page.locator("#relabel button").last.click()
    expect(page.locator(".concordance .sense").first).to_have_text("✓ sense 1")
