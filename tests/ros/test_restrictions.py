"""Keep-out masks, speed limits, frozen sensors, the flight recorder and shadow mode."""

import signal
from array import array
from pathlib import Path

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Twist
from nav2_msgs.msg import CostmapFilterInfo, SpeedLimit
from nav_msgs.msg import OccupancyGrid
from sensor_msgs.msg import PointCloud2
from stack import FIRST_START_S, Bench, needs_tf, pose
from std_srvs.srv import Trigger
from test_loads import rectangle, set_footprint

from cedrnav_core import load_robot
from cedrnav_core.incidents.account import Account
from cedrnav_core.incidents.replay import replay_incident
from cedrnav_core.sensing.messages import cloud_of
from cedrnav_msgs.action import Drive
from cedrnav_ros.wiring import LATCHED


def mask(frame="odom"):
    """It bans x from 2 to 4 and y from 1 to 2. The rest is unknown, or only costly."""
    cells = np.full((30, 40), 99, np.int8)
    cells[:5], cells[20:, 20:] = -1, 100
    grid = OccupancyGrid(data=array("b", cells.tobytes()))
    grid.header.frame_id, grid.info.origin = frame, pose(0, -1).pose
    grid.info.height, grid.info.width, grid.info.resolution = 30, 40, 0.1
    return grid


def outcome_at(stack, x, y):
    return stack.finish(stack.send(Drive.Goal(poses=[pose(x, y)]))).result


def replayed(file):
    replay_incident(Path(file), account := Account(None))
    return account.summary()


def test_zones_and_limits_from_nav2_hold_through_a_policy_swap(stack, on_blocks):
    info = stack.node.create_publisher(CostmapFilterInfo, "keepout_costmap_filter_info", LATCHED)
    on_blocks(loads="turtlebot2_c2,turtlebot2_c4")
    clouds = stack.record(PointCloud2, "cedrnav/points")
    limits = stack.node.create_publisher(SpeedLimit, "speed_limit", 10)
    info.publish(CostmapFilterInfo(filter_mask_topic="zones"))
    stack.until("fault", "/zones: no keep-out mask yet")
    masks = stack.node.create_publisher(OccupancyGrid, "zones", LATCHED)
    masks.publish(mask())
    stack.until("idle")
    stack.set_off(3.0, 0.0)
    limits.publish(SpeedLimit(percentage=True, speed_limit=10.0))
    set_footprint(stack, rectangle(0.71, 0.31, 0.21, 0.21))
    stack.wait(lambda: stack.statuses[-1].policy == "turtlebot2_c4")
    stack.cycles(3)
    fastest = 0.1 * load_robot("turtlebot2").limits.v_max
    assert stack.commands[-1].linear.x == pytest.approx(fastest)
    limits.publish(SpeedLimit(speed_limit=0.0))
    stack.wait(lambda: stack.commands[-1].linear.x > 2 * fastest)

    points_m = cloud_of(clouds[-1]).points[:, :2]
    border_m = points_m[np.hypot(*points_m.T) < 4.8]
    assert [*border_m.min(axis=0), *border_m.max(axis=0)] == pytest.approx([2, 1, 4, 2], abs=0.01)
    masks.publish(mask("map"))
    stack.until("fault", "cannot be placed: no transform from frame 'map'")
    stack.wait(lambda: not stack.speed())
    masks.publish(mask())
    stack.wait(stack.speed)
    assert "keep-out" in outcome_at(stack, 3.0, 1.5).reason

    result = replayed(stack.call(Trigger, "cedrnav/save_incident").message)
    assert result["exact"] and result["policy"] == "turtlebot2_c4"
    assert result["statuses"]["blocked"] == 1 and "/zones" in "".join(result["faults"])


@needs_tf
def test_a_mask_in_map_follows_localisation(stack, on_blocks):
    timer = stack.broadcast(odom_in_map := [3.0, 0.0, np.pi / 2])
    stack.node.create_publisher(OccupancyGrid, "keepout_filter_mask", LATCHED).publish(mask("map"))
    on_blocks(map_timeout=0.5)
    assert "keep-out" in outcome_at(stack, 1.5, 0.0).reason
    odom_in_map[0] = 0.0
    stack.cycles(2)
    stack.set_off(1.5, 0.0)
    timer.cancel()
    stack.until("fault", "cannot be placed")


def test_frozen_inputs_are_faults_that_are_saved_and_replay_exactly(stack, on_blocks):
    bench, diagnostics = on_blocks(), stack.record(DiagnosticArray, "/diagnostics")
    room_m, angles = np.array([[4.0], [2.5]]), np.linspace(-np.pi, np.pi, 720, endpoint=False)
    directions, at, live = np.array([np.cos(angles), np.sin(angles)]), [0.0], {"scan", "odom"}

    def move():
        at[0] += 0.03
        if "odom" in live:
            bench.pose = (at[0], 0.0, 0.0)
        if "scan" in live:
            walls_m = room_m - np.sign(directions) * [[at[0]], [0]]
            bench.ranges[:] = (walls_m / (np.abs(directions) + 1e-9)).min(axis=0)

    bench.before_tick = move
    stack.set_off(3.5)
    for topic in ("scan", "odom"):
        stack.cycles(3)
        live.remove(topic)
        stack.until("fault", f"/{topic}: frozen")
        stack.wait(lambda: not stack.speed())
        live.add(topic)
        stack.wait(stack.speed)
    stack.wait(lambda: "pose-frozen" in stack.log())
    results = list(map(replayed, sorted(Path(stack.folder.name).rglob("*frozen*.incident"))))
    assert [(r["exact"], r["decisions"][-1]["reason"][:12]) for r in results] == [
        (True, "laser: froze"),
        (True, "pose: frozen"),
    ]

    bench.before_tick, bench.scan_age_s = lambda: None, 0.28
    stack.wait(lambda: "slowed, as its readings" in stack.log())
    stack.wait(lambda: "its readings" in str(diagnostics[-1].status[0].values))


def test_shadow_mode_decides_and_sends_nothing(stack):
    Bench(stack)
    stack.launch("turtlebot2", shadow="true")
    at_base = stack.record(Twist, "commands/velocity")
    wanted = stack.record(Twist, "cedrnav/shadow_cmd_vel")
    stack.until("idle", timeout_s=FIRST_START_S)
    stack.wait(lambda: stack.node.count_publishers("commands/velocity"))
    assert stack.node.count_publishers("cmd_vel") == 0
    stack.send(Drive.Goal(poses=[pose(3, 0)]))
    stack.wait(lambda: wanted and wanted[-1].linear.x > 0)
    others = stack.node.create_publisher(Twist, "cmd_vel", 1)
    for _ in range(3):
        others.publish(wanted[-1])
        stack.cycles(1)
    for process in stack.processes.values():
        process.send_signal(signal.SIGINT)
    stack.wait(lambda: all(process.poll() == 0 for process in stack.processes.values()))
    assert at_base == [] and "shadow mode" in stack.log()
