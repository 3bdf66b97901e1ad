"""Drives Weblate's editor in Chromium."""

import shutil

import pytest
from django.contrib.staticfiles.handlers import StaticFilesHandler
from django.test import override_settings
from django.test.testcases import LiveServerThread
from factories import MT, SOURCE, import_unit_with_addon, log_in
from playwright.sync_api import expect, sync_playwright


@pytest.fixture
def site_url():
    thread = LiveServerThread("127.0.0.1", StaticFilesHandler)
    thread.daemon = True
    thread.start()
    thread.is_ready.wait()
    with override_settings(SITE_DOMAIN=f"127.0.0.1:{thread.port}"):
        yield f"http://127.0.0.1:{thread.port}"
    thread.terminate()


def test_copied_suggestion_is_checked_and_sent_with_its_post_edit(server, site_url):
    unit = import_unit_with_addon(SOURCE)
    unit_url = site_url + unit.get_absolute_url()
    session_cookie = {"name": "sessionid", "value": log_in().session.session_key, "url": site_url}
    post_edit = "Halten Sie den <b>Sockel</b> trocken."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.set_default_timeout(120_000)
        page.context.add_cookies([session_cookie])
        page.goto(unit_url)
        page.click('[data-bs-target="#machinery"]')
        page.locator(".machinery-row", has_text=MT).locator(".js-copy-machinery").click()
        page.fill("textarea[name=target_0]", post_edit)
        page.click("button[name=save-stay]")
        expect(page.locator(".check-item", has_text="editcast")).to_contain_text(
            "<b>", timeout=120_000
        )
    [row] = server.export_post_edits(unit.translation.component.full_slug)
    assert row["mt"] == MT
    assert row["post_edit"] == post_edit
    assert row["engine"] == "example-engine"
