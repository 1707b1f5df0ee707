"""The report and the dashboard in Chromium. The `visit` fixture checks for requests and console messages."""

import pytest
from playwright.sync_api import expect

from bot.render.html.report import render_html
from tests.render.html import outcomes
from tests.render.html.outcomes import HOSTILE
from tests.render.html.visit import middle, texts
from tests.support.files import case

pytestmark = pytest.mark.frameworks
LIGHT, DARK = "rgb(255, 255, 255)", "rgb(16, 20, 25)"


def test_the_report_draws_every_chart_and_follows_the_colour_scheme(visit):
    seen = visit(render_html(outcomes.mixed()), color_scheme="light")
    changes = seen.chart("changes")
    assert texts(changes, ".legendtext") == ["tolerance", "fail", "unsure", "pass"]
    assert texts(changes, ".ytick")[0] == "resnet50-b8"
    marks = changes.locator(".scatterlayer .point")
    assert marks.count() == 5
    assert len({mark.get_attribute("d") for mark in marks.all()}) == 3, "each verdict has its own shape"
    assert changes.locator("path.xerror").count() == 4, "the case with two launches has no interval"
    name, figures, tolerance = seen.hover(marks.first)
    assert (name, tolerance) == ("resnet50-b8", "tolerance +3.0%")
    assert figures in seen.page.locator("tbody tr").first.inner_text()

    assert seen.chart("profile").locator(".barlayer .point").count() == 5
    assert seen.chart("samples").locator(".scatterlayer .point").count() == 2 * 16 * 12
    health = seen.chart("health")
    assert "CPU steal" in seen.hover(health.locator(".xy .trace").nth(2).locator(".point"))

    for scheme, background in [("light", LIGHT), ("dark", DARK)]:
        seen.page.emulate_media(color_scheme=scheme)
        expect(seen.page.locator("body")).to_have_css("background-color", background)
        expect(health.locator(".main-svg").first).to_have_css("background-color", background)


def test_on_a_phone_only_what_is_in_sight_is_drawn(visit):
    cases = [case(f"a-rather-long-name-{n}", outcomes.launches(count=5, start=n)) for n in range(60)]
    seen = visit(render_html(outcomes.outcome(outcomes.source(*cases))), width=360, color_scheme="dark")
    seen.page.get_by_label("Filter by name").fill("name")
    seen.page.locator("table a").last.click()
    assert seen.chart("samples", 59).locator(".scatterlayer .point").count() == 2 * 5 * 12
    assert seen.page.locator(".js-plotly-plot").count() <= 3
    assert seen.chart("changes", 2).locator(".scatterlayer .point").count() == 10
    assert seen.fits()


def test_names_from_a_pull_request_stay_text(visit):
    seen = visit(render_html(outcomes.hostile(), suite=HOSTILE[0]))
    assert texts(seen.page.locator("table").first, "tbody th")[: len(HOSTILE)] == HOSTILE
    changes = seen.chart("changes")
    assert texts(changes, ".ytick") == texts(seen.chart("profile"), ".ytick") == HOSTILE
    seen.chart("changes")
    for name, mark in zip(HOSTILE, changes.locator(".scatterlayer .point").all(), strict=True):
        seen.page.mouse.move(*middle(mark))
        expect(changes.locator(".hovertext .line").first).to_have_text(name)
    assert seen.page.locator("main img, main b, a:not([href^='#'])").count() == 0
    assert seen.page.evaluate("window.hacked") is None


def test_the_policy_stops_a_script_that_got_past_the_escaping(visit):
    page = render_html(outcomes.outcome(outcomes.source(case(launches=[]))))
    seen = visit(page.replace(b"<main>", b"<main><script>window.hacked = 1</script>"))
    assert seen.page.evaluate("window.hacked") is None
    assert "Content Security Policy" in seen.messages.pop()


def test_without_javascript_the_tables_remain(visit):
    page = visit(render_html(outcomes.mixed()), java_script_enabled=False).page
    for text in ("❌ fail", "layer BatchNorm2d", "GPU throttled by heat"):
        assert page.locator("tr:visible", has_text=text).count() == 1
    assert page.locator("figure:visible").count() == 0
