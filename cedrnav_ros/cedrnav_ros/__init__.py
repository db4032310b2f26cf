"""ROS 2 nodes round the cedrnav core: they convert messages, call it, and publish."""

import os

# One step's matrices are tiny, and idle BLAS threads would spin on the other cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
