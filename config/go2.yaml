# Unitree Go2: Go2-C1 in Table IV of the CeDR-Nav paper.
name: go2
footprint: {front: 0.35, rear: 0.35, left: 0.155, right: 0.155}
height: 0.45  # unverified: standing, with the lidar
step_height: 0.08  # unverified
limits:
  v_max: 1.0  # unverified: our choice, well under the quoted 3.8
  v_reverse: 0.5  # unverified
  w_max: 1.57  # unverified: our choice, well under the quoted 4
  accel: 1.5  # unverified
  angular_accel: 3.0  # unverified
latency: 0.1  # unverified
sensors:
  - type: cloud  # Livox MID-360
    topic: livox/lidar
    frame: livox_frame
    x: 0.187  # as in the paper
    z: 0.40  # unverified: 0.08 above the body IMU, standing
    pitch: 0.227  # unverified: 13 degrees nose down; brackets differ
    fov_deg: 360
    elevation_deg: [-7, 52]  # unverified
    beams: 720  # our choice: bearings in the flattened scan
    range_min: 0.1  # unverified
    range_max: 20.0  # unverified
