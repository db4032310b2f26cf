# One of the five bodies in Table I of the CeDR-Nav paper.
footprint: {front: 0.3, rear: 0.3, left: 0.3, right: 0.3}
limits: {v_max: 2.0, v_reverse: 0.5, w_max: 1.5708, accel: 3.0, angular_accel: 6.0}
latency: 0.0
