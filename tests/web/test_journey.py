"""The real command, in Chromium. Each server is one that the test started, on a free port."""

import io
import os
import re
import subprocess
import sys
import threading

import pandas as pd
import pytest
from outputs_support import unzipped
from playwright.sync_api import expect
from support import SAMPLES

import examlens as el
from examlens.web import server

PATIENCE = 120_000  # Only a failure waits this long; a busy machine must not look like one.
expect.set_options(PATIENCE)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    disk = tmp_path_factory.mktemp("disk")
    places = dict.fromkeys(["TMPDIR", "TEMP", "TMP", "HOME"], str(disk))
    command = [sys.executable, "-m", "examlens", "serve", "--no-browser", "--port", "0"]
    log = tmp_path_factory.mktemp("log") / "stderr.txt"
    options = {"cwd": disk, "env": os.environ | places, "stdout": subprocess.PIPE, "text": True}
    with log.open("w") as errors, subprocess.Popen(command, stderr=errors, **options) as process:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0]
            # Read before stopping: on a busy machine the server logs that it stopped in a hurry.
            logged = log.read_text()
        finally:
            process.terminate()
    assert logged == ""
    assert not [path for path in disk.rglob("*") if path.is_file()]


@pytest.fixture
def page(browser, address):
    """A tab that fails the test on a script error, a blocked resource or an outside request."""
    context = browser.new_context()
    context.set_default_timeout(PATIENCE)
    page, trouble = context.new_page(), []
    page.on("pageerror", trouble.append)
    page.on("console", lambda line: "status of 4" in line.text or trouble.append(line.text))
    page.on("request", lambda request: address in request.url or trouble.append(request.url))
    page.goto(address)
    yield page
    context.close()
    assert not trouble


def go(page, step):
    link = page.get_by_role("navigation", name="Steps").get_by_role("link", name=step)
    link.click()
    expect(link).to_have_attribute("aria-current", "page")
    page.wait_for_load_state()


def try_the_example(page):
    # A page shows before its script has loaded, so every step waits for the load itself.
    with page.expect_navigation():
        page.get_by_role("button", name="Try the example").click()


def saved(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return download.value.path().read_bytes()


def tab_to(page, target):
    for _ in range(80):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"The keyboard cannot reach {target}")


def press(page, target):
    tab_to(page, target)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def test_the_whole_journey(page):
    try_the_example(page)
    expect(page.locator(".stats")).to_contain_text("300")
    with page.expect_navigation():
        page.get_by_role("link", name="show the report").click()
    expect(page.get_by_role("heading", name="What to reteach")).to_be_visible()
    page.locator("#students").get_by_role("searchbox").fill("S123")
    expect(page.locator("#students tbody tr")).to_have_count(1)

    go(page, "Misconceptions")
    first = page.locator(".card").first
    first.get_by_label("Name").fill("Motion needs a force")
    first.get_by_role("checkbox").first.uncheck()
    first.get_by_role("button", name="Add an error").click()
    first.get_by_label("Error to add").select_option(label="3: River crossing: lost points")
    page.locator(".card").last.get_by_label("Remove").check()
    page.get_by_role("button", name="Add a misconception").click()
    page.keyboard.type("My hunch")
    page.get_by_role("button", name="Diagnose again").click()
    expect(page.locator("#problem")).to_contain_text("“My hunch” has no errors")
    page.locator(".card").last.get_by_role("button", name="Add an error").click()
    page.locator(".card").last.get_by_label("Error to add").select_option(index=2)
    with page.expect_navigation():
        page.get_by_role("button", name="Diagnose again").click()
    expect(page.get_by_text("diagnosed with your map")).to_be_in_viewport()
    go(page, "Report")
    expect(page.locator("#reteach")).to_contain_text("Motion needs a force")

    go(page, "What if")
    page.get_by_label("4: Truck and car", exact=True).select_option("Drop")
    page.get_by_label("Curve", exact=True).select_option("logit")
    page.get_by_label("Target mean").fill("180")
    expect(page.locator("#mistake")).to_contain_text("The target mean is 180")
    page.get_by_label("Target mean").fill("80")
    expected = el.what_if(el.example(), drop=["4"], curve="logit", mean=80)
    expect(page.locator("#outcome .lead")).to_contain_text(
        f"{len(expected.changed)} letters change"
    )
    expect(page.locator("#mistake")).to_be_empty()
    assert saved(page, "Download for Moodle").decode() == expected.gradebook("moodle")

    go(page, "Download")
    files = unzipped(saved(page, "Download everything"))
    assert {"report.html", "tables.xlsx", "results.json", "canvas.csv", "feedback/S001.html"} < set(
        files
    )
    grades, links = (pd.read_csv(io.BytesIO(files[name])) for name in ("grades.csv", "map.csv"))
    assert list(grades["letter_after"]) == list(expected.students["letter_after"])
    assert links["misconception"].nunique() == 3
    edited = set(links["question"][links["misconception"] == "Motion needs a force"])
    assert "3: River crossing" in edited and "2: Ball toss" not in edited
    assert any(b"Motion needs a force" in files[name] for name in files if "feedback/" in name)

    go(page, "What if")
    expect(page.get_by_label("Target mean")).to_have_value("80")
    page.get_by_role("button", name="Undo all changes").click()
    expect(page.locator("#outcome .lead")).to_contain_text("Nothing is changed")


def test_dropping_answers_and_then_their_key(page):
    def drop(name, text):
        with page.expect_navigation():
            page.evaluate(
                """([name, text]) => {
                  const dataTransfer = new DataTransfer();
                  dataTransfer.items.add(new File([text], name));
                  document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
                }""",
                [name, text],
            )

    drop("quiz.csv", "student,Q1,Q2,Q3\na,A,B,C\nb,A,C,C\nc,B,C,A\n")
    expect(page.locator("main .problem")).to_contain_text("“Answer key” setting")
    drop("key.csv", "question,key\nQ1,A\nQ2,B\nQ3,C\n")
    expect(page.locator(".stats")).to_contain_text("0 to 3")
    page.get_by_label("Remove").last.check()
    with page.expect_navigation():
        page.get_by_role("button", name="Read again").click()
    expect(page.locator("main .problem")).to_be_in_viewport()


def test_dropping_an_unpacked_export(page, tmp_path):
    (folder := tmp_path / "Week 5").mkdir()
    for name, content in {**unzipped(el.example_export()), "/.DS_Store": b"\0"}.items():
        (folder / name.partition("/")[2]).write_bytes(content)
    mouse = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        mouse.send("Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 300, "data": data})
    expect(page.get_by_role("heading", level=1)).to_have_text("Week 5")
    expect(page.locator(".stats")).to_contain_text("300")


def test_by_keyboard_alone(page):
    # Listening starts first: a key pressed at once could beat the browser's interception.
    with page.expect_file_chooser() as chooser:
        tab_to(page, page.locator("input[type=file]"))
        page.keyboard.press("Space")
    with page.expect_navigation():
        chooser.value.set_files(SAMPLES / "gradescope_grades.csv")
    press(page, page.get_by_role("link", name="show the report"))
    press(page, page.get_by_role("link", name="What if"))
    tab_to(page, page.locator(".changes select").first)
    page.keyboard.press("ArrowDown")
    expect(page.locator("#outcome")).to_contain_text("dropped")
    press(page, page.get_by_role("link", name="Download"))
    tab_to(page, page.get_by_role("button", name="Excel workbook"))
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    assert download.value.suggested_filename == "gradescope_grades_tables.xlsx"


def test_every_page_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    with page.expect_navigation():
        page.locator("input[type=file]").set_input_files(SAMPLES / "canvas_student_analysis.csv")
    for step in ("Report", "Misconceptions", "What if", "Download", "File"):
        go(page, step)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, step


def test_long_work_shows_its_stage_and_a_lost_server_is_explained(page):
    try_the_example(page)
    held = []
    page.route("**/report", lambda route: held.append(route))
    page.route("**/stage", lambda route: route.fulfill(body="Comparing models…"))
    page.get_by_role("link", name="show the report").click()
    expect(page.locator("#working")).to_contain_text("Comparing models…")
    expect(page.get_by_role("progressbar")).to_be_visible()
    held[0].abort("aborted")
    expect(page.locator("#problem")).to_contain_text("examlens did not answer")
    expect(page.get_by_role("progressbar")).to_be_hidden()


def test_a_busy_port_is_passed_over_unless_it_was_asked_for(monkeypatch):
    with server.listen(0) as busy:
        host, port = busy.getsockname()
        monkeypatch.setattr(server, "DEFAULT_PORT", port)
        with server.listen() as free:
            assert free.getsockname()[0] == host == "127.0.0.1" and free.getsockname()[1] != port
        with pytest.raises(el.InputError, match=f"Port {port} is in use"):
            server.listen(port)


def test_the_browser_is_opened_at_the_page(monkeypatch):
    opened, done = [], threading.Event()
    monkeypatch.setattr("webbrowser.open", lambda url: (opened.append(url), done.set()))
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: done.wait(60))
    monkeypatch.setattr(server, "_warm_up", lambda: None)
    with server.listen(0) as listener:
        server.serve(listener, open_browser=True)
        assert opened == [f"http://127.0.0.1:{listener.getsockname()[1]}/"]
