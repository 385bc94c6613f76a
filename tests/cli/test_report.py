"""The HTML report: its content, and the escaping of table names and cells."""

import shlex
import shutil
import sys
from html.parser import HTMLParser

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

ROW_COUNT = 300
TARGET = "y</title><script>alert(1)</script>"
KEY_COLUMN = "k<img src=x onerror=alert(2)>"
NUMBER_COLUMN = 'it\'s $(a) " onload="alert(3)' + "w" * 90
TEXT_COLUMN = "</svg></style><style>*{color:red}</style>{0}&amp;"
CATEGORIES = ["<script>alert(4)</script>", "]]><iframe src=x>", "<!--"]
FILE_NAME = "<b onclick='alert(5)'>.csv"


class ReportPage(HTMLParser):
    """Collects the text of each HTML element, for lookup by tag or class."""

    def __init__(self, path):
        super().__init__()
        self.open_elements, self.elements = [], []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.elements.append([{tag, *dict(attributes).get("class", "").split()}, ""])
        if tag not in ("meta", "wbr"):
            self.open_elements.append(self.elements[-1])

    def handle_endtag(self, tag):
        assert tag in self.open_elements.pop()[0]

    def handle_data(self, data):
        for element in self.open_elements:
            element[1] += data

    def find_all(self, name):
        return [text for names, text in self.elements if name in names]


def write_tables(workspace, classification=False):
    rng = np.random.default_rng(0)
    keys = [f"<i>{n}" for n in range(ROW_COUNT)]
    number, category = rng.normal(size=ROW_COUNT), rng.integers(3, size=ROW_COUNT)
    target = 2 * number + 2 * category + rng.normal(size=ROW_COUNT)
    if classification:
        target = np.array(CATEGORIES)[np.digitize(target, [1, 3])]
    workspace.write("input.csv", {KEY_COLUMN: keys, TARGET: target})
    workspace.write(f"lake/{FILE_NAME}", {KEY_COLUMN: keys[20:], NUMBER_COLUMN: number[20:]})
    workspace.write(
        "lake/kinds.csv", {KEY_COLUMN: keys, TEXT_COLUMN: np.array(CATEGORIES)[category]}
    )
    workspace.write(
        "lake/old [1].csv", {KEY_COLUMN: keys, "<u>copy": target, "other": rng.random(ROW_COUNT)}
    )


def run_discover(workspace, *flags):
    result = workspace.run_json(
        "discover", "input.csv", "--target", TARGET, "--report", "r.html", *flags
    )
    return result, ReportPage(workspace.root / "r.html")


def test_report_shows_result_and_valid_flags(workspace):
    write_tables(workspace)

    result, page = run_discover(workspace)

    scores = result["holdout"]
    assert page.find_all("h1") == [f"2 columns help to predict {TARGET}"]
    assert page.find_all("big")[:2] == [f"{scores['before']:.3f}", f"{scores['after']:.3f}"]
    assert f"{scores['gain_low']:+.3f} to {scores['gain_high']:+.3f}" in page.find_all("wide")[0]
    assert page.find_all("gain") == [f"{column['gain']:+.3f}" for column in result["columns"]]
    assert len(page.find_all("query")) == result["queries"]
    card = next(text for text in page.find_all("article") if NUMBER_COLUMN in text)
    assert all(
        part in card for part in [FILE_NAME, "93% of your rows", "<i>0", "no value: 20 rows"]
    )
    assert page.find_all("category") == CATEGORIES[::-1]
    assert "<u>copy in old [1].csv" in page.find_all("entry")[0]

    reject, _, allow = map(shlex.split, page.find_all("code"))
    assert result["columns"][0]["name"] not in run_discover(workspace, *reject)[1].find_all("h3")
    assert run_discover(workspace, *allow)[0]["suspects"] == []


def test_report_renders_error_metric_command_goal_and_empty_result(workspace):
    write_tables(workspace)

    _, page = run_discover(workspace, "--metric", "mae")
    assert "Lower is better" in page.find_all("body")[0]
    assert float(page.find_all("big")[0]) > float(page.find_all("big")[1])

    count_command = (
        f"{sys.executable} -Sc 'import sys; print(open(sys.argv[1]).readline().count(\",\"))'"
    )
    _, page = run_discover(workspace, "--command", count_command, "--max-columns", 1)
    assert page.find_all("big") == ["1.000", "2.000", "+1.000"]
    assert "interval" not in page.find_all("body")[0]

    workspace.write(
        "input.csv", {KEY_COLUMN: [f"<i>{n}" for n in range(ROW_COUNT)], TARGET: [1, 2, 4] * 100}
    )
    result, page = run_discover(workspace)
    assert page.find_all("h1") == [f"Nothing helps to predict {TARGET}"]
    assert page.find_all("h3") == [miss["column"] for miss in result["misses"]]


def test_report_never_overwrites_input_or_other_output(workspace):
    write_tables(workspace)
    args = ["discover", "input.csv", "--target", TARGET, "--report"]

    assert "would replace an input" in workspace.expect_error(*args, "input.csv")
    assert "inside the lake" in workspace.expect_error(*args, "lake/r.html")
    assert "both the recipe and the report" in workspace.expect_error(*args, "r", "--recipe", "./r")


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on the PATH")
def test_injected_markup_runs_no_script_and_sends_no_request_in_browser(workspace):
    write_tables(workspace, classification=True)
    run_discover(workspace)
    report_path = workspace.root / "r.html"
    # Embed the report as a notebook does: in a host page, without its Content-Security-Policy.
    source = report_path.read_text()
    style = source[source.index("/* Every rule") : source.index("</style>")]
    report = source[source.index('<div class="lakelift') : source.index("</body>")]
    host_html = (
        '<!DOCTYPE html><meta charset="utf-8"><h1 id="host" class="tile chip big">Notes</h1>'
    )
    host_path = workspace.write("bare.html", host_html)
    embedded_path = workspace.write("embedded.html", f"{host_html}<style>{style}</style>{report}")
    host_style_script = """() => [host, document.body].map(e => getComputedStyle(e)).map(
        s => [s.font, s.color, s.background, s.margin, s.padding, s.border])"""

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 360, "height": 700}, offline=True)
        events, requests = [], []
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda payload: events.append(payload))
        page.on("request", lambda request: requests.append(request.url))

        page.goto(host_path.as_uri())
        expected_style = page.evaluate(host_style_script)
        page.goto(embedded_path.as_uri())
        assert page.evaluate(host_style_script) == expected_style
        page.goto(report_path.as_uri())
        text = page.inner_text("body")
        assert all(
            name in text
            for name in [TARGET, KEY_COLUMN, NUMBER_COLUMN, TEXT_COLUMN, FILE_NAME, *CATEGORIES]
        )
        assert page.locator("script, img, iframe, b, i, u, [onload], body style").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360

        def get_background_color(**media):
            page.emulate_media(**media)
            return page.evaluate("getComputedStyle(document.body).backgroundColor")

        assert get_background_color(color_scheme="light") != get_background_color(
            color_scheme="dark"
        )
        assert get_background_color(media="print") == "rgb(255, 255, 255)"

    assert events == []
    assert requests == [path.as_uri() for path in (host_path, embedded_path, report_path)]
