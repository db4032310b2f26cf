"""`cedrnav train`, as a whole process, against the paper's 150,000 updates in fp32 JAX."""

import statistics
import tempfile
import time

from process import timed

UPDATES, BATCH, PAIRS, COMPONENTS, SIGMA = 150_000, 512, 1_500_000, 5, 0.15
WIDTHS = (98, 256, 256, 3 * COMPONENTS)
FLEET = ("jackal", "k1", "go2", "turtlebot2", "turtlebot2_c1")


def papers_updates_s() -> float:
    """The updates alone, in one compiled loop, without start-up, data or compilation."""
    import jax
    import jax.numpy as jnp

    key = jax.random.key(0)
    states, actions = (
        jax.random.normal(key, (PAIRS, WIDTHS[0])),
        jax.random.uniform(key, (PAIRS, 2)),
    )
    shapes = zip(WIDTHS, WIDTHS[1:], strict=False)  # noqa: RUF007
    layers = [
        (jax.random.normal(key, shape) / shape[0] ** 0.5, jnp.zeros(shape[1])) for shape in shapes
    ]

    def loss(layers, values, targets):
        for weight, bias in layers[:-1]:
            values = jax.nn.relu(values @ weight + bias)
        outputs = (values @ layers[-1][0] + layers[-1][1]).reshape(BATCH, COMPONENTS, 3)
        errors = ((outputs[..., 1:] - targets[:, None]) ** 2).sum(axis=-1)
        return -jax.nn.logsumexp(
            jax.nn.log_softmax(outputs[..., 0]) - errors / (2 * SIGMA**2), axis=1
        ).mean()

    @jax.jit
    def run(layers, states, actions, updates):
        def update(step, carried):
            layers, mean, square = carried
            rows = jax.random.randint(jax.random.fold_in(key, step), (BATCH,), 0, PAIRS)
            gradient = jax.grad(loss)(layers, states[rows], actions[rows])
            mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, gradient)
            square = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g * g, square, gradient)
            rate = 3e-4 * jnp.sqrt(1 - 0.999 ** (step + 1)) / (1 - 0.9 ** (step + 1))
            layers = jax.tree.map(
                lambda p, m, s: p - rate * m / (jnp.sqrt(s) + 1e-8), layers, mean, square
            )
            return layers, mean, square

        zeros = jax.tree.map(jnp.zeros_like, layers)
        return jax.lax.fori_loop(0, updates, update, (layers, zeros, zeros))[0]

    jax.block_until_ready(run(layers, states, actions, 1))
    start = time.perf_counter()
    jax.block_until_ready(run(layers, states, actions, UPDATES))
    return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        timed(folder, "train", "go2")  # it fills the caches
        train_s = statistics.median(timed(folder, "train", name)[0] for name in FLEET)
    print(f"`cedrnav train`, median of five robots: {train_s:.1f} s", flush=True)
    paper_s = papers_updates_s()
    print(f"The paper's updates: {paper_s:.0f} s, {paper_s / train_s:.1f} times `cedrnav train`")


if __name__ == "__main__":
    main()
