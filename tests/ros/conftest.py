import os

import pytest
from stack import FIRST_START_S, Bench, Stack

# /clock and /diagnostics are in no namespace, so tests that run side by side need a domain each.
os.environ["ROS_DOMAIN_ID"] = os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")


@pytest.fixture
def stack():
    with Stack() as started:
        yield started


@pytest.fixture
def on_blocks(stack):
    """Starts a policy node on a `Bench`, and returns the bench once the node is ready."""

    def start(bench=None, **parameters):
        bench = bench or Bench(stack)
        stack.start("policy_node", {"robot": "turtlebot2"} | parameters)
        stack.until("idle", timeout_s=FIRST_START_S)
        return bench

    return start
