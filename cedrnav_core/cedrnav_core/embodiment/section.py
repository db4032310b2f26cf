"""A section of the robot YAML, with advice for keys brought from Nav2 or a data sheet."""

from cedrnav_core.support.yaml_file import Section

_SIDES = "give front, rear, left and right under 'footprint', each from the drive centre"
_OWN_FILE = "this is a ROS parameter file; copy its footprint and limits into a robot YAML"

_ADVICE = {
    "length": _SIDES,
    "width": _SIDES,
    "back": "call it 'rear'",
    "robot_radius": "write `footprint: {radius: ...}`",
    "footprint_padding": "leave it out, since the shield keeps its own margin",
    **dict.fromkeys(("/**", "ros__parameters", "amcl", "local_costmap"), _OWN_FILE),
    **{
        theirs: f"call it '{ours}', under 'limits'"
        for ours, names in {
            "v_max": ("max_vel_x", "vx_max"),
            "v_reverse": ("min_vel_x", "vx_min"),
            "w_max": ("max_vel_theta", "wz_max"),
            "accel": ("acc_lim_x", "ax_max"),
            "decel": ("decel_lim_x", "ax_min"),
            "angular_accel": ("acc_lim_theta", "az_max"),
        }.items()
        for theirs in names
    },
}


class RobotSection(Section):
    @classmethod
    def _key_advice(cls, name: str) -> str:
        return _ADVICE.get(name) or super()._key_advice(name)
