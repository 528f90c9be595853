"""The HTML report in headless Chromium. Screenshots are left in build/screenshots."""

import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from running import BUILD, CUDATRACE, MPIRUN, ROOT, run, run_traced

TRACES = ROOT / "tests/traces"
RACY = TRACES / "mutex_handover.non_blocking.ctrace"
LISTED = "#list > li:not([hidden])"

# What a reader would call broken: boxes on top of each other, or text that leaves its box.
FLAWS = """() => {
  const flaws = [];
  const boxes = [...document.querySelectorAll("figure .box")];
  const frames = boxes.map((box) => box.querySelector("rect").getBBox());
  const overlap = (a, b) =>
    a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

  boxes.forEach((box, index) => {
    if (frames.slice(0, index).some((other) => overlap(frames[index], other))) flaws.push(box.textContent);
    for (const text of box.querySelectorAll(":scope > text")) {
      const { x, width } = text.getBBox();
      if (x + width > frames[index].x + frames[index].width) flaws.push(text.textContent);
    }
  });
  if (!document.querySelector("figure :is(.box.culprit, td.odd)")) flaws.push("no guilty call");
  if (/NaN|undefined/.test(document.querySelector("figure").innerHTML)) flaws.push("NaN or undefined");
  return flaws;
}"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def open_report(browser, tmp_path):
    """Any request but the file's own, and any message or dialog, fails the test."""
    troubles = []
    context = browser.new_context(offline=True, viewport={"width": 1400, "height": 1000})
    page = context.new_page()
    path = tmp_path / "report.html"
    page.on("request", lambda request: request.url == path.as_uri() or troubles.append(request.url))
    for event in ("pageerror", "console", "dialog"):
        page.on(event, lambda trouble: troubles.append(str(trouble)))

    def opened(*arguments, status=1):
        outputs = [f"--format=html:{path}", "--format=json"]
        page.report = json.loads(run(ROOT, CUDATRACE, "analyze", *outputs, *arguments, status=status).stdout)
        page.goto(path.as_uri())
        return page

    yield opened
    context.close()
    assert troubles == []


@pytest.fixture(scope="module")
def made_up(tmp_path_factory):
    folder = tmp_path_factory.mktemp("traces")
    run(folder, BUILD / "tests/make_traces", TRACES=str(folder))
    return folder


def test_a_race_shows_its_lanes_accesses_fix_and_source(open_report):
    page = open_report(RACY)
    expect(page.locator("figure .lane.thread")).to_have_count(2)
    expect(page.locator("figure .lane.stream")).to_have_count(2)
    expect(page.locator("figure .drawing .edge.missing")).to_have_count(2)
    expect(page.locator("figure .box.fix")).to_contain_text("cudaStreamSynchronize")
    expect(page.locator("#site-0 .here").first).to_contain_text("@download")
    expect(page.locator("#site-1 .here").first).to_contain_text("@produce")


def test_light_and_dark(open_report):
    page = open_report(RACY)
    backgrounds = {}
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        page.screenshot(path=BUILD / f"screenshots/{scheme}.png")
        backgrounds[scheme] = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert backgrounds["light"] != backgrounds["dark"]
    page.click("#theme")
    expect(page.locator("body")).to_have_css("background-color", backgrounds["light"])


def test_ranks_are_drawn_against_their_collectives(open_report, tmp_path):
    usual, odd = "init all_gather all_reduce bcast sync", "init all_gather bcast all_reduce sync"
    run_traced(tmp_path, *MPIRUN, "-n", "4", BUILD / "standin/nccl/rank", usual, usual, odd, usual)
    page = open_report(tmp_path / "traces")
    assert sorted(page.locator(".grid th[scope=row]").all_inner_texts()) == ["rank 2", "ranks 0-1, 3"]
    expect(page.locator(".grid td.odd")).to_have_text("broadcast of 256 float32 with root 0")
    page.screenshot(path=BUILD / "screenshots/ranks.png")


def test_every_recorded_finding_is_drawn_cleanly(open_report):
    page = open_report("--show=notes", TRACES)
    findings = page.report["findings"]
    expect(page.locator(LISTED)).to_have_count(len(findings))
    for finding in findings:
        assert page.inner_text("main h2").lower() == finding["message"].lower()
        if page.locator("main figure").count():
            assert page.evaluate(FLAWS) == [], finding["message"]
        else:
            assert finding["rule"] in ("process-race", "collective-deadlock")
        page.keyboard.press("j")


def test_filters(open_report):
    page = open_report(TRACES)
    loud = [each for each in page.report["findings"] if each["severity"] != "note"]
    expect(page.locator(LISTED)).to_have_count(len(loud))
    page.click("#severities .error")
    expect(page.locator(LISTED)).to_have_count(sum(each["severity"] == "warning" for each in loud))
    page.click("#severities .error")
    page.select_option("#rule", "lifetime")
    expect(page.locator(LISTED)).to_have_count(sum(each["kind"] == "lifetime" for each in loud))
    page.select_option("#rule", "")
    page.fill("#search", "MUTEX_handover.cu consume")
    expect(page.locator("main")).to_contain_text("mutex_handover.cu")
    page.fill("#search", "no finding says this")
    expect(page.locator(LISTED)).to_have_count(0)


def test_of_a_thousand_findings_only_one_is_drawn(open_report, made_up):
    page = open_report(made_up / "thousand.ctrace")
    expect(page.locator(LISTED)).to_have_count(1000)
    page.locator("#list a").first.press("End")
    expect(page.locator("main .tags")).to_contain_text("#1000")
    expect(page.locator("figure")).to_have_count(1)


def test_hostile_names_stay_text(open_report, made_up):
    page = open_report(made_up / "hostile.ctrace")
    for view in ("#list a", "#alerts a:last-child"):
        page.click(view)
        expect(page.locator("main")).to_contain_text("<img src=x onerror=alert(1)>")
        expect(page.locator("img, b")).to_have_count(0)
        assert not {"\x1b", "\u202e"} & set(page.inner_text("body"))


def test_a_clean_report_says_what_was_not_checked(open_report):
    page = open_report(TRACES / "mutex_handover.event.ctrace", status=0)
    expect(page.locator("main h2")).to_have_text("0 errors, 0 warnings, 0 notes")
    expect(page.locator("main")).to_contain_text(page.report["not_checked"][0]["message"])


def test_known_findings_are_set_aside(open_report, tmp_path):
    run(ROOT, CUDATRACE, "analyze", "--format=json", "-o", tmp_path / "known.json", RACY, status=1)
    page = open_report("--baseline", tmp_path / "known.json", RACY, status=0)
    expect(page.locator(LISTED)).to_have_count(0)
    expect(page.locator("main h2")).to_have_text(
        "0 errors, 0 warnings, 0 notes; 1 known from the baseline, 0 gone"
    )
    page.click("#severities .known")
    expect(page.locator("main .tags")).to_contain_text("known")


def test_suppressions_are_accounted_for(open_report, tmp_path):
    (tmp_path / "supp").write_text("stream-race:consume\nlifetime:nothing\n")
    page = open_report("--suppressions", tmp_path / "supp", RACY, status=0)
    expect(page.locator("main")).to_contain_text(f"suppressed by {tmp_path}/supp:1")
    expect(page.locator("main")).to_contain_text(f"unused suppression {tmp_path}/supp:2")
