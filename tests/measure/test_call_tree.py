"""From a worker's stacks to the words for a place."""

import pytest

from bot.config.schema import Config
from bot.measure.call_tree import Label, call_tree
from bot.model.profiles import Profile
from bot.model.results import load_results
from bot.render.html.report import render_html
from bot.verdict.attribution import attribute
from bot.verdict.judge import judge
from tests.support.files import case, results


def profile(head, base):
    def turn(times):
        return {tuple(map(Label.parse, stack.split("\n"))): seconds for stack, seconds in times.items()}

    return Profile(calls=call_tree([[{"head": turn(head), "base": turn(base)}] * 12]))


def step(line, pool=1, relu=1, file="nn/pooling.py"):
    calls = {"MaxPool2d": pool, "ReLU": relu}
    return {"layer:Net": 10} | {
        f"layer:Net\nfunction:pooling.slow\t{layer}\t{file}:{line}": time for layer, time in calls.items()
    }


def test_a_function_that_moved_is_one_frame_with_heads_line():
    frames = profile(step(20), step(10)).calls.frames
    assert [frame.source for frame in frames] == [None, "nn/pooling.py:20", "nn/pooling.py:20"]


@pytest.mark.parametrize(("relu", "layer"), [(1, "MaxPool2d"), (5, None)])
def test_the_layer_is_named_if_the_growth_is_mostly_in_one(relu, layer):
    (place,) = attribute(profile(step(20, 5, relu), step(10))).places
    assert (place.name, place.layer, place.source) == ("pooling.slow", layer, "nn/pooling.py:20")


def slower(head, base):
    launches = [{"head": [0.2], "base": [0.1]}] * 5
    return results(case(launches=launches, profile=profile(head, base).model_dump()))


def test_every_form_gives_the_place_and_escapes_it(cli, tmp_path):
    file = slower(step(20, 5, file="@all|<b>.py"), step(10))
    assert " in layer MaxPool2d at `@all\\|<b>.py:20` | " in cli("report", file).out
    page = render_html(judge([load_results(tmp_path / file)], [], Config())).decode()
    assert "in layer <code>MaxPool2d</code> at <code>@all|&lt;b&gt;.py:20</code>" in page


def test_a_slower_graph_is_said_to_be_closed_to_the_profile(cli):
    run = "function:Graph.__run"
    file = slower(*({run: 0.01, f"{run}\ngraph:nn.Graph": seconds} for seconds in (2, 1)))
    out = cli("report", file).out
    assert "100% |\n" in out and "\n\nThat time is inside the compiled graph" in out
