# Clearpath Jackal as the BARN challenge simulates it, wheels included.
name: jackal
footprint: {front: 0.229, rear: 0.229, left: 0.2078, right: 0.2078}
height: 0.40  # unverified
step_height: 0.05  # unverified
limits:
  v_max: 2.0
  v_reverse: 0.5  # unverified: our choice, as the laser does not see behind
  w_max: 4.0
  accel: 20.0  # the controller's limit; tyres on a real floor give less
  angular_accel: 25.0
latency: 0.1  # unverified
sensors:
  - type: laser
    x: 0.055
    z: 0.30  # unverified
    fov_deg: 270
    beams: 720
    range_min: 0.1
    range_max: 30.0
