import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from geometry_msgs.msg import Point32, Polygon
from stack import FIRST_START_S

from cedrnav_msgs.srv import SetFootprint
from cedrnav_ros.wiring import LATCHED

TRAINER = Path(__file__).parents[2] / ".venv" / "bin" / "python"


def rectangle(front, rear, left, right):
    corners = [(front, left), (-rear, left), (-rear, -right), (front, -right)]
    return Polygon(points=[Point32(x=x, y=y) for x, y in corners])


def set_footprint(stack, polygon):
    return stack.call(
        SetFootprint, "cedrnav/set_footprint", SetFootprint.Request(footprint=polygon)
    )


def test_a_listed_load_is_swapped_in_and_a_bad_footprint_is_refused(stack, on_blocks):
    announcer = stack.node.create_publisher(Polygon, "footprint", LATCHED)
    announcer.publish(rectangle(0.71, 0.31, 0.21, 0.21))
    on_blocks(loads="turtlebot2_c2, turtlebot2_c4")
    stack.set_off()
    stack.wait(lambda: stack.statuses[-1].policy == "turtlebot2_c4")
    refusal = set_footprint(stack, Polygon(points=[Point32(x=1.0), Point32(y=1.0)]))
    assert not refusal.success and "three or more" in refusal.message
    assert stack.until("driving").policy == "turtlebot2_c4"


@pytest.mark.skipif(bool(find_spec("torch")), reason="needs a Python without torch")
def test_without_torch_it_says_so_and_the_shield_has_the_new_body(stack, on_blocks):
    bench = on_blocks()
    bench.ranges[340:380] = 0.9
    stack.set_off(0.6)
    stack.wait(lambda: stack.commands[-1].linear.x > 0.2)
    assert "torch is not installed" in set_footprint(stack, rectangle(0.89, 0.2, 0.3, 0.3)).message
    stack.cycles(2)
    seen = len(stack.commands)
    stack.cycles(4)
    assert all(twist.linear.x <= 0 for twist in stack.commands[seen:])


def test_a_policy_that_cannot_be_trained_leaves_the_old_one(stack, on_blocks):
    on_blocks(trainer_python="/bin/false")
    stack.set_off()
    stack.publish("footprint", rectangle(0.4, 0.3, 0.3, 0.2))
    stack.until("driving", "the old one drives on")


def test_a_new_body_gets_a_policy_while_the_cycle_goes_on(stack, on_blocks):
    on_blocks(trainer_python=str(TRAINER) if TRAINER.exists() else sys.executable)
    stack.set_off()
    assert "training" in set_footprint(stack, rectangle(0.4, 0.3, 0.3, 0.2)).message
    stack.until("paused", "training")
    stack.wait(lambda: not stack.speed())
    stack.until("driving", timeout_s=2 * FIRST_START_S)
    assert "no policy fits" not in stack.log()
    assert len(list(Path(stack.folder.name).glob("cedrnav/*.safetensors"))) == 1
