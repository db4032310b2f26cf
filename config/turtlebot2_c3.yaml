# TurtleBot2 with a load out behind: TB2-C3 in Table IV of the CeDR-Nav paper.
name: turtlebot2_c3
footprint: {front: 0.3, rear: 0.7, left: 0.2, right: 0.2}
height: 0.60  # unverified: depends on the payload
step_height: 0.012  # unverified
limits:
  v_max: 0.7
  v_reverse: 0.25  # unverified: our choice, as the laser does not see behind
  w_max: 1.9  # the base reaches 3.14, but its gyro worsens above 110 degrees a second
  accel: 1.0  # unverified
  angular_accel: 3.0  # unverified
latency: 0.1  # unverified
sensors:
  - type: laser  # Hokuyo UTM-30LX
    topic: scan
    frame: laser
    x: 0.0  # as in the paper
    z: 0.30  # unverified
    fov_deg: 270
    beams: 1081
    range_min: 0.1  # unverified
    range_max: 30.0  # unverified
