"""One seed for a whole run, and a separate stream for each of its parts."""

import numpy as np

from rmt._common.checks import whole_number


def independent_seeds(seed: int, count: int) -> list[int]:
    sequence = np.random.SeedSequence(whole_number("seed", seed))
    return sequence.generate_state(count, np.uint64).tolist()
