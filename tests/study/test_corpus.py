import os
import sys

import pytest
from study_support import simulated, write_exams

import examlens as el
from examlens.study.corpus import find_files
from examlens.study.outputs import CHECKPOINT

posix = pytest.mark.skipif(sys.platform != "linux", reason="needs links, pipes and raw names")


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def names(*sources):
    return [file.name for file in find_files(sources)]


def test_folders_are_searched_to_any_depth_past_hidden_files(tmp_path):
    touch(tmp_path, "b.csv", "a/x/c.xlsx", ".d.csv", ".git/e.csv", "~$b.xlsx", "__MACOSX/f.csv")
    assert names(tmp_path) == ["a/x/c.xlsx", "b.csv"]


def test_several_sources_give_each_file_once_under_a_name_of_its_own(tmp_path):
    touch(tmp_path, "fall/exam.csv", "fall2/exam.csv", "loose.csv")
    fall, fall2 = tmp_path / "fall", tmp_path / "fall2"
    assert names(fall2, fall, fall / "exam.csv", fall) == ["fall/exam.csv", "fall2/exam.csv"]
    assert names(tmp_path / "loose.csv") == ["loose.csv"]
    assert names(fall / ".." / "fall") == ["exam.csv"]


def test_documents_keys_and_maps_are_skipped_and_keys_find_their_exams(tmp_path):
    exams = ["turkey.csv", "quiz.csv", "quiz.v2.csv", "Mid.csv", "one/answers.csv", "two/a.csv"]
    beside = ["quiz.key.csv", "mid_KEY.xlsx", "quiz.links.csv", "quiz.q.csv", "one/key.csv"]
    touch(tmp_path, *exams, *beside, "index.json", "README.txt", "scan.pdf", "key.csv")
    files = find_files([tmp_path])
    assert {file.name for file in files if not file.skipped} == set(exams)
    assert {file.name: file.key for file in files if file.key} == {
        "quiz.csv": str(tmp_path / "quiz.key.csv"),
        "Mid.csv": str(tmp_path / "mid_KEY.xlsx"),
        "one/answers.csv": str(tmp_path / "one" / "key.csv"),
    }


def test_only_the_outputs_of_an_earlier_study_are_passed_over(tmp_path):
    touch(tmp_path, "exams.csv", "out/exams.csv", "out/tables/models.csv", "out/tables/mine.csv")
    touch(tmp_path, f"out/{CHECKPOINT}")
    assert names(tmp_path) == ["exams.csv", "out/tables/mine.csv"]


@posix
def test_links_pipes_and_undecodable_names_stop_nothing(tmp_path, worked):
    folder = write_exams(tmp_path / "in", 1)
    (folder / "again").symlink_to(folder)
    (folder / "alias.csv").symlink_to(folder / "exam000.csv")
    (folder / "dangling.csv").symlink_to(folder / "gone.csv")
    (folder / "loop.csv").symlink_to(folder / "loop.csv")
    os.mkfifo(folder / "pipe.csv")
    simulated(1).to_csv(folder / os.fsdecode(b"caf\xe9.csv"))
    (folder / os.fsdecode(b"vid\xe9.csv")).touch()
    study = el.run_study(folder, tmp_path / "out")
    assert study.exams["status"].to_dict() == {
        "caf\\udce9.csv": "analysed",
        "dangling.csv": "failed",
        "exam000.csv": "analysed",
        "loop.csv": "failed",
        "pipe.csv": "failed",
        "vid\\udce9.csv": "failed",
    }


@pytest.mark.parametrize(
    ("source", "output", "options", "message"),
    [
        ("nowhere", "out", {}, "does not exist"),
        ("empty", "out", {}, "no files"),
        ("in", "in/exam000.csv", {}, "is a file"),
        ("in", "in", {}, "one of the inputs"),
        ("in", "out", {"workers": 0}, "1 or more"),
        ("in", "out", {"min_students": 7.5}, "whole number"),
        ("in", "out", {"blanks": "zeros"}, "blanks cannot be"),
        ("in", "out", {"min_student": 5}, "no option 'min_student'"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(
    tmp_path, source, output, options, message
):
    simulated(9).to_csv(write_exams(tmp_path / "in", 1) / "exams.csv")
    (tmp_path / "empty").mkdir()
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(el.ExamlensError, match=message):
        el.run_study(tmp_path / source, tmp_path / output, **options)
    assert sorted(tmp_path.rglob("*")) == before
