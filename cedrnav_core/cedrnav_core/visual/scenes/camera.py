"""An RGB-D camera in a room, rendered without a display by MuJoCo."""

import math
import os
from functools import cache
from typing import Any

import numpy as np

from cedrnav_core.embodiment.sensor import Mount, Sensor
from cedrnav_core.geometry.planar import Pose
from cedrnav_core.sensing.readings import Depth
from cedrnav_core.sim.sensors import Noise
from cedrnav_core.support.errors import InputError
from cedrnav_core.visual.extra import needs_extra
from cedrnav_core.visual.scenes.rooms import Room
from cedrnav_core.visual.scenes.textures import texture_png

_NEAR_M, _FAR_M, _CEILING_M = 0.02, 40.0, 2.4
_MATERIALS = 6


@cache
def _mujoco() -> tuple[Any, Any]:
    """The module, and the one OpenGL context that all rooms share."""
    os.environ.setdefault("MUJOCO_GL", "egl")
    os.environ.setdefault("LP_NUM_THREADS", "0")  # Mesa's threads cost more than such frames do
    try:
        with needs_extra():
            import mujoco
        return mujoco, mujoco.GLContext(16, 16)
    except (ImportError, AttributeError, RuntimeError) as error:
        raise InputError(
            f"MuJoCo cannot render ({error}); run: apt install libegl1 libegl-mesa0 libopengl0"
        ) from error


class Camera:
    def __init__(
        self,
        room: Room,
        sensor: Sensor,
        patterns: tuple[str, ...],
        noise: Noise,
        rng: np.random.Generator,
    ) -> None:
        self._sensor, self._noise, self._rng = sensor, noise, rng
        self._focal = sensor.beams / 2 / math.tan(math.radians(sensor.fov_deg) / 2)
        rows = sensor.beams * 3 // 4
        if sensor.elevation_deg is not None:
            rows = round(2 * self._focal * math.tan(math.radians(np.ptp(sensor.elevation_deg)) / 2))
        self._shape = (rows, sensor.beams)
        mujoco, gl = _mujoco()
        textures = {f"{i}.png": texture_png(rng, patterns) for i in range(_MATERIALS)}
        model = mujoco.MjModel.from_xml_string(self._describe(room), textures)
        data = mujoco.MjData(model)
        mujoco.mj_forward(model, data)
        self._scene, view = mujoco.MjvScene(model, model.ngeom + 1), mujoco.MjvCamera()
        view.type, view.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, 0
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(model, data, mujoco.MjvOption(), None, view, everything, self._scene)
        gl.make_current()
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)

    def shoot(self, t: float, pose: Pose) -> Depth:
        mujoco, sensor, sway_rad = _mujoco()[0], self._sensor, self._noise.sway_rad
        roll, pitch = sway_rad / 2 * math.sin(5.3 * t), sway_rad * math.sin(11 * t)
        body = Mount(roll=roll, pitch=pitch, yaw=pose[2]).rotation()
        axes = body @ sensor.mount.rotation()
        for eye in self._scene.camera:
            eye.pos[:] = body @ sensor.mount[:3] + (pose[0], pose[1], 0.0)
            eye.forward[:], eye.up[:] = axes[:, 0], axes[:, 2]
        rows, columns = self._shape
        colour, buffer = np.empty((rows, columns, 3), np.uint8), np.empty(self._shape, np.float32)
        window = mujoco.MjrRect(0, 0, columns, rows)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        mujoco.mjr_render(window, self._scene, self._context)
        mujoco.mjr_readPixels(colour, buffer, window, self._context)

        depth_m = _NEAR_M / (1 - buffer[::-1] * (1 - _NEAR_M / _FAR_M))
        valid = (sensor.range_min < depth_m) & (depth_m < min(sensor.range_max, _FAR_M - 1))
        valid &= self._rng.random(self._shape, np.float32) >= self._noise.dropout_share
        depth_m += self._noise.range_m * self._rng.standard_normal(self._shape, np.float32)
        image_mm = np.where(valid, 1000 * depth_m + 0.5, 0).astype(np.uint16)
        centre = (columns - 1) / 2, (rows - 1) / 2
        return Depth(image_mm, self._focal, self._focal, *centre, colour=colour[::-1].copy())

    def _describe(self, room: Room) -> str:
        rng, (rows, columns), half_m = self._rng, self._shape, _CEILING_M / 2
        solids = []
        for x0, y0, x1, y1, radius in room.world.shapes:
            place = ((x0 + x1) / 2, (y0 + y1) / 2, half_m, math.atan2(y1 - y0, x1 - x0))
            wall = (math.hypot(x1 - x0, y1 - y0) / 2, 0.001, half_m)
            solids.append(
                ("cylinder", place, (radius, half_m, 0)) if radius else ("box", place, wall)
            )
        for x, y, yaw, along, across, low, top in room.blocks:
            solids.append(("box", (x, y, (low + top) / 2, yaw), (along, across, (top - low) / 2)))
        geoms = "".join(
            f'<geom type="{kind}" pos="{x} {y} {z}" euler="0 0 {yaw}" size="{a} {b} {c}" '
            f'material="m{1 + index // 4 % (_MATERIALS - 1)}"/>'
            for index, (kind, (x, y, z, yaw), (a, b, c)) in enumerate(solids)
        )
        assets = "".join(
            f'<texture name="t{i}" type="{"cube" if i else "2d"}" file="{i}.png"/>'
            f'<material name="m{i}" texture="t{i}" texuniform="{"false" if i else "true"}" '
            'specular="0"/>'
            for i in range(_MATERIALS)
        )
        (light_x, light_y), glow = rng.uniform(-1, 1, 2), f"{rng.uniform(0.35, 0.6)} " * 3
        return f"""<mujoco><compiler angle="radian"/><statistic extent="1"/>
            <default><geom contype="0" conaffinity="0"/></default>
            <visual><global offwidth="{columns}" offheight="{rows}"/>
              <quality shadowsize="0" offsamples="0" numslices="20" numstacks="1" numquads="1"/>
              <map znear="{_NEAR_M}" zfar="{_FAR_M}"/>
              <headlight ambient="{glow}" diffuse="0 0 0" specular="0 0 0"/></visual>
            <asset>{assets}</asset>
            <worldbody><light directional="true" castshadow="false" dir="{light_x} {light_y} -1"/>
              <camera fovy="{math.degrees(2 * math.atan(rows / 2 / self._focal))}"/>
              <geom type="plane" size="20 20 1" material="m0"/>{geoms}</worldbody></mujoco>"""
