"""What a reader does with the report in Chromium: sort, filter, link, copy, rotate and print."""

import pytest
from playwright.sync_api import expect

from bot.render.html.report import render_html
from tests.render.html.markup import Page
from tests.render.html.outcomes import launches, mixed, outcome, source
from tests.render.html.visit import texts
from tests.support.files import case

pytestmark = pytest.mark.frameworks


def names(page):
    return page.locator("#table tbody th:visible").all_text_contents()


def test_cases_are_folded_filtered_and_sorted(visit):
    times = {"a": 0.002, "b": 9e-6, "c": 0.1, "d": 12.0, "e": 0.03, "f": 4e-4}
    cases = [case(name, [{"head": [each], "base": [each]}] * 3) for name, each in times.items()]
    page = visit(render_html(outcome(source(*cases, case("Slow", [{"head": [3], "base": [1]}] * 5))))).page
    assert names(page) == ["Slow"]
    page.get_by_label("Filter by name").fill("D")
    assert (names(page), page.locator(".card:visible").count()) == (["d"], 1)
    page.get_by_label("Filter by name").fill("")
    page.get_by_label("Filter by verdict").select_option("pass")
    assert names(page) == list(times)
    for order in ("dceafb", "bfaecd"):
        page.get_by_role("button", name="Head").press("Enter")
        assert names(page) == list(order)
    page.locator("#findings a").click()
    expect(page.locator("#case-Slow")).to_be_in_viewport()


def test_an_anchor_depends_on_the_name_alone():
    for slow in ("a b", "a-b"):
        cases = [case(name, launches(0.2 * (name == slow))) for name in ("a b", "a-b")]
        assert Page(render_html(outcome(source(*cases)))).links[0] == "#case-" + slow.replace(" ", "%20")


def test_a_command_is_copied_even_on_a_page_without_charts(visit):
    crash = case("a b", [], failures={"head": {"cause": "killed"}})
    page = visit(render_html(outcome(source(crash))), permissions=["clipboard-read", "clipboard-write"]).page
    page.get_by_role("button", name="Copy").click()
    expect(page.locator(".copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == (
        """speed-stats run --head="${HEAD_BUILD:?set it to the build of head}" --case='a b'"""
    )


def test_the_page_fits_a_phone_after_a_rotation_and_prints_every_chart(visit):
    seen = visit(render_html(mixed()), width=844)
    assert "disturbed launch" in texts(seen.chart("samples"), ".legendtext")
    seen.chart("health")
    seen.page.evaluate("scrollTo(0, 0)")
    seen.page.set_viewport_size({"width": 390, "height": 844})
    assert seen.fits()
    assert seen.page.locator("#table .scroll").evaluate("table => table.scrollWidth <= table.clientWidth")
    seen.page.evaluate(
        """addEventListener("beforeprint", () => {
            const width = (chart) => chart.querySelector(".trace") && chart.querySelector("svg").clientWidth;
            window.printed = [...document.querySelectorAll(".chart")].map(width);
        })"""
    )
    seen.page.pdf()
    assert seen.page.evaluate("printed") == [640] * seen.page.locator(".chart").count()


def test_a_chart_that_cannot_be_drawn_says_so(visit):
    page = visit(render_html(mixed()).replace(b'{"cases":[{', b'{"damaged":[{')).page
    chart = page.locator(".chart").first
    chart.scroll_into_view_if_needed()
    expect(chart).to_contain_text("This chart could not be drawn")
