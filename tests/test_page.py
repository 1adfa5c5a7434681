"""The web page, in Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from samples import FACT, QUESTION, TOPIC, WORKINGS, picture
from servers import copying, in_turn

BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
pytestmark = pytest.mark.skipif(
    not (BROWSER or "CI" in os.environ), reason="Chromium is not installed"
)
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    """It may raise no error, break no policy and load nothing from outside."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda sent: "//127.0.0.1" in sent.url or faults.append(sent.url))
    yield page
    page.close()
    assert faults == []


def ask(page, topic):
    page.get_by_label("What do you want to know?").fill(topic)
    page.keyboard.press("Enter")


def test_stop_reload_resume_read_ask_and_export(page, serve, lighthouse, model):
    model.script = in_turn(model.silence, copying)
    page.goto(str(serve().base_url))
    ask(page, QUESTION)
    expect(page.get_by_text(f"Weighing: {QUESTION}")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Pages read: 1")).to_be_visible()
    model.script = copying
    page.get_by_role("button", name="Stop").click()
    page.get_by_role("button", name="Resume").click()
    page.get_by_role("button", name="[1]").first.press("Enter")
    expect(page.locator(".open mark")).to_have_text(FACT)
    expect(page.locator(".open q")).to_contain_text(WORKINGS[1])
    page.get_by_label("Message").fill("What does its rotating lens float on?")
    page.keyboard.press("Enter")
    expect(page.locator("#turns")).to_contain_text(WORKINGS[0])
    page.reload()
    expect(page.locator("#turns")).to_contain_text(WORKINGS[0])
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    assert FACT in download.value.path().read_text("utf-8")


def test_editing_the_plan_behind_a_token(page, serve, lighthouse, web):
    page.goto(str(serve(API_TOKEN="secret").base_url))
    page.get_by_label("API_TOKEN").fill("secret")
    page.keyboard.press("Enter")
    page.get_by_label("edit the plan").check()
    ask(page, TOPIC)
    page.get_by_label("these sub-questions").fill(QUESTION)
    page.get_by_role("button", name="Start searching").click()
    expect(page.locator("#report")).to_contain_text(FACT)
    assert QUESTION in web.queries


def test_text_never_becomes_markup(page, serve, web, model):
    markup = "<img src=x onerror=alert(1)> ![a](http://x.example/a) <b>bold</b>"
    escaped = markup.replace("<", "&lt;")
    web.page(f"Velmar Lighthouse {escaped}", f"{FACT} {escaped}", "/page")
    page.goto(str(serve().base_url))
    ask(page, f"{markup} {QUESTION}")
    expect(page.locator("#report")).to_contain_text("<b>bold</b>")
    model.script = markup
    page.get_by_label("Message").fill("Hello <b>you</b>")
    page.keyboard.press("Enter")
    expect(page.locator("#turns")).to_contain_text("model's own answer")
    assert page.locator(":is(main, aside) :is(img, b)").count() == 0


def test_an_error_says_what_to_do_and_keeps_the_message(page, serve):
    page.goto(f"{serve().base_url}/#chat")
    file = {"name": "a.png", "mimeType": "image/png", "buffer": picture("PNG")}
    page.get_by_label("Attach an image").set_input_files(file)
    page.get_by_label("Message").fill("What is this?")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Choose a vision model")
    expect(page.get_by_label("Message")).to_have_value("What is this?")
