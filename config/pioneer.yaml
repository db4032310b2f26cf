# Pioneer 2 with a SICK laser, as in the Intel Research Lab log of the Radish collection.
name: pioneer
footprint: {front: 0.17, rear: 0.27, left: 0.19, right: 0.19}  # unverified
height: 0.45  # unverified
limits:
  v_max: 0.5  # unverified
  w_max: 1.5  # unverified
  accel: 0.8  # unverified
  angular_accel: 2.0  # unverified
latency: 0.1  # unverified
sensors:
  - type: laser
    x: 0.0  # as in the log
    z: 0.30  # unverified
    fov_deg: 180
    beams: 180
    range_max: 50.0  # unverified
