"""Teaching a sound on the Listen tab."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.usefixtures("browser_path")


def test_a_sound_is_taught_used_and_deleted(visit, start_server, sounds, tmp_path):
    page, name = visit(start_server(data_dir=tmp_path)), "<b>oven</b>"
    page.get_by_role("tab", name="Listen").click()
    page.get_by_text("Sounds of your own").click()
    page.locator("#teach-name").fill(name)
    page.locator("#teach-clips").set_input_files(sounds.beep)
    page.get_by_role("button", name="Teach").click()
    page.get_by_role("button", name=name).click()
    page.locator("#sound-file").set_input_files(sounds.beep)
    expect(page.locator("#lanes")).to_contain_text(name)
    page.get_by_role("button", name="Delete").click()
    page.get_by_role("button", name="Delete for good?").click()
    expect(page.locator("#taught")).to_be_empty()
