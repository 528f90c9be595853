# A jitted JAX training step. Tuning is off, since it would add thousands of timed launches.
#
# imports jax
# environment XLA_PYTHON_CLIENT_PREALLOCATE=false XLA_FLAGS=--xla_gpu_autotune_level=0
# variant jitted correct same-output
import jax
import numpy as np

from support import print_checksum, run_variant

STEPS = 6
BATCH_SIZE = 32
FEATURES = 64
LEARNING_RATE = 0.5


def loss_of(layers: list[jax.Array], batch: jax.Array) -> jax.Array:
    encoder, decoder = layers
    return ((jax.numpy.tanh(batch @ encoder) @ decoder - batch) ** 2).mean()


@jax.jit
def step(layers: list[jax.Array], batch: jax.Array) -> tuple[list[jax.Array], jax.Array]:
    loss, gradients = jax.value_and_grad(loss_of)(layers, batch)
    return [layer - LEARNING_RATE * slope for layer, slope in zip(layers, gradients, strict=True)], loss


def train() -> bool:
    gpu = jax.devices("gpu")[0]
    generator = np.random.default_rng(0)

    def random_rows(rows: int, scale: float) -> jax.Array:
        return jax.device_put(generator.normal(0, scale, (rows, FEATURES)).astype(np.float32), gpu)

    layers = [random_rows(FEATURES, 0.1), random_rows(FEATURES, 0.1)]
    losses = []
    for _ in range(STEPS):
        layers, loss = step(layers, random_rows(BATCH_SIZE, 1))
        losses.append(loss)
    first, last = float(losses[0]), float(losses[-1])
    print_checksum(last)
    return last < first


if __name__ == "__main__":
    run_variant({"jitted": train})
