"""Keep-out zones and speed limits."""

import math

import numpy as np
import pytest
import shapely
from helpers import Drive, navigator_for, robot, room, shapely_core, shipped
from hypothesis import given
from hypothesis.extra.numpy import arrays

from cedrnav_core import InputError, KeepOutMask
from cedrnav_core.geometry.planar import points_to_outer
from cedrnav_core.navigation.keep_out import KeepOut

ZONE = np.array([(1.5, -1.0), (2.5, -1.0), (2.5, 1.5), (1.5, 1.5)])


def turned_mask():
    """The same place as ZONE, in a grid that is turned by a right angle."""
    cells = np.zeros((60, 80), bool)
    cells[10:30, 20:70] = True
    return KeepOutMask(cells, 0.05, (3.0, -2.0, math.pi / 2))


@pytest.mark.parametrize("zones", [[ZONE], turned_mask()], ids=["polygon", "mask"])
def test_no_part_of_the_body_enters_a_zone_and_lifting_it_opens_the_way(zones):
    drive = Drive(navigator_for(robot()))
    drive.navigator.set_keep_out(zones)
    assert drive.run((4, 0), 30).status == "arrived"
    body = drive.simulation.footprint
    assert not any(shapely_core(body, p).intersects(shapely.Polygon(ZONE)) for p in drive.poses)
    command = drive.run((2, 0), 3)
    assert command.status == "blocked" and "goal is in a keep-out zone" in command.reason
    drive.navigator.set_keep_out(None)
    assert drive.run((2, 0), 30).status == "arrived"


def test_a_zone_across_the_only_way_blocks_and_survives_a_reset():
    drive = Drive(navigator_for(robot()))
    drive.navigator.set_keep_out([[(2, -1e6), (2.01, -1e6), (2.01, 1e6), (2, 1e6)]])
    drive.navigator.reset()
    assert drive.run((4, 0), 60).status == "blocked" and drive.simulation.pose[0] < 2


def test_a_robot_inside_a_zone_stays_and_says_so():
    drive = Drive(navigator_for(robot()), start=(2.0, 0.0, 0.0))
    drive.navigator.set_keep_out([ZONE])
    assert "robot is in a keep-out zone" in drive.run((5, 0), 2).reason


@given(arrays(bool, (5, 6)))
def test_a_mask_has_borders_exactly_where_marked_cells_meet_free_ones(cells):
    keep_out, origin = KeepOut(), (1.0, -2.0, 0.7)
    keep_out.set(KeepOutMask(cells, 0.2, origin))
    boxes = [shapely.box(c, r, c + 1, r + 1) for r, c in np.argwhere(cells).tolist()]
    points = shapely.multipoints(keep_out.borders_m((0.0, 0.0, 0.0)))
    if not boxes:
        assert points.is_empty
        return
    area = shapely.transform(shapely.union_all(boxes), lambda p: points_to_outer(origin, 0.2 * p))
    assert shapely.hausdorff_distance(points, shapely.segmentize(area.boundary, 0.005)) < 0.015


@pytest.mark.parametrize(
    "zones",
    [
        ZONE,
        [[(0, 0), (1, 1)]],
        [[(0, 0), (1, 1), (math.nan, 0)]],
        "zone",
        KeepOutMask(np.zeros((3, 3)), 0.1),
        KeepOutMask(np.zeros((3, 3), bool), 0.0),
    ],
)
def test_bad_zones_are_refused_and_the_last_ones_stay(zones):
    keep_out = KeepOut()
    keep_out.set([ZONE])
    with pytest.raises(InputError, match="keep-out"):
        keep_out.set(zones)
    assert keep_out.holds(2.0, 0.0)


def test_a_speed_limit_takes_hold_at_once_and_zero_waits():
    drive = Drive(navigator_for(robot()), room(half_m=30.0))
    drive.run((25, 0), 3)
    for limit, seconds in ((0.3, 5), (0.0, 90), (None, 4)):
        drive.navigator.set_speed_limit(limit)
        drive.commands.clear()
        assert drive.run((25, 0), seconds).status == "driving"
        fastest = max(command.v for command in drive.commands[3:])
        assert fastest > 0.8 if limit is None else 0.9 * limit <= fastest <= limit
    with pytest.raises(InputError):
        drive.navigator.set_speed_limit(math.nan)


def test_a_limit_under_the_deadband_is_never_exceeded():
    drive = Drive(shipped("k1"))
    drive.navigator.set_speed_limit(0.2)
    assert "speed limit" in drive.run((3, 0), 2).reason
    assert {command.v for command in drive.commands} == {0.0}
