"""The node against real rclpy, on a local gate and on the service."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace

import pytest
import rclpy
import yaml
from action_msgs.msg import GoalStatus
from askwhen_msgs.action import Decide
from askwhen_msgs.msg import Answer
from askwhen_ros.messages import view_from
from askwhen_ros.settings import Settings, declare_settings
from rclpy.parameter import Parameter
from sensor_msgs.msg import CompressedImage, Image

from askwhen import InputError
from askwhen.gate.uncalibrated import init_gate
from ros.tests.cameras import by_colour
from ros.tests.robot import ROOT, SHARE, Goal, command, node_with
from tests import ward
from tests.client.operator import call, open_questions
from tests.gate.dialogue import scenes
from tests.serve.gates import SURE, driving, driving_gate, looking_gate, png, question
from tests.serve.running import running

pytestmark = pytest.mark.filterwarnings("ignore")
Result = Decide.Result
HONK, DOUBT = driving(0, 0, 1), driving(0.3, 0.3, 0.4)
SOURCES = ["gate", "service"]
MODEL = "python:ros.tests.cameras:by_colour"


@contextmanager
def robot_on(source, gate, folder, model=None, **parameters):
    gate.save(folder / "gate")
    if source == "gate":
        with node_with(gate=str(folder / "gate"), model=model or "", **parameters) as robot:
            yield robot
        return
    flags = ["--audit-rate", 0, *(["--model", model] if model else [])]
    with (
        running(folder / "gate", folder, *flags) as server,
        node_with(service=server.url, **parameters) as robot,
    ):
        robot.server = server
        yield robot


@pytest.fixture(scope="module", params=SOURCES)
def robot(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ros")
    with robot_on(request.param, driving_gate(), folder, max_age=60.0) as robot:
        yield robot


def test_a_sure_step_succeeds_with_its_action(robot):
    result = (goal := robot.send(HONK)).result()
    assert (goal.status, result.outcome) == (GoalStatus.STATUS_SUCCEEDED, Result.ACT)
    assert result.choice == "honk"


def test_a_refusal_aborts_the_goal_and_names_the_rule(robot):
    result = (goal := robot.send(driving(1, 0, 0, red=True))).result()
    assert (goal.status, result.outcome) == (GoalStatus.STATUS_ABORTED, Result.REFUSED)
    assert (result.choice, result.rules) == ("", ["stop_on_red"])


def test_a_question_goes_out_as_feedback_and_on_its_topic_and_only_its_answer_counts(robot):
    earlier = (goal := robot.send(DOUBT)).question()
    robot.answer(earlier, kind=Answer.CANCEL)
    assert goal.result().outcome == Result.REFUSED
    asked = (goal := robot.send(DOUBT)).question()
    robot.until(lambda: asked in robot.questions)
    robot.answer(earlier, "honk")
    robot.answer(asked, "fly")
    robot.answer(asked, "honk", kind=9)
    robot.answer(asked, "go")
    assert goal.result().choice == "go"
    robot.until(lambda: (robot.questions[-1].id, robot.questions[-1].open) == (asked.id, False))


def test_cancelling_withdraws_the_question_and_the_rules_count_only_results(robot):
    asked = (goal := robot.send(DOUBT, episode="drive")).question()
    robot.result(goal.handle.cancel_goal_async())
    robot.answer(asked, "honk")
    assert (goal.result().choice, goal.status) == ("", GoalStatus.STATUS_CANCELED)
    (preempted := robot.send(DOUBT, episode="drive")).question()
    assert robot.send(HONK, episode="drive").result().choice == "honk"
    assert preempted.result().outcome == Result.CANCELLED
    assert robot.send(HONK, episode="drive").result().rules == ["honk_once"]
    assert [robot.end("drive").ended for _ in range(2)] == [True, False]
    assert not hasattr(robot, "server") or not open_questions(robot.server)


def test_an_answer_is_checked_against_the_newest_facts_on_their_topic(robot):
    def may_go():
        return robot.send(replace(driving(1, 0, 0), facts={})).result().choice == "go"

    assert not may_go()
    robot.tell({"red": False}, until=may_go)
    asked = (goal := robot.send(DOUBT)).question()
    robot.tell({"red": True}, until=lambda: not may_go())
    robot.answer(asked, "go")
    assert (goal.result().choice, goal.result().rules) == ("", ["stop_on_red"])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"scores": [1.0]}, "1 score for 3 options"),
        ({"json": "["}, "json"),
        ({"json": '{"views": [{"image": "a.png"}]}'}, "json"),
    ],
)
def test_a_goal_that_cannot_be_read_fails_with_the_cause(robot, fields, cause):
    result = robot.send(HONK, **fields).result()
    assert (result.outcome, result.choice) == (Result.FAILED, "")
    assert cause in result.reason


def test_diagnostics_say_when_nothing_watches_for_drift(robot):
    status = robot.alarm("not watching")
    assert status.level == status.WARN


@pytest.mark.parametrize("source", SOURCES)
def test_a_dialogue_ends_in_a_call(source, tmp_path):
    where = scenes.question({f"put the apple in the {at} drawer": 0.49 for at in ("top", "bottom")})
    with robot_on(source, scenes.gate_at(0.8), tmp_path) as robot:
        first = (goal := robot.send(where)).question()
        assert (first.text, first.about) == ("Put the apple where?", "place")
        robot.answer(first, kind=Answer.NONE_OF_THESE)
        second = goal.question(1)
        assert second.id != first.id and not set(second.values) & set(first.values)
        robot.answer(second, "never mind", Answer.SAID)
        assert goal.result().outcome == Result.REFUSED

        robot.answer((goal := robot.send(where)).question(), "the bottom one", Answer.SAID)
        made = goal.result().call
    assert made.name == "put"
    assert json.loads(made.arguments) == {"object": "apple", "place": "bottom drawer"}


@pytest.mark.parametrize("source", SOURCES)
def test_a_look_takes_the_next_cameras_frame_and_asks_if_none_comes(source, tmp_path):
    settings = {"cameras": ["main/compressed", "side"], "look_delay": 0.0, "max_age": 60.0}
    settings["look_timeout"] = 4.0  # A busy machine is slow to deliver a frame.
    unscored = question(SURE, scores=None)
    with robot_on(source, looking_gate(scorer=by_colour), tmp_path, MODEL, **settings) as robot:
        blind = robot.send(unscored)
        assert blind.question().values
        assert blind.feedback[0].state == Decide.Feedback.LOOKING

        main = robot.node.create_publisher(CompressedImage, "main/compressed", 1)
        side = robot.node.create_publisher(Image, "side", 1)
        blue = Image(encoding="bgr8", width=2, height=2, step=8, data=b"\xff\0\0\xff\0\0.." * 2)
        robot.node.create_timer(0.05, lambda: main.publish(CompressedImage(data=png("red"))))
        robot.node.create_timer(0.05, lambda: side.publish(blue))
        robot.until(lambda: main.get_subscription_count() and side.get_subscription_count())
        assert (goal := robot.send(unscored)).result().choice == "c"
        assert [one.camera for one in goal.feedback if one.state == one.LOOKING][-1] == "side"


def test_a_service_that_goes_away_gives_no_action(tmp_path):
    driving_gate().save(tmp_path / "gate")
    with (
        running(tmp_path / "gate", tmp_path, "--audit-rate", 0, "--expire", 8) as server,
        node_with(service=server.url, timeout=5.0) as robot,
    ):
        (waiting := robot.send(DOUBT)).question()
        server.process.kill()
        for goal in (robot.send(HONK), waiting):
            assert (goal.result().outcome, goal.result().choice) == (Result.FAILED, "")
            assert goal.status == GoalStatus.STATUS_ABORTED
        assert (status := robot.alarm("unreachable")).level == status.ERROR


def test_an_operator_answers_on_the_service_and_a_node_that_stops_withdraws(tmp_path):
    with robot_on("service", driving_gate(), tmp_path) as robot:
        (goal := robot.send(DOUBT)).question()
        (listed,) = open_questions(robot.server)
        call(robot.server, f"decisions/{listed['id']}/answer", {"choice": "go"})
        assert goal.result().choice == "go"
        robot.send(DOUBT).question()
        robot.process.terminate()
        assert (robot.process.wait(), open_questions(robot.server)) == (0, [])


def test_a_memory_keeps_standing_answers_and_lasting_rules(tmp_path):
    store = {"memory": str(tmp_path / "memory.db"), "robot": "cart-1"}
    doubt = ward.request(ward.CARRY, ward.CLEAN)
    with robot_on("gate", ward.ward_gate(), tmp_path, **store) as robot:
        robot.answer((goal := robot.send(doubt, person="Ada")).question(), ward.CARRY, always=True)
        assert goal.result().choice == robot.send(doubt, person="Ada").result().choice == ward.CARRY
        assert robot.send(doubt, person="Ben").question().open
        assert robot.send(ward.request(ward.FOOD)).result().rules == ["clean_between"]
        robot.answer((goal := robot.send(ward.request(ward.OPEN))).question(), "yes")
        assert goal.result().choice == ward.OPEN


@pytest.mark.parametrize("change", [{"encoding": "16UC1"}, {"step": 2}, {"height": 3}])
def test_an_image_that_cannot_be_read_is_an_error(change):
    frame = {"encoding": "rgb8", "width": 1, "height": 1, "step": 3, "data": b"abc"}
    with pytest.raises(InputError, match="front"):
        view_from(Image(**frame | change), "front")


def test_a_node_without_a_gate_says_what_to_set():
    done = subprocess.run(command(), capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert "'gate' and 'service'" in done.stderr


@pytest.mark.parametrize(
    "given", [{"vetoes": ["python:mine:no_knives"]}, {"max_age": 0.0}, {"expire": float("inf")}]
)
def test_a_parameter_that_cannot_apply_is_an_error(given):
    values = given | {"service": "http://127.0.0.1:1"}
    overrides = [Parameter(name, value=value) for name, value in values.items()]
    node = rclpy.create_node("misset", parameter_overrides=overrides)
    with pytest.raises(InputError, match=next(iter(given))):
        declare_settings(node)
    node.destroy_node()


def test_seconds_may_be_whole_numbers_and_text_is_an_error():
    def settings(expire):
        overrides = [Parameter("gate", value="gate"), Parameter("expire", value=expire)]
        return declare_settings(rclpy.create_node("timed", parameter_overrides=overrides))

    assert settings(60).expire == 60
    with pytest.raises(InputError, match="expire"):
        settings("soon")


def test_the_manuals_goal_and_answer_give_an_action(tmp_path):
    page = (ROOT / "docs" / "ros.md").read_text("utf-8")
    sent = r'^ros2 .* /(\S+) askwhen_msgs/(\S+)[\s\\]+"(.*)"$'
    (*action, goal), (*topic, answer) = re.findall(sent, page, re.MULTILINE)
    assert action == ["askwhen/decide", "action/Decide"]
    assert topic == ["askwhen/answers", "msg/Answer"]
    with robot_on("gate", init_gate(), tmp_path) as robot:
        step = Goal(robot, Decide.Goal(**yaml.safe_load(goal)))
        typed = answer.replace("ID", step.question().id)
        robot.answers.publish(Answer(**yaml.safe_load(typed)))
        assert (step.result().outcome, step.result().choice) == (Result.ACT, "cola")


def test_the_launch_file_is_installed_with_the_nodes_defaults():
    assert (SHARE / "launch" / "gate.launch.py").exists()
    defaults = yaml.safe_load((SHARE / "config" / "gate.yaml").read_text())["/**"]
    assert {"gate": "", "service": ""} | defaults["ros__parameters"] == vars(Settings())


@pytest.mark.parametrize("flags", [[], ["--service"]])
def test_the_tabletop_example_asks_which_block_and_reaches_its_goal(flags):
    script = ROOT / "ros" / "examples" / "tabletop.py"
    printed = subprocess.check_output([sys.executable, script, *flags], text=True, timeout=300)
    assert "Person: the" in printed and "Doing: wait" in printed
    assert printed.splitlines()[-1] == "Goal reached: True. Rules broken: []."
