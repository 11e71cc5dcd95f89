"""The page in a real browser, served by `symmle serve` on the loopback address."""

import re
import shutil
import subprocess
import sys

import pytest

pytest.importorskip("flask", reason="the serve extra is not installed")
playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
expect = playwright.expect

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
SCRIPT = "<script>document.title='ran'</script><img src=x onerror=document.title='ran'>"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no Chromium on the PATH")


@pytest.fixture(scope="module")
def address():
    command = [sys.executable, "-m", "symmle", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", server.stderr.readline()).group()
        finally:
            server.terminate()
        assert "Traceback" not in server.communicate(timeout=30)[1]


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@pytest.fixture
def page(browser, address):
    """The page, which must raise no error and ask no other server for anything."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
    page.goto(address)
    yield page
    assert page.title() != "ran"
    context.close()
    assert not faults


def submit(page, task, **fields):
    page.get_by_text(task, exact=True).click()
    for name, text in fields.items():
        page.fill(f"[name={name}]", text)
    page.click("#go")


def test_derive_by_keyboard_one_step_at_a_time(page):
    expect(page.locator("[name=density]")).to_be_focused()  # the browser focuses it after the load event
    page.keyboard.type("exp(-l)*l^y/y!")
    expect(page.locator("#reading")).to_contain_text("y=0,1,2,…")
    for _ in range(5):  # the options, the task, and the three settings of a derivation
        page.keyboard.press("Tab")
    page.keyboard.press("Space")
    page.keyboard.press("Control+Enter")
    shown = page.locator("#result section:visible")
    expect(shown).to_have_count(1)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(shown).to_have_count(2)
    page.click("#rest")
    expect(shown.last).to_contain_text("MLE")
    page.click("#copy")
    assert r"\hat{l} = \bar{y}" in page.evaluate("navigator.clipboard.readText()")


def test_fit_pasted_data_at_phone_width(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.select_option("#example", label="Poisson counts")
    submit(page, "Fit data")
    expect(page.locator("#result td").nth(1)).to_contain_text("2.2")
    expect(page.locator("#result figure svg").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_check_marks_each_line_and_shows_markup_as_text(page):
    work = f"loglik = n*log(theta) - theta*sum(y)\nscore(theta) = n/theta + sum(y)\n{SCRIPT}"
    submit(page, "Check my work", density="theta*exp(-theta*y)", work=work)
    expect(page.locator("#result section.plain strong").nth(0)).to_have_text("right")
    expect(page.locator("#result section.plain strong").nth(1)).to_have_text("wrong")
    expect(page.locator("#result")).to_contain_text(SCRIPT)


def test_markup_in_a_column_name_is_text(page):
    submit(page, "Fit data", density="poisson", data=f'"{SCRIPT}",b\n1,2\n3,4', column="c")
    expect(page.locator("#error")).to_contain_text("<script>")


def test_an_error_is_underlined_and_the_page_goes_on(page):
    submit(page, "Derive", density="exp(-l)*l**y/factoral(y)")
    expect(page.locator("#error")).to_contain_text('^^^^^^^^ Did you mean "factorial"?')
    submit(page, "Derive", density="1/theta, 0 < y < theta")
    expect(page.locator("#result .answer")).to_contain_text("y(n)")
    expect(page.locator("#error")).to_be_hidden()
