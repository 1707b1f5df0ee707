from pathlib import Path

from bot.writing import write_whole


def test_a_link_is_written_through_and_no_draft_is_left():
    Path("link").symlink_to("folder/file")
    write_whole(Path("link"), b"new")
    assert (Path("link").is_symlink(), Path("folder/file").read_bytes()) == (True, b"new")
    assert [path.name for path in Path("folder").iterdir()] == ["file"]
