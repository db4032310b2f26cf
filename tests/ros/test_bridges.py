"""Each bridge against what its vendor's side takes and sends."""

import json
import math
import signal
import subprocess
import time

import numpy as np
import pytest
from booster_interface.srv import RpcService
from geometry_msgs.msg import Pose, Twist
from kobuki_ros_interfaces.msg import BumperEvent, CliffEvent, WheelDropEvent
from stack import FIRST_START_S, Bench, stamp
from std_msgs.msg import Header
from std_srvs.srv import Trigger
from test_profiles import simulated_goal
from unitree_api.msg import Request

from cedrnav_core import Depth, load_robot
from cedrnav_msgs.action import Drive
from cedrnav_ros.sim.messages import booster_depth


def test_the_go2_bridge_stops_the_robot_when_the_policy_node_is_killed(stack):
    stack.launch("go2", sim="true")
    requests = stack.record(Request, "api/sport/request")
    stack.until("idle", timeout_s=FIRST_START_S)
    stack.send(Drive.Goal(poses=[simulated_goal("go2", "go2")]))
    stack.wait(lambda: requests and requests[-1].header.identity.api_id == 1008)
    assert set(json.loads(requests[-1].parameter)) == {"x", "y", "z"}
    stack.processes["policy_node"].kill()
    stack.wait(lambda: [request.header.identity.api_id for request in requests[-3:]] == [1003] * 3)


@pytest.mark.parametrize("ending", ["silence", "nan", "signal"])
def test_a_bridge_sends_explicit_stops(stack, ending):
    bridge = stack.start("kobuki_bridge", {"command_timeout": 0.2 if ending == "silence" else 2})
    sent, forwards = stack.record(Twist, "commands/velocity"), Twist()
    publisher, forwards.linear.x = stack.node.create_publisher(Twist, "cmd_vel", 1), 0.3
    stack.wait(lambda: publisher.publish(forwards) or forwards in sent)
    if ending == "nan":
        forwards.angular.z = math.nan
        publisher.publish(forwards)
    elif ending == "signal":
        bridge.send_signal(signal.SIGTERM)
    stack.wait(lambda: sent[-1] == Twist())
    assert ("no cmd_vel" in stack.log()) == (ending == "silence")
    assert all(math.isfinite(twist.angular.z) for twist in sent)


def test_a_new_k1_bridge_sends_stops_until_one_is_taken(stack):
    too_frequent, bodies = 429, []

    def answer(request, response):
        bodies.append((request.msg.api_id, json.loads(request.msg.body)))
        response.msg.status = too_frequent if len(bodies) < 8 else 0
        return response

    stack.node.create_service(RpcService, "booster_rpc_service", answer)
    stack.start("k1_bridge", {})
    stack.wait(lambda: len(bodies) >= 8)
    assert all(body == (2001, {"vx": 0, "vy": 0, "vyaw": 0}) for body in bodies)


def test_k1_does_not_drive_without_knowing_where_its_head_looks(stack):
    Bench(stack).scans = False
    film = booster_depth(stack.node, load_robot("k1").sensors[0])
    wall = Depth(np.full((48, 64), 3000, np.uint16), 25.0, 25.0, 32.0, 24.0)
    stack.node.create_timer(0.1, lambda: film(wall, Header(stamp=stamp(time.time()))))
    stack.start("policy_node", {"robot": "k1", "head_pose_topic": "head_pose"})
    stack.until("fault", "head_pose says which way", FIRST_START_S)
    head = stack.node.create_publisher(Pose, "head_pose", 1)
    timer = stack.node.create_timer(0.05, lambda: head.publish(Pose()))
    stack.until("idle")
    timer.cancel()
    stack.until("fault", "head_pose says which way")


def test_a_kobuki_bump_cliff_or_dropped_wheel_holds_the_robot(stack, on_blocks):
    stack.start("kobuki_bridge", {})
    on_blocks()
    for topic, kind in (
        ("bumper", BumperEvent),
        ("cliff", CliffEvent),
        ("wheel_drop", WheelDropEvent),
    ):
        handle = stack.set_off()
        stack.publish(f"events/{topic}", kind(state=1))
        assert "bumper" in stack.finish(handle).result.reason
        assert not stack.call(Trigger, "cedrnav/release").success
        stack.publish(f"events/{topic}", kind(state=0))
        stack.cycles(2)
        assert stack.call(Trigger, "cedrnav/release").success


def test_the_bridges_start_without_numba():
    check = "import sys; from cedrnav_ros.bridges import go2, k1, kobuki, twist\n"
    subprocess.run(["python3", "-c", check + "assert 'numba' not in sys.modules"], check=True)
