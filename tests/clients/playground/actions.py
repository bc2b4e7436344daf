"""What a user does on the page, for the tests of every tab."""

PHONE = {"width": 340, "height": 560}
LONG_SPEECH = "Hi. [pause:60s] Bye."


def enter_key(page, key):
    page.get_by_label("API key", exact=True).fill(key)
    page.keyboard.press("Enter")


def until(page, expression):
    page.wait_for_function(f"() => {expression}", polling=50)


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def speak(page, text):
    page.get_by_label("Text to speak").fill(text)
    page.locator("#say").click()


def listen_to(page, *paths):
    page.get_by_label("Labels").fill("a beep, static noise")
    page.locator("#sound-file").set_input_files(paths)


def search_for(page, words):
    page.get_by_label("Describe a sound").fill(words)
    page.keyboard.press("Enter")


def drop(page, *paths):
    """As the desktop does it, so that a folder is a folder."""
    browser = page.context.new_cdp_session(page)
    dragged = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": step, "x": 100, "y": 200, "data": dragged})


def problem(page):
    return page.locator("section:visible .problem")
