from dataclasses import replace

import pytest
from playwright.sync_api import expect

from bot.render.html.dashboard import render_dashboard
from tests.render.html.histories import URL, commit, mixed, series
from tests.render.html.markup import Page
from tests.render.html.outcomes import HOSTILE
from tests.render.html.visit import middle, texts


def page_of(*history, url=URL):
    return Page(render_dashboard(list(history), url))


def test_it_leads_with_what_is_worse_now_worst_first():
    page = page_of(*mixed())
    assert "3 of 6 cases worse now" in page.text
    assert [row[0].split()[0] for row in page.rows[1:4]] == ["hungry", "creeping", "stepped"]
    assert (page.rows[1][1].split()[0], "Peak memory" in page.rows[1][1]) == ("+151.8%", True)
    assert {URL + commit(index) for index in (40, 150, 140)} <= set(page.links)
    assert page.text.index("CPU, 8 cores") < page.text.index("GeForce GTX 1080: no longer measured")


@pytest.mark.parametrize("steps", [[(20, -0.1)], [(20, 0.25), (40, -0.2)]], ids=["speed-up", "revert"])
def test_what_is_not_slower_now_is_no_warning(steps):
    page = page_of(series(steps=steps))
    assert ("No recent slowdown in 1 case" in page.text, "⚠️" in page.text) == (True, False)
    assert URL + commit(20) in page.links


def test_the_overview_says_from_where_it_counts_and_repeats_the_warning():
    gained, old = series("a", steps=[(20, -0.3), (40, 0.2)]), series("b", 200, steps=[(20, 0.2)])
    _, warning, _, *overview = page_of(gained, old, series("c")).rows[:6]
    assert [row[2] for row in overview] == [
        f"{gained.points[-1].chained:+.1%} in all, {warning[1].split()[0]} since {commit(40)[:7]}",
        f"{old.points[-1].chained:+.1%} in all",
        "none",
    ]
    assert gained.points[-1].chained < 0 < gained.drift.change


def test_every_case_has_its_time_in_real_units():
    charts = [chart for chart in page_of(*mixed()).charts["history"] if chart["label"] == "Time a step"]
    assert len(charts) == len(mixed())
    assert all(chart["unit"] == "ms" and 90 < chart["panels"]["measured"][0] < 110 for chart in charts)


def test_a_link_to_a_case_survives_a_new_rank_and_a_new_name():
    (link,) = page_of(series("b"), url=None).links
    assert page_of(series("a"), series("b", 61, steps=[(60, 0.3)]), url=None).links[:2] == [link, link]
    assert f'id="{link[1:]}"'.encode() in render_dashboard([series("c", former_names=["b"])], None)


def test_an_unchanged_build_hides_no_earlier_figure_and_is_no_new_reference():
    timed = series(commits=2)
    untimed = replace(timed.points[-1], commit=commit(2), seconds=None, relative_speed=None, reference=None)
    after = page_of(replace(timed, points=[*timed.points, untimed]))
    assert after.rows[1] == page_of(timed).rows[1]
    assert after.charts["history"][0]["references"] == [[0, "torch 1.13.1"]]


@pytest.mark.parametrize("url", [None, "javascript:alert(1)//"])
def test_without_a_web_address_commits_are_not_linked(url):
    html = render_dashboard([series(steps=[(20, 0.1)])], url)
    assert commit(20)[:7] in Page(html).text
    assert all(link.startswith("#") for link in Page(html).links)
    assert b'"url":null' in html


def test_names_make_no_markup():
    page = page_of(*(series(name, 4, reference=name, machine=name, params={name: name}) for name in HOSTILE))
    assert set(HOSTILE) <= {row[0] for row in page.rows}
    assert [chart["references"][0][1] for chart in page.charts["history"]] == HOSTILE
    assert not page.tags & {"img", "b"}


def test_a_commit_that_series_share_is_in_the_page_once():
    assert render_dashboard([series(name) for name in "abc"], URL).decode().count(commit(5)) == 1


def test_a_chart_runs_over_dates_and_marks_steps_and_links_a_point(visit):
    history = [series("long", 400, steps=[(100, 0.2), (250, -0.1)]), *mixed()[4:]]
    seen = visit(render_dashboard(history, URL), width=390, color_scheme="dark")
    chart = seen.chart("history")
    assert texts(chart, ".legendtext") == ["worse", "better", "new reference"]
    assert "Jan" in texts(chart, ".xtick")[0]
    step = chart.locator(".scatterlayer .point").first
    assert seen.hover(step)[-1].startswith("step: +")
    seen.page.mouse.click(*middle(step))
    expect(seen.page.locator("figcaption a")).to_have_attribute("href", URL + commit(100))
    assert seen.fits()


def test_the_range_is_chosen_by_touch_and_reset_by_keyboard(visit):
    seen = visit(render_dashboard([series(commits=200)], URL), width=390, has_touch=True)
    points = seen.chart("history").locator(".subplot.xy .point")
    seen.page.get_by_role("button", name="Last 30").tap()
    expect(points).to_have_count(30)
    seen.page.get_by_role("button", name="Reset").press("Enter")
    expect(points).to_have_count(0)
    assert seen.chart("history").evaluate("chart => chart.data[0].x.length") == 200


def test_names_in_a_chart_stay_text(visit):
    hostile = series(HOSTILE[0], 10, reference=HOSTILE[3], machine=HOSTILE[2], workload=HOSTILE[1])
    seen = visit(render_dashboard([hostile], None))
    switch = seen.chart("history").locator(".scatterlayer .point").last
    assert seen.hover(switch)[-1] == HOSTILE[3] + ".post1"
    assert seen.page.locator("h2").inner_text() == HOSTILE[2]
    assert seen.page.locator("main img, a:not([href^='#'])").count() == 0
