"""The page in a real browser, from review through Save to applying the file."""

import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from pronoun_repair.review import documents_page, reviewed_documents
from pronoun_repair.schemas.records import Edit, Line, Splice
from pronoun_repair.schemas.review import ReviewLine

from support.reviews import MARKUP, finish_run, repaired, report

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def root(tmp_path_factory, tiny_pack):
    return finish_run(tmp_path_factory.mktemp("reviewed"), tiny_pack)


@pytest.fixture(scope="module")
def browser(root):
    # After the run, so that Beam does not start inside Playwright's event loop.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])


@pytest.fixture
def folder(root, tmp_path, capsys):
    folder = shutil.copytree(root / "out", tmp_path / "my run")
    assert report(capsys, folder).status == 0
    return folder


@pytest.fixture
def visit(browser):
    """Opens a file in a new tab. No page may log an error or ask for anything but itself."""
    context, faults = browser.new_context(offline=True), []
    context.set_default_timeout(20_000)
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda message: faults.append(message.text))
    context.on("request", lambda r: r.url.endswith(".html") or faults.append(r.url))

    def open_page(path, script=""):
        page = context.new_page()
        page.add_init_script(script)
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(path.as_uri())
        return page

    yield open_page
    context.close()
    assert not faults


@pytest.fixture
def page(visit, folder):
    return visit(folder / "_report.html")


def press(page, keys):
    for key in keys:
        page.keyboard.press(key)


def save(page, folder):
    with page.expect_download() as download:
        page.keyboard.press("s")
    path = folder / download.value.suggested_filename
    download.value.save_as(path)
    return path


def show(page, document):
    page.get_by_label("Document").select_option(label=document)
    page.locator("article").first.focus()


def test_review_save_apply_and_take_back(page, folder, capsys):
    expect(page.locator("article").first.locator("del, ins")).to_have_text(
        ["He", "She", "his", "her"]
    )
    press(page, "rra")
    show(page, "weak")
    press(page, "a")
    expect(page.locator("#decided")).to_have_text("2 accepted, 2 rejected")
    expect(page.locator("#saved")).to_have_text("Not saved to a file yet")
    file = save(page, folder)
    expect(page.locator("#saved")).to_be_empty()
    expect(page.get_by_role("status")).to_contain_text(f"pronoun-repair report '{folder}'")

    run = report(capsys, folder, "--decisions", file)
    assert run.succeeded and run.stats["decisions"] == 4
    assert repaired(run, "split")[1:] == ["He learned painting from", "his mother."]
    assert repaired(run, "plain")[1::2] == ["He was born in Kyoto.", "She lives in Osaka."]
    assert repaired(run, "weak")[1:] == ["She learned painting from", "her mother."]

    page.reload()
    expect(page.locator("#totals")).to_contain_text("Decisions applied4")
    page.get_by_role("button", name="A reviewer rejected it").click()
    expect(page.locator("article")).to_have_count(2)
    press(page, "u")
    run = report(capsys, folder, "--decisions", save(page, folder))
    assert repaired(run, "split")[1:] == ["She learned painting from", "her mother."]
    assert run.stats["decisions"] == 3


def test_filters_and_charts_choose_edits(page, folder):
    total = json.loads((folder / "_stats.json").read_text())["proposals"]
    matching = page.locator("#matching")
    expect(matching).to_have_text(f"{total} edits")
    page.get_by_role("button", name="he to she: 43 edits").click()
    expect(matching).to_have_text(f"43 of {total} edits")
    page.get_by_label("Text", exact=True).fill("she LIVES")
    expect(matching).to_have_text(f"21 of {total} edits")
    page.get_by_label("Max. confidence").fill("0.999999")
    expect(page.locator("#edits")).to_have_text("No edit matches these filters.")
    page.get_by_role("button", name="Clear filters").click()
    page.get_by_label("Min. confidence").fill("1")
    expect(matching).to_have_text(f"43 of {total} edits")
    page.locator("[name=from]").select_option("we")
    expect(page.locator("article")).to_have_count(0)
    # What was typed into the filters decided nothing.
    expect(page.locator("#decided")).to_have_text("0 accepted, 0 rejected")


def test_keys_turn_pages_and_undo_takes_back_a_bulk_change(page):
    press(page, "a" + "j" * 49)
    expect(page.locator("#page")).to_have_text("Page 2 of 2")
    expect(page.locator("article").first).to_be_focused()
    page.get_by_role("button", name="Reject all").click()
    press(page, "z")
    expect(page.locator("#decided")).to_have_text("1 accepted, 0 rejected")
    show(page, "declined")
    press(page, "a")
    expect(page.get_by_role("status")).to_contain_text("can’t be accepted")
    page.get_by_label("Keys").uncheck()
    press(page, "r")
    expect(page.locator("#decided")).to_have_text("1 accepted, 0 rejected")


def test_text_from_the_corpus_is_never_markup(page):
    show(page, MARKUP)
    card = page.locator("article")
    expect(card).to_contain_text(MARKUP + "." + MARKUP)
    expect(card).to_contain_text("𠮷! <i>HeShe was born in Kyoto.</i>")
    expect(card.locator("del")).to_have_text("He")
    assert page.locator("img, i").count() == 0 and "taken" not in page.title()


def test_work_survives_a_reload_and_a_second_tab(page, visit, folder):
    press(page, "ar")
    with page.expect_event("dialog") as warning:
        page.reload()
    assert warning.value.type == "beforeunload"
    other = visit(folder / "_report.html")
    expect(other.get_by_role("status")).to_contain_text("kept 2 decisions")
    press(other, "r")
    expect(page.locator("#decided")).to_have_text("1 accepted, 2 rejected")


def test_a_file_takes_back_only_what_may_have_been_applied(page, tmp_path):
    def entries():
        files = json.loads(save(page, tmp_path).read_text())["files"]
        return [entry["decision"] for file in files for entry in file["decisions"]]

    press(page, "rrz")
    assert entries() == ["reject"]
    press(page, "z")
    page.reload()
    assert entries() == ["undecided"]


def test_saving_and_loading_need_no_storage(visit, folder, tmp_path):
    refuse = "Object.defineProperty(window, 'localStorage', {get() { throw new Error() }})"
    page = visit(folder / "_report.html", refuse)
    press(page, "rar")
    expect(page.locator("#saved")).to_contain_text("keeps no copy")
    file = save(page, tmp_path)
    page.reload()
    status = page.get_by_role("status")
    page.locator("#file").set_input_files(folder / "_stats.json")
    expect(status).to_contain_text("Nothing was loaded: _stats.json is not a decisions file")

    # As if the shard had been made again, and one of its proposals had changed.
    saved = json.loads(file.read_text())
    saved["files"][0]["fingerprint"] = saved["files"][0]["decisions"][0]["key"] = "0"
    file.write_text(json.dumps(saved))
    page.locator("#file").set_input_files(file)
    expect(status).to_contain_text("Loaded 2 decisions")
    expect(status).to_contain_text("Left out 1")
    expect(page.locator("#decided")).to_have_text("1 accepted, 1 rejected")


def test_documents_carry_their_proposals_through_the_browser(visit, tmp_path):
    edit = Edit(0, 2, "He", "She", "he", "she", 1.0, "applied", "cast", (Splice(0, 2, "She"),))
    line = ReviewLine("来た。", "He came.", "Ken", (edit,), "00:01:02", {0: "Too long"})
    path = tmp_path / "page.html"
    path.write_bytes(documents_page({"a.srt": [line] * 2}, title="a", command=["apply"]))
    page = visit(path)
    for text in "a.srt · 00:01:02", "Too long", "Ken":
        expect(page.locator("article").first).to_contain_text(text)
    press(page, "r")
    data = save(page, tmp_path).read_bytes()
    lines = reviewed_documents(data, "", {"a.srt": [Line("来た。", "He came.")] * 2})["a.srt"]
    assert [line.repaired for line in lines] == ["He came.", "She came."]

    path.write_bytes(documents_page({"a.srt": []}, title="a", command=[]))
    page.reload()
    press(page, "jar")
    expect(page.locator("#edits")).to_have_text("No edit was proposed.")
