"""`.plot()` and `--plot`."""

import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import polars as pl
import pytest

import askagain
from askagain.api.simulate_panel import as_answers
from askagain.errors import AskAgainError


def points(chart, marker):
    return [
        tuple(xy)
        for axes in chart.axes
        for line in axes.lines
        if line.get_marker() == marker
        for xy in line.get_xydata()
    ]


def test_the_marks_are_at_the_results_values(full_report):
    scores, plan = full_report.decomposition.scores, full_report.plan
    drawn = points(full_report.plot(chart="scores"), "o")
    assert [x for x, _ in drawn] == pytest.approx([100 * score.score for score in scores])
    assert points(plan.plot(), "D") == [(plan.designs[0].queries, plan.designs[0].g)]
    assert points(plan.plot(), "s") == [(plan.today.queries, plan.today.g)]
    assert len(points(full_report.monitoring.plot(), "D")) == len(full_report.monitoring.alarms) > 0


def test_a_change_is_marked_exactly_when_it_leaves_its_band():
    chart = askagain.compare(askagain.simulate_panel(shift=-0.2)).plot()
    bands = {line.get_ydata()[0]: line.get_xdata()[1] for line in chart.axes[0].lines if line.get_linewidth() > 5}
    assert [abs(x) >= bands[y] for x, y in points(chart, "D")] == [True]
    assert [abs(x) < bands[y] for x, y in points(chart, "o")] == [True] * 4


def test_a_results_chart_is_the_pages_whatever_the_users_settings(full_report, odd_names):
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "svg.fonttype": "path"}):
        chart = full_report.decomposition.plot(chart="scores")
        assert chart.inline() in full_report.html
        assert odd_names[1] in ElementTree.fromstring(chart._repr_svg_()).itertext()
    with pytest.raises(AskAgainError, match="Did you mean 'scores'"):
        full_report.plot(chart="score")


@pytest.mark.parametrize(
    ("line", "name", "start"),
    [
        ("decompose rows.csv", "chart.svg", b"<?xml"),
        ("plan rows.csv --margin 0.0001", "chart.PNG", b"\x89PNG"),
        ("plan rows.csv --design prompt=5 --design prompt=50 --price 0.01", "chart.svg", b"<?xml"),
        ("threshold rows.csv --draws 100", "chart.pdf", b"%PDF"),
        ("threshold --runs 100,60 --visibility 0.4", "chart.svg", b"<?xml"),
        ("threshold --change 0.1", "chart.svg", b"<?xml"),
        ("compare rows.csv --by model", "chart.svg", b"<?xml"),
        ("monitor rows.csv --period month", "chart.svg", b"<?xml"),
        ("score answers.csv --brands Sim", "chart.svg", b"<?xml"),
    ],
)
def test_every_command_saves_its_chart(line, name, start, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = askagain.simulate_panel(visibility=(0.6, 0.3), prompts=8, repeats=2)
    rows.write_csv("rows.csv")
    as_answers(rows).write_csv("answers.csv")
    run = command(*line.split(), "--plot", name)
    assert run.code == 0, run.err
    assert (tmp_path / name).read_bytes().startswith(start)


def test_a_wrong_name_is_refused_before_the_work_and_a_missing_letter_is_a_note(command, tmp_path):
    assert ".svg, .png, .pdf" in command("decompose", "absent.csv", "--plot", tmp_path / "chart.jpg").err
    rows = askagain.simulate_panel(prompts=4).with_columns(pl.col("brand") + "\U00013000")  # a hieroglyph
    rows.write_csv(tmp_path / "rows.csv")
    assert "font" not in command("compare", tmp_path / "rows.csv", "--plot", tmp_path / "chart.svg").err
    assert "No installed font" in command("compare", tmp_path / "rows.csv", "--plot", tmp_path / "chart.png").err


def test_matplotlib_is_loaded_only_to_draw_and_pyplot_never():
    script = """
import sys, askagain
result = askagain.compare(askagain.simulate_panel(prompts=4))
print(result, askagain.report, file=sys.stderr)
print("matplotlib" in sys.modules, bool(result.plot()), "matplotlib.pyplot" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False True False\n"
