from bot.config.schema import Config
from bot.model.results import Loaded, Machine, Results
from bot.render.comment.template import render_comment
from bot.verdict.judge import judge


def comment(base, head):
    about = {"package": "timm", "version": "1.0", "framework": "torch", "framework_version": "2.7"}
    sides = {"base": Loaded(**about, dependencies=base), "head": Loaded(**about, dependencies=head)}
    results = Results(format=1, machine=Machine(device="cpu"), sides=sides, cases=[])
    return render_comment(judge([results], [], Config()))


def test_the_package_and_its_framework_are_named_and_equal_versions_are_not():
    text = comment({"six": "1.0"}, {"six": "1.0"})
    assert "Head: timm 1.0, on PyTorch 2.7" in text
    assert "six" not in text


def test_changed_dependencies_stay_text_and_are_bounded():
    text = comment({"z": "1"}, {"z": "@everyone", **{f"new{number}": "1" for number in range(1000)}})
    assert "`z 1 to @everyone`, new0 1 added" in text
    assert ("and 981 more" in text, len(text) < 1500) == (True, True)
