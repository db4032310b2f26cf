import signal
import time

import numpy as np
import pytest
from geometry_msgs.msg import Twist
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from stack import FIRST_START_S, Bench, pose, stamp
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from cedrnav_msgs.action import Drive
from cedrnav_ros.wiring import LATCHED


def stops_and_resumes(stack, reason, spoil, mend):
    spoil()
    stack.until("fault", reason)
    stack.wait(lambda: not stack.speed())
    mend()
    stack.wait(stack.speed)


def test_with_no_scan_it_stays_silent_and_names_the_topic(stack):
    stack.start("policy_node", {"robot": "turtlebot2"})
    stack.until("fault", f"{stack.namespace}/scan", FIRST_START_S)
    stack.wait(lambda: f"{stack.namespace}/scan" in stack.log())
    stack.node.create_publisher(Bool, "scan", 1)
    stack.until("fault", "it carries std_msgs/msg/Bool")
    assert stack.commands == []


@pytest.mark.parametrize("qos", [qos_profile_sensor_data, 5], ids=["best effort", "reliable"])
def test_bad_input_stops_it_and_good_input_resumes(stack, on_blocks, qos):
    bench = on_blocks(Bench(stack, qos))
    stack.set_off()
    for name, bad, reason in [
        ("scans", False, "/scan: the last message"),
        ("odometry", False, "/odom: the last message"),
        ("scan_age_s", 751_000.0, "751,000."),
        ("ranges", np.full(720, np.nan, np.float32), "/scan: cannot see"),
    ]:
        good = getattr(bench, name)
        stops_and_resumes(
            stack,
            reason,
            lambda n=name, v=bad: setattr(bench, n, v),
            lambda n=name, v=good: setattr(bench, n, v),
        )


def test_a_lasting_fault_ends_the_goal(stack, on_blocks):
    bench = on_blocks(fault_timeout=1)
    handle, bench.scans = stack.set_off(), False
    result = stack.finish(handle).result
    assert result.state == "fault" and "/scan" in result.reason


def test_a_scan_between_cycles_stops_it(stack, on_blocks):
    bench = on_blocks(Bench(stack, hz=40))
    stack.set_off()
    stack.wait(lambda: stack.speed() > 0.5)
    stack.cycles(1)
    bench.ranges[300:420] = 0.2
    stack.until("driving", "something is in the way")
    stack.wait(lambda: not stack.speed())


def test_a_clock_that_jumps_back_or_stops(stack, on_blocks):
    bench, clock, start_s = (
        Bench(stack),
        stack.node.create_publisher(Clock, "/clock", 1),
        time.monotonic(),
    )
    timer = stack.node.create_timer(0.02, lambda: clock.publish(Clock(clock=stamp(bench.now_s()))))

    def set_clock(offset_s):
        bench.now_s = lambda: time.monotonic() - start_s + offset_s

    set_clock(100)
    on_blocks(bench, use_sim_time=True)
    stack.set_off()
    set_clock(90)
    stack.until("fault", "jumped")
    stack.until("driving")
    stops_and_resumes(
        stack,
        "/scan",
        lambda: setattr(bench, "scans", False),
        lambda: setattr(bench, "scans", True),
    )
    stops_and_resumes(stack, "/clock", timer.cancel, timer.reset)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_sends_a_stop_and_a_result(stack, on_blocks, number):
    on_blocks()
    result = stack.set_off().get_result_async()
    stack.cycles(2)
    stack.processes["policy_node"].send_signal(number)
    assert number.name in stack.result_of(result).result.reason
    stack.wait(lambda: stack.processes["policy_node"].poll() == 0)
    assert not stack.speed()


def test_a_signal_ends_a_slow_start(stack):
    slow = "import time; from cedrnav_ros.running import run\n"
    slow += "exit(run(lambda: print('compiling', flush=True) or time.sleep(600)))"
    process = stack.spawn("slow", ["python3", "-c", slow])
    stack.wait(lambda: "compiling" in stack.log())
    process.terminate()
    assert process.wait(30) == 0


def test_an_exception_sends_a_stop(stack):
    broken = (
        "from cedrnav_ros import node\nfrom cedrnav_ros.pilot import displays\n"
        "def draw(self, header, navigator, pose, is_driving): assert not is_driving, 'boom'\n"
        "displays.Displays.draw = draw\n"
        "node.policy_node()"
    )
    Bench(stack)
    stack.spawn(
        "policy_node",
        [
            "python3",
            "-c",
            broken,
            "--ros-args",
            "-p",
            "robot:=turtlebot2",
            "-r",
            f"__ns:={stack.namespace}",
        ],
    )
    stack.until("idle", timeout_s=FIRST_START_S)
    assert "boom" in stack.finish(stack.send(Drive.Goal(poses=[pose(3, 0)]))).result.reason
    stack.wait(lambda: len(stack.commands) == 2)
    assert not stack.speed()


def test_pause_keeps_the_goal_and_e_stop_and_bumper_end_it(stack, on_blocks):
    on_blocks()
    handle = stack.set_off()
    stack.publish("pause", Bool(data=True))
    stack.until("paused", "pause")
    stack.wait(lambda: not stack.speed())
    stack.publish("pause", Bool(data=False))
    stack.wait(stack.speed)

    stack.publish("e_stop", Bool(data=True), LATCHED, listeners=3)
    assert "e_stop" in stack.finish(handle).result.reason
    assert not stack.call(Trigger, "cedrnav/release").success
    assert "refused" in stack.finish(stack.send(Drive.Goal(poses=[pose(3, 0)]))).result.reason
    assert not stack.speed()
    stack.publish("e_stop", Bool(data=False), listeners=2)
    stack.until("idle")

    handle = stack.set_off()
    stack.publish("bumper", Bool(data=True))
    stack.publish("bumper", Bool(data=False))
    assert "bumper" in stack.finish(handle).result.reason
    stack.cycles(2)
    assert stack.statuses[-1].state == "paused"
    assert stack.call(Trigger, "cedrnav/release").success
    stack.until("idle")
    stack.wait(lambda: "stopped-by-bumper.incident" in stack.log())


def test_teleoperation_takes_over_but_an_idle_joystick_does_not(stack, on_blocks):
    on_blocks()
    handle, backwards = stack.set_off(), Twist()
    stack.publish("cmd_vel_teleop", backwards)
    stack.cycles(2)
    assert stack.statuses[-1].state == "driving"
    backwards.linear.x = -5.0
    stack.publish("cmd_vel_teleop", backwards)
    assert "teleoperation" in stack.finish(handle).result.reason
    stack.wait(lambda: stack.commands[-1].linear.x == -0.25)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"robot": "go2_cargo", "policy": "go2"}, "another footprint"),
        ({"robot": "go2", "loads": "k1"}, "differs in limits"),
        ({"robot": "go2", "goal_tolerance": -1}, "parameter goal_tolerance"),
        ({"robot": "go2", "odometry_sensor": "clod"}, "did you mean 'cloud'"),
        ({"robot": "go2", "require_keepout": True}, "did you mean 'require_keep_out'"),
        ({"robot": "go2", "odom_topic": "my odom"}, "my odom"),
    ],
)
def test_bad_parameters_exit_2_with_the_cause(stack, parameters, message):
    assert stack.start("policy_node", parameters).wait(FIRST_START_S) == 2
    assert message in stack.log() and "Traceback" not in stack.log()
