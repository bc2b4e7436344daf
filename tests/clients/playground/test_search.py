"""The Search tab."""

import re

import pytest
import soundfile
from playwright.sync_api import expect

from .actions import drop, enter_key, problem, search_for, until

pytestmark = pytest.mark.usefixtures("browser_path")


def test_hits_with_one_name_are_told_apart_and_show_their_length_and_copies(visit, locked_server):
    page = visit(locked_server, "/#/search")
    enter_key(page, "open-sesame")
    search_for(page, "a thud")
    thuds = page.locator("#hits > li", has_text="thud.wav")
    expect(thuds).to_have_count(2)
    expect(thuds.filter(has_text="monday")).to_contain_text("0:00.0–0:00.4 in monday/takes")
    thuds.get_by_text("1 copy").click()
    twin = thuds.filter(has_text="1 copy").inner_text()
    assert "tuesday/takes" in twin and "wednesday/takes" in twin


def test_search_is_narrowed_by_folder_and_length_and_takes_several_examples(visit, locked_server, sounds):
    page = visit(locked_server, "/#/search")
    hits = page.locator("#hits > li")
    enter_key(page, "open-sesame")
    page.get_by_label("In the folder").fill(" monday/ ")
    search_for(page, "a beep")
    expect(hits).to_have_text([re.compile("thud.wav")])
    page.get_by_label("Shortest file").fill("0.5")
    page.keyboard.press("Enter")
    expect(page.locator("#search-status")).to_contain_text("No sound passes the filters")

    page.get_by_label("In the folder").clear()
    page.get_by_label("Describe a sound").clear()
    drop(page, sounds.beep, sounds.noise)
    expect(page.locator("#search-status")).to_have_text(f"Closest to beep.wav and {sounds.noise.name}")
    expect(hits).to_have_count(2)
    direct = locked_server.http.post(
        "/search",
        files=[("file", path.read_bytes()) for path in (sounds.beep, sounds.noise)],
        data={"min_duration": 0.5},
        headers={"Authorization": "Bearer open-sesame"},
    )
    expect(hits.locator(".figure")).to_have_text([f"{hit['score']:.2f}" for hit in direct.json()["hits"]])

    page.get_by_label("Shortest file").clear()
    page.get_by_label("Longest file").fill("1")
    page.keyboard.press("Enter")
    expect(hits).to_have_text([re.compile("thud.wav")] * 2)
    expect(page.locator("#search-status")).to_contain_text("beep.wav and")


def test_the_key_is_asked_for_and_a_hit_is_found_and_played(visit, locked_server, sounds):
    page = visit(locked_server, "/#/search")
    enter_key(page, "wrong")
    expect(page.get_by_text("The server refused that key.")).to_be_visible()
    enter_key(page, " open-sesame ")
    page.get_by_label("Describe a sound").fill("static noise")
    page.keyboard.press("Enter")
    best = page.locator("#hits li").first
    expect(best).to_contain_text(sounds.noise.name)

    with page.expect_response(re.compile("search/audio")) as excerpt:
        best.get_by_role("button", name="Play").click()
    expect(best.get_by_role("button", name="Play")).to_have_attribute("aria-pressed", "true")
    expect(best.get_by_role("button", name="Play")).to_have_attribute("aria-pressed", "false")
    expect(page.locator("#search .problem")).to_be_empty()
    assert int(excerpt.value.headers["content-length"]) == 44 + 2 * soundfile.info(sounds.noise).frames

    page.reload()
    page.get_by_label("Describe a sound").clear()
    page.locator("#example-file").set_input_files(sounds.beep)
    expect(best).to_contain_text("beep.wav")


def test_a_hit_says_what_matched_and_is_saved_and_duplicates_are_listed(visit, locked_server, sounds):
    page = visit(locked_server, "/#/search")
    enter_key(page, "open-sesame")
    search_for(page, "zxqv plorth")
    expect(page.locator("#search-status")).to_contain_text("nothing matches well")
    page.get_by_label("Search by").select_option("Names and tags")
    expect(page.locator("#search-status")).to_contain_text("Nothing matches “zxqv plorth”")
    search_for(page, "beeps")
    expect(page.locator("#hits .matched")).to_have_text(["Matches by name"])
    with page.expect_download() as download:
        page.get_by_role("button", name="Save beep.wav").click()
    assert (soundfile.read(download.value.path())[0] == soundfile.read(sounds.beep)[0]).all()
    page.get_by_role("button", name="List duplicates").click()
    expect(page.locator("#duplicates p")).to_have_text(
        ["tuesday/takes/thud.wav", "wednesday/takes/thud.wav (its copy)"]
    )


def test_without_an_index_search_says_how_to_get_one(visit, server):
    page = visit(server, "/#/search")
    expect(page.get_by_text("sonant serve --index INDEX")).to_be_visible()
    expect(page.get_by_label("Describe a sound")).to_be_hidden()


def test_words_and_examples_make_one_query_and_each_example_can_be_removed(visit, locked_server, sounds):
    def expect_scores_of(text, *examples):
        files = [("file", path.read_bytes()) for path in examples]
        asked = {"data": {"text": text}, "files": files} if files else {"json": {"text": text}}
        hits = locked_server.http.post("/search", **asked).json()["hits"]
        expect(page.locator("#hits .figure")).to_have_text([f"{hit['score']:.2f}" for hit in hits])
        expect(page.locator("#examples li")).to_contain_text([path.name for path in examples])
        expect(page.get_by_label("Describe a sound")).to_have_value(text)

    page = visit(locked_server, "/#/search")
    enter_key(page, "open-sesame")
    page.get_by_label("Describe a sound").fill("a thud")
    drop(page, sounds.beep)
    expect_scores_of("a thud", sounds.beep)
    page.locator("#example-file").set_input_files(sounds.noise)
    search_for(page, "a drum")
    expect_scores_of("a drum", sounds.beep, sounds.noise)
    page.get_by_role("button", name="Remove beep.wav").click()
    expect_scores_of("a drum", sounds.noise)
    page.get_by_label("Describe a sound").clear()
    page.get_by_role("button", name="Remove").click()
    expect(page.locator("#hits > li")).to_have_count(0)
    expect(problem(page)).to_be_empty()


def test_an_example_that_is_not_audio_is_named(visit, locked_server, sounds, tmp_path):
    page, notes = visit(locked_server, "/#/search"), tmp_path / "notes $&.txt"
    notes.write_text("not a sound")
    enter_key(page, "open-sesame")
    drop(page, sounds.beep, notes)
    expect(problem(page)).to_contain_text("notes $&.txt: The file is not audio")
    page.get_by_role("button", name="Remove notes").click()
    expect(page.locator("#hits > li").first).to_contain_text("beep.wav")


def test_the_folder_filter_offers_the_folders_of_the_index(visit, locked_server):
    page = visit(locked_server, "/#/search")
    enter_key(page, "open-sesame")
    search_for(page, "a thud")
    page.get_by_label("In the folder").focus()
    until(page, "under.list?.options.length")
    days = ["monday", "tuesday", "wednesday"]
    offered = page.evaluate("[...under.list.options].map(({ value }) => value)")
    assert offered == days + [f"{day}/takes" for day in days]
    page.get_by_label("In the folder").fill("monday/takes")
    page.keyboard.press("Tab")
    expect(page.locator("#hits > li")).to_have_text([re.compile("monday/takes")])


def test_folders_are_offered_after_the_top_of_the_library_has_changed(visit, locked_server):
    page = visit(locked_server, "/#/search")
    page.route("**/search/index", lambda route: route.fulfill(json={"folder": "/earlier"}), times=1)
    enter_key(page, "open-sesame")
    expect(page.get_by_label("Voice", exact=True)).to_have_value("default")
    search_for(page, "a thud")
    expect(page.locator("#hits > li").first).to_be_visible()
    page.get_by_label("In the folder").focus()
    until(page, "under.list.options.length")
    assert page.evaluate("under.list.options[0].value") == "monday"
