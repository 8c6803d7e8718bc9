from dataclasses import replace
from datetime import timedelta

import pytest

from monitor.desk.chart import chart
from monitor.stories.listing import Activity
from tests.support import browser
from tests.support.desk import JOBS, LEAD, LEMON, MATCH, RENTS, fill, march, newsroom, run, said

chromium = browser.chromium
HOSTILE = (
    '=1+1 </blockquote><script>document.title="ran"</script>"><img src=x onerror="alert(1)">'
    "{{ 7 * 7 }} &amp; <!--"
)


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    return newsroom(tmp_path_factory.mktemp("report") / "desk.db")


@pytest.fixture
def show(chromium, tmp_path):
    """Opens a report. No page may log an error, or ask for anything but itself."""
    out, requests, errors = tmp_path / "report.html", set(), []

    def open_report(db, *arguments, **options):
        run("report", db, "--out", out, *arguments)
        page = chromium.new_page(offline=True, **options)
        page.on("request", lambda request: requests.add(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(out.as_uri())
        return page

    open_report.errors = errors
    yield open_report
    for context in chromium.contexts:
        context.close()
    assert (requests, errors) == ({out.as_uri()}, [])


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def shown(page):
    return texts(page, ".tip:visible h2")


def test_it_is_written_to_report_html_by_default(db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run("report", db, "--limit", "3").stderr == "Wrote 3 stories to report.html\n"
    assert (tmp_path / "report.html").read_text("utf-8").startswith("<!doctype html>")


def test_a_placeholder_for_a_date_gets_no_chart(tmp_path):
    db = fill(tmp_path / "desk.db", said("1", LEAD, created_at="0001-01-02T00:00:00Z"))
    assert "no date, so there is no chart" in run("report", db, "--out", "-").stdout


def test_a_chart_counts_each_post_once():
    end = march(5)
    hours = {47: 1, 24: 1, 23: 1, 1: 1, 0: 2}
    times = [Activity(until=end - timedelta(hours=ago), times_posted=n) for ago, n in hours.items()]
    drawn = chart(times, None, end)
    assert (drawn.start, drawn.step, drawn.peak.count, drawn.outside) == (march(3), "2 hours", 3, 0)
    filled = [(n, bar.count, bar.recent) for n, bar in enumerate(drawn.bars) if bar.count]
    assert filled == [(0, 1, False), (11, 1, False), (12, 1, True), (23, 3, True)]


def test_a_chart_reaches_back_no_further_than_the_period():
    times = [Activity(until=march(day), times_posted=1) for day in (1, 20, 21, 25)]
    whole, period = chart(times, None, march(21)), chart(times, march(19), march(21))
    assert (whole.step, whole.outside) == ("day", 1)
    assert (period.step, period.outside) == ("2 hours", 2)


@pytest.mark.browser
def test_each_story_is_shown_in_its_post_with_its_spread_and_matches(show, db):
    page = show(db, "--title", "Morning", "--sort", "worth")
    assert (texts(page, "h1"), shown(page)) == (["Morning"], [LEAD, LEMON, RENTS, JOBS])
    assert texts(page, "mark") == [LEAD, LEMON, RENTS, JOBS]  # an emoji comes before the first
    assert texts(page, "#story-1 blockquote") == [f"\U0001f6b0 Wow. {LEAD}. Share this!"]
    assert texts(page, "#story-1 details li") == [f"{LEAD} today"]
    assert page.eval_on_selector_all(".tip a", "links => links.map(a => a.href)") == [
        "https://x.com/Harbor_Desk/status/9000000000000009001",
        "https://example.org/lead",
        "https://facts.example/lemon",
    ]
    assert texts(page, "#story-2 dd") == [
        *("5 (+4)", "1 by 1 author", "5", "4 Mar 2026, 06:00", "0.70", "0.24")
    ]
    assert texts(page, "#story-1 .pushers bdi") == ["@Harbor_Desk", "example.org"]
    assert texts(page, "#story-2 rect.recent") == [
        "4 in the 2 hours up to 5 Mar 2026, 02:00",
        "1 in the 2 hours up to 5 Mar 2026, 10:00",
    ]
    assert page.get_by_role("img", name="Posts and reposts per").count() == 4
    (match,) = texts(page, ".match")
    for part in ("Possibly checked by Veloria Facts", "18 Nov 2025", "verdict on that: False"):
        assert part in match


@pytest.mark.browser
def test_the_filter_box_and_the_views(show, db):
    page = show(db, "--sort", "worth")
    for typed, expected in {
        "WATER": [LEAD, LEMON],
        "water @harbor": [LEAD],
        "veloria": [LEMON, JOBS],  # a publisher, and a word with an accent
        "wat": [],
    }.items():
        page.get_by_role("searchbox", name="Filter the stories").fill(typed)
        assert shown(page) == expected
    assert page.get_by_role("status").inner_text() == "No story here fits that filter."
    page.get_by_role("searchbox").fill("water")
    for view, expected in {
        "Rising 1": [LEMON],
        "Possibly checked 1": [LEMON],
        "No match 1": [LEAD],
    }.items():
        page.get_by_role("radio", name=view).check()
        assert shown(page) == expected
    assert page.get_by_role("status").inner_text() == "Showing 1 of 4"
    page.get_by_role("navigation").get_by_role("link", name=LEMON).click()
    assert texts(page, ".tip:target:visible h2") == [LEMON]


@pytest.mark.browser
def test_the_filter_takes_either_apostrophe_and_returns_to_the_top(show, tmp_path):
    routes = (said(str(n), f"Route {n} isn’t closed") for n in range(20))
    db = fill(tmp_path / "desk.db", *routes, said("x", "Orr isn't mayor", worth=0.1))
    page = show(db, "--sort", "worth")
    page.evaluate("window.scrollTo(0, 3000)")
    for typed, expected in {"isn't": 21, "isn’t route": 20}.items():
        page.get_by_role("searchbox").fill(typed)
        assert len(shown(page)) == expected
    assert page.locator("#story-1").bounding_box()["y"] > 0


@pytest.mark.browser
def test_the_risers_are_chosen_from_all_the_stories(show, db):
    page = show(db, "--sort", "worth", "--limit", "1")
    assert (shown(page), texts(page, ".rising .teaser")) == ([LEAD], [LEMON])
    assert texts(page, ".scope li")[0] == "Top 1 of 4 stories"


@pytest.mark.browser
def test_markup_and_formulas_are_plain_text(show, tmp_path):
    link = 'https://a.example/"onclick="alert(1)'
    hostile = dict.fromkeys(("claim", "publisher", "verdict"), HOSTILE)
    post, finding = said("1", f"{HOSTILE}\u202e.", HOSTILE, author=HOSTILE, urls=[link])
    post = post.model_copy(update={"url": "javascript:alert(1)"})  # as if the store were edited
    matches = {HOSTILE: (MATCH.model_copy(update=hostile | {"url": "javascript:alert(1)"}),)}
    page = show(
        fill(tmp_path / "desk.db", (post, finding), matches=matches), HOSTILE, "--title", HOSTILE
    )
    shown = "h1, .scope li + li b, .tip h2, mark, .match bdi, q, .verdict"
    assert texts(page, shown) == [HOSTILE] * 7
    assert texts(page, "blockquote, figcaption bdi") == [f"{HOSTILE} .", f"@{HOSTILE}"]
    assert page.title() == f"{HOSTILE} \u00b7 claimwatch"
    assert page.locator("img, [onerror], [onclick], main script").count() == 0
    assert [each.get_attribute("href") for each in page.locator("a").all()] == [link]


@pytest.mark.browser
def test_the_policy_stops_any_other_script(show, db):
    page = show(db)
    with page.expect_console_message():
        page.evaluate(
            """document.body.append(Object.assign(
                document.createElement("script"), {text: "document.title = 'ran'"}))"""
        )
    assert page.title() != "ran"
    assert "Content Security Policy" in show.errors.pop()


@pytest.mark.browser
def test_rewritten_split_long_and_undated_claims(show, tmp_path):
    post, finding = said("2", "Rents rose, they say, by 5%", worth=0.4)
    claim = replace(finding.claims[0], text="Rents rose by 5%", spans=((22, 27), (0, 10), (6, 10)))
    rewritten = said("1", "it has lead in it", LEAD, created_at=None)
    long = said("3", "before " * 500 + JOBS, JOBS, worth=0.3)
    page = show(
        fill(tmp_path / "a.db", rewritten, (post, replace(finding, claims=(claim,))), long),
        *("--sort", "worth"),
    )
    assert texts(page, "mark") == ["Rents rose", "by 5%", JOBS]
    first, split, shortened = texts(page, "blockquote")
    assert (first, split) == ("it has lead in it", post.text)
    assert shortened == f"{'before ' * 40} [\u2026] {'before ' * 40}{JOBS}"
    assert "In GPT’s words, not the author’s" in texts(page, "#story-1")[0]
    assert "no date, so there is no chart" in texts(page, "#story-1")[0]
    assert "No fact-checks have been imported" in texts(page, "header")[0]
    assert texts(page, ".views label") == ["All 3", "Rising 0"]


@pytest.mark.browser
def test_an_empty_result_says_so(show, db):
    page = show(db, "volcano", "--since", "2026-03-01", "--unchecked")
    assert texts(page, "main h2") == ["No stories found"]
    assert texts(page, "main p") == ["None holds all of those words."]
    assert texts(page, ".scope li")[:3] == [
        "About volcano",
        "From 1 Mar 2026, 00:00",
        "Without a match",
    ]


@pytest.mark.browser
def test_it_reads_without_scripts(show, db):
    page = show(db, java_script_enabled=False)
    assert shown(page) == [LEMON, RENTS, LEAD, JOBS]  # LEAD has been quiet for three days
    assert not page.locator("#words").is_visible()


@pytest.mark.browser
@pytest.mark.parametrize(("scheme", "paper"), [("light", "247, 244, 237"), ("dark", "21, 22, 23")])
def test_it_fits_a_small_phone_in_light_and_dark(show, tmp_path, scheme, paper):
    word = "a" * 300
    db = newsroom(tmp_path / "desk.db")
    fill(db, said("9", word, author=word, urls=[f"https://a.example/{word}"]))
    page = show(db, viewport={"width": 320, "height": 640}, color_scheme=scheme)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == f"rgb({paper})"
