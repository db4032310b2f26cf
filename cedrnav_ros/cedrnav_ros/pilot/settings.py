"""The policy node's parameters."""

from pydantic import Field

from cedrnav_ros.parameters import Parameters


class Settings(Parameters):
    robot: str = ""
    """A robot YAML, or a shipped name. By default, the robot stored in the policy."""
    policy: str = ""
    """A policy file, or a shipped name. By default, a shipped one that fits, or a new one."""
    loads: str = ""
    """Policies for other footprints, separated by commas, to swap in without training."""
    trainer_python: str = ""
    """The Python that trains new policies, which needs torch. By default, this one."""
    colour_topic: str = "color/image_raw"
    """For a visual model: a colour Image, or a CompressedImage if it ends in /compressed."""
    odom_topic: str = "odom"
    """The nav_msgs/Odometry topic."""
    odometry_sensor: str = ""
    """The sensor that odometry tracks, from where it started, as FAST-LIO's does."""
    base_frame: str = ""
    """The frame at the drive centre. By default, the odometry's child frame."""
    map_frame: str = "map"
    """Goals in this frame follow localisation; all others are fixed on receipt."""
    mounts_from_tf: bool = True
    """Take each sensor's mount from TF where it has one, and else from the robot YAML."""
    head_pose_topic: str = ""
    """A geometry_msgs/Pose whose orientation turns the first sensor, as K1's head does."""
    stamped_cmd_vel: bool = False
    """Use TwistStamped on cmd_vel and cmd_vel_teleop."""
    nav2_actions: bool = True
    """Serve Nav2's actions, if nav2_msgs is installed."""
    goal_tolerance: float = Field(0.2, ge=0.01, le=10)
    """Metres from the goal that count as there."""
    heading_tolerance: float = Field(0.15, ge=0.01, le=3.15)
    """Radians from the goal's heading that count as there. At 3.15, headings are ignored."""
    input_timeout: float = Field(0.4, ge=0.05, le=0.5)
    """Seconds without a sensor or odometry message before the robot stops."""
    map_timeout: float = Field(2.0, ge=0.1, le=3600)
    """Seconds that the transform from the map frame may be old."""
    fault_timeout: float = Field(15.0, ge=0, le=3600)
    """Seconds that a fault may last before the goal is given up."""
    shadow: bool = False
    """Run everything and command nothing. What it would send goes to ~/shadow_cmd_vel."""
    keep_out_topic: str = Field("keepout_filter_mask", min_length=1)
    """Nav2's keep-out mask, unless a CostmapFilterInfo names another."""
    require_keep_out: bool = False
    """Never drive without a keep-out mask, even if nothing has announced one."""
    speed_limit_topic: str = Field("speed_limit", min_length=1)
    """The nav2_msgs/SpeedLimit topic."""
    record_incidents: bool = True
    """Save the last 30 s on a fault, a block, a bumper press, an e-stop or a request."""
    incident_folder: str = ""
    """Where to save them. By default, in ~/.ros/cedrnav/incidents."""
    incident_disk_mb: float = Field(500.0, ge=10, le=1e7)
    """The most disk space that they may take together."""
