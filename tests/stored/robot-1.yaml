# Every field of the robot YAML, as first released.
name: stored trolley
footprint: "[[0.55, 0.25], [-0.2, 0.3], [-0.2, -0.3], [0.55, -0.25]]"
height: 1.1
step_height: 0.03
kinematics: differential
limits:
  v_max: 1.2
  v_reverse: 0.4
  w_max: 1.5
  accel: 1.0
  decel: 2.0
  angular_accel: 2.5
  v_deadband: 0.02
  w_deadband: 5e-2
latency: 0.15
sensors:
  - {type: laser, name: front, topic: scan, x: 0.45, roll: 3.14, fov_deg: 270, beams: 0x438}
  - {type: cloud, frame: livox_frame, y: -0.1, z: 0.9, pitch: 0.2, elevation_deg: [-7, 52]}
  - {type: depth, z: 0.6, yaw: 3.14, range_min: 0.3, range_max: 6}
