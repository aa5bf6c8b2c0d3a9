from askwhen.report.knowno import plot

CURVE = [
    {"target": 0.5, "success": 0.55, "help_rate": 0.1},
    {"target": 0.9, "success": 0.91, "help_rate": 0.7},
]
ROWS = [
    {"task": task, "model": model, "target": 0.85, "success": 0.4, "help_rate": 0} | own
    for task in ("kitchen", "arms")
    for model in ("untuned", "adapted")
    for own in ({"method": "sets", "curve": CURVE}, {"method": "no-help", "curve": []})
]


def lines(axes):
    return {line.get_label(): line.get_xydata().tolist() for line in axes.lines}


def test_each_task_and_model_has_a_panel_of_curves_and_single_points():
    panels = plot(ROWS, "success", "help_rate").axes
    assert [axes.get_title() for axes in panels[1:3]] == ["arms, untuned", "kitchen, adapted"]
    assert lines(panels[0])["sets"] == [[0.55, 0.1], [0.91, 0.7]]
    assert lines(panels[0])["no-help"] == [[0.4, 0]]


def test_a_method_that_takes_no_target_is_not_drawn_against_one():
    drawn = lines(plot(ROWS, "target", "success").axes[0])
    assert drawn == {"sets": [[0.5, 0.55], [0.9, 0.91]], "target": [[0, 0], [1, 1]]}
