import sys
from pathlib import Path

import pytest

from bot.builds.installer import OWN_PYTHON
from bot.builds.kinds import Interpreter, Release, SourceTree, parse_build
from bot.builds.unchanged import same_content
from bot.builds.wheels import Wheel
from bot.errors import InputError
from tests.support.wheels import wheel


@pytest.mark.parametrize(
    "text", ["a b/oneflow-1.0+cu118-cp37-cp37m-linux_x86_64.whl", "a b/*.whl", "**/one*", "a b"]
)
def test_a_wheel_by_path_glob_or_folder(text):
    path = wheel("a b", "oneflow-1.0+cu118-cp37-cp37m-linux_x86_64.whl")
    wheel("a b", "flowvision-1.0-py3-none-any.whl")
    assert parse_build(text) == Wheel("oneflow", path, "3.7")


def test_requirements_and_interpreters():
    assert parse_build("OneFlow == 0.9.0") == Release("oneflow", "oneflow==0.9.0")
    assert parse_build("Some_Package[fast] == 1.0").exact
    assert parse_build("torch==2.*") == Release("torch", "torch==2.*")
    assert parse_build(sys.executable) == Interpreter(None, Path(sys.executable))
    assert parse_build(f"torch:{sys.executable}") == Interpreter("torch", Path(sys.executable))


def test_a_source_tree_gives_its_python():
    package = Path("tree/python/oneflow")
    package.mkdir(parents=True)
    with pytest.raises(InputError, match="no compiled source tree"):
        parse_build("tree")
    (package / "_oneflow_internal.cpython-37m-x86_64-linux-gnu.so").touch()
    assert parse_build("tree") == SourceTree("oneflow", package.parent.resolve(), "3.7")


def test_two_wheels_are_not_guessed_between():
    wheel("dist")
    wheel("dist", "oneflow-2.0-cp310-cp310-linux_x86_64.whl")
    with pytest.raises(InputError, match=r"oneflow-1\.0.*oneflow-2\.0.*name one"):
        parse_build("dist")


@pytest.mark.parametrize(
    ("tags", "chosen", "python"),
    [
        (["cp39-cp39-linux_x86_64", "cp312-cp312-win_amd64", "cp38-cp38-linux_x86_64"], 0, "3.9"),
        (
            ["py3-none-any", "cp310-cp310-manylinux_2_17_x86_64", "cp310-cp310-musllinux_1_1_x86_64"],
            1,
            "3.10",
        ),
        (["cp313-abi3-linux_x86_64", "cp313-abi3-macosx_11_0_arm64"], 0, OWN_PYTHON),
        (["cp315-cp315-linux_x86_64"], 0, "3.15"),
    ],
)
def test_of_one_release_s_wheels_the_one_that_suits_is_taken(tags, chosen, python):
    paths = [wheel("dist", f"pkg-1.0-{each}.whl") for each in tags]
    Path("dist/pkg-1.0.tar.gz").touch()
    assert parse_build("dist") == parse_build("dist/*") == Wheel("pkg", paths[chosen], python)


def test_a_wheel_for_another_machine_is_refused():
    with pytest.raises(InputError, match="on this machine"):
        parse_build(str(wheel(name="pkg-1.0-cp311-cp311-win_amd64.whl")))


def test_a_wheel_s_name_cannot_become_an_option():
    with pytest.raises(InputError, match="a package's name"):
        parse_build(str(wheel(name="_r-1.0-py3-none-any.whl")))


def test_a_malformed_line_hides_no_requirement():
    files = {"pkg-1.0.dist-info/METADATA": "junk\nrequires-dist: a\n @ file:///a\n\nRequires-Dist: prose"}
    found = parse_build(str(wheel(name="pkg-1.0-py3-none-any.whl", files=files)))
    assert found.declared("Requires-Dist") == ["a @ file:///a"]


def test_requires_python_chooses_the_interpreter():
    files = {"pkg-1.0.dist-info/METADATA": "Name: pkg\nRequires-Python: >=3.8.1,<3.10\n"}
    assert parse_build(str(wheel(name="pkg-1.0-py3-none-any.whl", files=files))).python == "3.9"


def test_a_cut_off_wheel_is_named():
    path = wheel()
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match="cut off"):
        parse_build(path.name)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "missing.whl",
        "dist",
        "numpy",
        "pkg @ https://127.0.0.1/pkg.whl",
        "no/such/python",
        "~nobody-at-all/a.whl",
        "x" * 5000,
    ],
)
def test_what_names_no_build_exits_2(cli, text):
    ran = cli("run", "--device", "cpu", "--head", text)
    assert (ran.code, "names no build" in ran.err) == (2, True)
    assert not Path("speed-stats.json").exists()


def test_an_interpreter_without_a_framework_is_explained(cli):
    ran = cli(
        "run", "--device=cpu", "--reference=none", "--case=resnet50-b1", "--cache=c", "--head", sys.executable
    )
    assert (ran.code, "cannot find oneflow or torch" in ran.err) == (2, True)


@pytest.mark.parametrize("texts", [("a", "b"), ("plumless", "buckeroo")], ids=["one byte", "same CRC-32"])
def test_wheels_that_differ_are_not_the_same_build(texts):
    head, base = (parse_build(str(wheel(text, files={"oneflow/a.py": text}))) for text in texts)
    assert same_content(head, head)
    assert not same_content(head, base)


def test_an_interpreter_in_this_folder_is_not_looked_up_on_the_path():
    Path("python3").symlink_to(sys.executable)
    assert parse_build("./python3") == Interpreter(None, Path("python3").absolute())


def test_a_wheel_with_damaged_metadata_is_named():
    path = wheel()
    path.write_bytes(path.read_bytes().replace(b"Name: oneflow", b"Name: onefloW"))
    with pytest.raises(InputError, match="is not a wheel"):
        parse_build(path.name)


def test_a_wheel_s_digest_depends_on_every_piece_and_their_order():
    def digest(*pieces):
        Path("a.whl").write_bytes(b"".join(pieces))
        return Wheel("oneflow", Path("a.whl"), None).digest()

    a, b = b"a" * (1 << 20), b"b" * (1 << 20)
    assert digest(a, b, b"c") == digest(a, b, b"c")
    assert len({digest(a, b, b"c"), digest(b, a, b"c"), digest(a, b, b"d"), digest(a, b)}) == 4


def test_wheels_with_the_same_content_pass_with_no_measuring(cli, tmp_path):
    head, base = wheel("head", files={"a": "1", "b": "2"}), wheel("base", files={"b": "2", "a": "1"})
    assert head.read_bytes() != base.read_bytes()
    ran = cli("run", "--device=cpu", "--cache=cache", "--head", head, "--base", base)
    assert (ran.code, "build unchanged" in ran.out.splitlines()[0]) == (0, True)
    assert not (tmp_path / "cache").exists()
    assert cli("report", "speed-stats.json", "--format=json").json["verdict"] == "pass"
