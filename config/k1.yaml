# Booster K1 humanoid, with the footprint in Table IV of the CeDR-Nav paper.
name: k1
footprint: {front: 0.45, rear: 0.45, left: 0.35, right: 0.35}
height: 1.0  # unverified
step_height: 0.08  # unverified
limits:
  v_max: 1.0  # the cap in the vendor's demo
  v_reverse: 0.3  # unverified: our choice, as the camera does not see behind
  w_max: 1.2  # the cap in the vendor's demo
  accel: 1.0  # unverified
  angular_accel: 2.0  # unverified
  v_deadband: 0.3  # unverified: a tuning value in the vendor's demo
  w_deadband: 0.25  # unverified: likewise
latency: 0.1  # unverified
sensors:
  - type: depth  # the stereo camera in the head
    topic: StereoNetNode/stereonet_depth
    x: 0.0  # as in the paper
    z: 0.87  # unverified
    pitch: 0.45  # unverified: the head moves
    fov_deg: 105  # unverified: derived from the demo's intrinsics
    elevation_deg: [-47.35, 47.35]  # unverified: likewise
    beams: 544  # image columns
    range_min: 0.2  # unverified
    range_max: 6.0  # unverified
