import pytest

from askwhen.core.errors import InputError
from askwhen.core.folders import read_label_folders


def lay_out(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(str(root / name))
    return root


@pytest.mark.filterwarnings("error")
def test_each_folder_is_a_label_and_system_files_are_ignored(tmp_path):
    litter = [".DS_Store", "red/._a.jpg", "red/Thumbs.db", "__MACOSX/a.jpg", ".git/a.png"]
    rows = read_label_folders(lay_out(tmp_path, "red/a.JPG", "stop sign/b.png", *litter))
    assert [(row.views[0].image, row.acceptable) for row in rows] == [
        (tmp_path / "red/a.JPG", ("red",)),
        (tmp_path / "stop sign/b.png", ("stop sign",)),
    ]
    assert {row.options for row in rows} == {("red", "stop sign")}


def test_other_files_are_skipped_with_a_warning(tmp_path):
    lay_out(tmp_path, "a/1.png", "b/1.png", "b/2.heic", "loose.png")
    with pytest.warns(UserWarning, match="Skipped 2 "):
        assert len(read_label_folders(tmp_path)) == 2


def test_copies_are_pointed_out_but_not_files_that_only_start_alike(tmp_path):
    lay_out(tmp_path, "a/1.bmp", "a/2.bmp", "b/1.bmp")
    for name, end in {"a/1.bmp": b"x", "a/2.bmp": b"x", "b/1.bmp": b"y"}.items():
        (tmp_path / name).write_bytes(bytes(1 << 20) + end)
    with pytest.warns(UserWarning, match=r"1 of 3 images is a copy, such as .*2\.bmp"):
        assert len(read_label_folders(tmp_path)) == 3


def test_an_empty_folder_is_a_label_too(tmp_path):
    (lay_out(tmp_path, "a/1.png") / "b").mkdir()
    assert [row.options for row in read_label_folders(tmp_path)] == [("a", "b")]


def test_ids_are_shared_by_copies_but_not_by_namesakes(tmp_path):
    train, test = (lay_out(tmp_path / name, "a/1.png", "b/1.png") for name in ("train", "test"))
    (test / "b/1.png").write_bytes((train / "b/1.png").read_bytes())
    pairs = zip(read_label_folders(train), read_label_folders(test), strict=True)
    assert [first.id == second.id for first, second in pairs] == [False, True]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["1.png"], "two or more labels"),
        (["red/1.png"], "two or more labels"),
        (["train/red/1.png", "test/red/1.png"], "folder inside the label"),
        (["a/1.txt", "b/1.txt"], "no images"),
    ],
)
def test_another_layout_is_refused(tmp_path, names, cause):
    with pytest.raises(InputError, match=cause):
        read_label_folders(lay_out(tmp_path, *names))
