"""The figures of the CeDR-Nav paper. Rates are in per cent."""

# Table I: success, collision and time-out for each body, smallest first.
TABLE_I = {
    "open": ((94, 0, 6), (93, 1, 6), (91, 0, 9), (96, 0, 4), (91, 1, 8)),
    "clutter": ((100, 0, 0), (95, 0, 5), (95, 1, 4), (100, 0, 0), (94, 0, 6)),
}
# Table II: success, collision, time-out and score.
TABLE_II = {
    "DWA": (53.00, 6.00, 41.00, 0.2650),
    "E-Band": (55.00, 12.67, 32.33, 0.2750),
    "E2E": (50.67, 49.00, 0.33, 0.2533),
    "DRL-DCLP": (84.00, 6.67, 9.33, 0.4200),
    "CeDR-Nav": (86.33, 3.00, 10.67, 0.4313),
}
# Table III: success for each body.
TABLE_III = {
    "No recasting": (58.00, 61.00, 29.00, 61.33, 30.00),
    "All at λ_ref": (93.33, 90.33, 81.33, 86.67, 69.33),
    "Admitted at 1.5": (96.00, 97.00, 96.00, 96.00, 96.00),
    "Plain MLP": (93.33, 94.33, 93.67, 94.67, 94.33),
    "Scaled at deployment": (91.67, 87.33, 52.67, 70.00, 43.67),
    "Full": (100.00, 95.00, 95.00, 100.00, 94.00),
}
# Tables V and VI. Every one of ten trials succeeded. Each pair is a mean and a deviation.
TABLE_V_PATH_M = {
    "turtlebot2_c1": (3.56, 0.11),
    "turtlebot2_c2": (5.38, 0.46),
    "turtlebot2_c3": (3.94, 0.55),
    "turtlebot2_c4": (3.83, 0.48),
}
TABLE_VI_PATH_M_AND_TIME_S = {
    ("go2", False): ((3.92, 0.69), (16.19, 4.34)),
    ("go2_cargo", False): ((5.48, 0.14), (15.31, 1.29)),
    ("go2_cargo", True): ((5.62, 0.14), (15.28, 1.10)),  # with the pedestrian
    ("k1", False): ((5.10, 0.32), (14.39, 1.31)),
}
# Section V-D: 150,000 updates on an RTX 4090, by the number of bodies.
TRAINING_S = {1: 12.15, 5: 61.0}
