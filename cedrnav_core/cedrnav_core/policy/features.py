"""The policy's input: one byte a feature, made by the same code in training and in driving."""

import math
from typing import Literal, NamedTuple

import numpy as np

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.geometry.footprint import edge_ranges, unit_vectors
from cedrnav_core.geometry.planar import clamp, length
from cedrnav_core.geometry.polar import BEARINGS_RAD, BIN_RAD, BINS
from cedrnav_core.policy.free_travel import (
    ARC_LANES,
    ARC_LEVELS,
    ARCS,
    LEVELS,
    LINE_LANES,
    arc_table,
    level_of,
    line_length,
    line_table,
)
from cedrnav_core.support.compiled import Array, kernel

# "sectors" is clearance by sector, the goal and the velocity. "free_travel" has fewer sectors,
# and in place of the velocity, how far the body can drive on arcs and gain on straight lines.
FeatureSet = Literal["sectors", "free_travel"]
_LINES = 36
_GOAL_FEATURES = 6
_LINE_DIRECTIONS = unit_vectors(BEARINGS_RAD.reshape(_LINES, -1).mean(axis=1))


class Encoder(NamedTuple):
    """What the feature function needs to know about one robot."""

    size: int
    sectors: int
    with_free_travel: bool
    radius_m: float
    v_max: float
    w_max: float
    edges_m: Array
    arcs: Array
    lines: Array


def encoder_for(robot: Robot, feature_set: FeatureSet) -> Encoder:
    footprint = robot.footprint.shape()
    with_free_travel = feature_set == "free_travel"
    sectors = 60 if with_free_travel else 90
    return Encoder(
        size=sectors + _GOAL_FEATURES + (ARCS + _LINES + 1 if with_free_travel else 2),
        sectors=sectors,
        with_free_travel=with_free_travel,
        radius_m=footprint.turning_radius_m,
        v_max=robot.limits.v_max,
        w_max=robot.limits.w_max,
        edges_m=edge_ranges(footprint, BEARINGS_RAD).astype(np.float32),
        arcs=arc_table(footprint),
        lines=line_table(),
    )


@kernel
def encode(encoder: Encoder, ranges_m: Array, goals_m: Array, velocities: Array) -> Array:
    """Features (T, size) of polar scans (T, BINS), goals (T, 2) and velocities (T, 2)."""
    features = np.empty((len(ranges_m), encoder.size), np.uint8)
    for i in range(len(features)):
        goal_x, goal_y = goals_m[i, 0] / encoder.radius_m, goals_m[i, 1] / encoder.radius_m
        _clearances(encoder, ranges_m[i], features[i, : encoder.sectors])
        _goal(goal_x, goal_y, features[i, encoder.sectors :])
        rest = features[i, encoder.sectors + _GOAL_FEATURES :]
        if encoder.with_free_travel:
            _free_travel(encoder, ranges_m[i], goal_x, goal_y, rest)
        else:
            rest[0] = _signed_byte(velocities[i, 0] / encoder.v_max)
            rest[1] = _signed_byte(velocities[i, 1] / encoder.w_max)
    return features


@kernel
def _signed_byte(share: float) -> int:
    return int(128 + 127 * clamp(share, -1.0, 1.0))


@kernel
def _clearances(encoder: Encoder, scan_m: Array, out: Array) -> None:
    width, half_close_m = BINS // len(out), encoder.radius_m / 2
    for sector in range(len(out)):
        gap_m = math.inf
        for index in range(sector * width, (sector + 1) * width):
            gap_m = min(gap_m, scan_m[index] - encoder.edges_m[index])
        out[sector] = 255 * half_close_m / (max(gap_m, 0) + half_close_m)


@kernel
def _goal(x: float, y: float, out: Array) -> None:
    """The goal is in turning radii. Beyond 30, only its direction counts."""
    distance, bearing = min(length(x, y), 30.0), math.atan2(y, x)
    out[0], out[1] = _signed_byte(math.cos(bearing)), _signed_byte(math.sin(bearing))
    out[2], out[3] = _signed_byte(bearing / math.pi), _signed_byte(math.tanh(3 * bearing))
    out[4], out[5] = 255 * 2 / (distance + 2), 255 * distance / 30


@kernel
def _free_travel(encoder: Encoder, scan_m: Array, goal_x: float, goal_y: float, out: Array) -> None:
    levels = np.empty(BINS, np.int32)
    for index in range(BINS):
        levels[index] = level_of(scan_m[index], encoder.radius_m)
    arcs, padded = np.zeros(ARC_LANES, np.uint8), np.zeros(BINS + LINE_LANES, np.uint8)
    for index in range(BINS):
        if levels[index] < ARC_LEVELS:
            _raise_to(arcs, encoder.arcs[index, levels[index]])
        if levels[index] < LEVELS - 1:
            _raise_to(padded[index : index + LINE_LANES], encoder.lines[levels[index]])
    half = LINE_LANES // 2
    lines = padded[half : half + BINS]
    _raise_to(lines[BINS - half :], padded[:half])
    _raise_to(lines[:half], padded[half + BINS :])
    for arc in range(ARCS):
        out[arc] = arcs[arc]

    to_goal = length(goal_x, goal_y) + 1e-6
    distance, width = min(to_goal, 30.0), BINS // _LINES
    for line in range(_LINES):
        cos = (_LINE_DIRECTIONS[line, 0] * goal_x + _LINE_DIRECTIONS[line, 1] * goal_y) / to_goal
        closeness = 255
        for index in range(line * width, (line + 1) * width):
            closeness = min(closeness, lines[index])
        travel = clamp(distance * cos, 0.0, line_length(closeness))
        remaining = math.sqrt(max(distance**2 + travel**2 - 2 * distance * travel * cos, 0.0))
        out[ARCS + line] = 255 * clamp((distance - remaining) / min(distance, 12.0), 0.0, 1.0)
    between = int((math.atan2(goal_y, goal_x) + math.pi) / BIN_RAD + 0.5)
    straight = line_length(max(lines[between % BINS], lines[between - 1]))
    out[ARCS + _LINES] = 255 * min(straight / distance, 1.0)


@kernel
def _raise_to(values: Array, others: Array) -> None:
    for i in range(len(values)):
        values[i] = max(values[i], others[i])
