# The robot that drives the source demonstrations, from section V-A of the CeDR-Nav paper.
name: source
footprint: {front: 0.21, rear: 0.21, left: 0.165, right: 0.165}
limits:
  v_max: 0.5
  v_reverse: 0.25  # unverified: not in the paper
  w_max: 1.5708
  accel: 2.0  # unverified: not in the paper
  angular_accel: 6.0  # unverified: not in the paper
latency: 0.0  # unverified: not in the paper
sensors:
  - {type: laser, fov_deg: 360, beams: 1667, range_max: 20.0}
