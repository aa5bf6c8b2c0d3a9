import json
import subprocess
import sys

import pytest

from benchmarks import record

PAGE = "<!-- results: toy -->\n\n| Method | Rules kept |\n|---|---|\n{}\nMore.\n"


@pytest.mark.parametrize("page", record.pages(), ids=lambda path: path.name)
def test_a_page_shows_the_recorded_results(page):
    text = page.read_text("utf-8")
    assert text.count("\n<!-- results:") == len(record.TABLE.findall(text))
    assert text == record.with_tables(text), "Run python benchmarks/record.py."


def test_the_readme_takes_its_figures_from_the_records():
    assert record.headlines() in (record.ROOT / "README.md").read_text("utf-8")


def test_every_recorded_result_is_shown():
    tables = [
        found for page in record.pages() for found in record.TABLE.findall(page.read_text("utf-8"))
    ]
    shown = {name for _, names, _ in tables for name in names.split() if "=" not in name}
    assert shown == {path.stem for path in record.RESULTS.glob("*.json")}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setattr(record, "ROOT", tmp_path)
    monkeypatch.setattr(record, "RESULTS", tmp_path / "results")
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    settings = ["-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=false"]
    record.output("git", *settings, "commit", "--allow-empty", "-m", "Begin")
    return tmp_path


def test_a_run_is_kept_with_its_origin_and_replaces_a_stale_table(project):
    row = {"method": "gate", "rules_kept": 0.5, "seeds": [3, 4]}
    record.record("toy", [sys.executable, "-c", f"print({json.dumps(row)!r})"])
    kept = json.loads((project / "results" / "toy.json").read_text("utf-8"))
    assert (kept["commit"], kept["seeds"]) == (record.output("git", "rev-parse", "HEAD"), [[3, 4]])
    assert kept["machine"]["cores"] >= 1
    assert record.with_tables(PAGE.format("| gate | 0.990 |\n")) == PAGE.format(
        "| gate | 0.500 |\n"
    )


def test_a_table_picks_its_rows_and_refuses_a_column_that_none_has(project):
    rows = [{"table": name, "time_ms": 12.345, "plans": 1200} for name in "abc"]
    record.RESULTS.mkdir()
    (record.RESULTS / "toy.json").write_text(json.dumps({"rows": rows}), "utf-8")
    head = "<!-- results: toy table=a,c -->\n\n| Table | Time (ms) | Plans |\n|---|--:|--:|\n"
    assert record.with_tables(head) == head + "| a | 12.3 | 1,200 |\n| c | 12.3 | 1,200 |\n"
    with pytest.raises(SystemExit, match="'steps'"):
        record.with_tables(head.replace("Plans", "Steps"))


def test_rows_can_stand_side_by_side(project):
    rows = [{"method": "gate", "task": task, "help": n} for n, task in enumerate(["a-b", "c"])]
    record.RESULTS.mkdir()
    (record.RESULTS / "toy.json").write_text(json.dumps({"rows": rows}), "utf-8")
    head = "<!-- results: toy across=task -->\n\n| Method | C: help | A-b: help |\n|---|---|---|\n"
    assert record.with_tables(head) == head + "| gate | 1 | 0 |\n"


def test_a_headline_takes_its_figure_from_one_row(project):
    rows = [{"method": "gate", "help": 0.25}, {"method": "none", "help": 0.0}]
    record.RESULTS.mkdir()
    (record.RESULTS / "toy.json").write_text(json.dumps({"rows": rows}), "utf-8")
    template, head = project / "benchmarks" / "headlines.md", "<!-- headlines -->\n\n"
    template.parent.mkdir()
    template.write_text("| {toy method=gate help:.0%} |\n", "utf-8")
    assert record.with_tables(head + "| 99% |\n") == head + "| 25% |\n"
    template.write_text("| {toy help:.0%} |\n", "utf-8")
    with pytest.raises(SystemExit, match="2 rows"):
        record.with_tables(head)


@pytest.mark.parametrize("code", ["exit(1)", "print('a table')", "print('{}')", "print(1)", ""])
def test_a_run_without_rows_and_seeds_is_not_kept(project, code):
    with pytest.raises(SystemExit, match="othing was recorded"):
        record.record("toy", [sys.executable, "-c", code])
    assert not (project / "results").exists()


def test_source_that_is_not_committed_gives_no_result(project):
    (project / "src").mkdir()
    (project / "src" / "new.py").touch()
    with pytest.raises(SystemExit, match="Commit"):
        record.record("toy", [sys.executable, "-c", ""])
