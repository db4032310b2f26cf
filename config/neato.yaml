# Neato robot vacuum, as driven in the public Olin College recordings.
name: neato
footprint: {radius: 0.165}  # unverified: half its width; the real front is square
height: 0.10  # unverified
step_height: 0.015  # unverified
limits:
  v_max: 0.3  # unverified: the most that its odometry shows
  v_reverse: 0.3  # unverified
  w_max: 2.4  # unverified: both wheels at that speed
  accel: 1.0  # unverified
  angular_accel: 4.0  # unverified
latency: 0.2  # unverified
sensors:
  - type: laser  # the mount and ranges are those in the recordings
    topic: scan
    x: -0.084
    z: 0.089
    yaw: 3.14159
    beams: 360
    range_max: 5.0
