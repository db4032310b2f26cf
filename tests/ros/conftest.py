import pytest
from stack import FIRST_START_S, Bench, Stack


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
