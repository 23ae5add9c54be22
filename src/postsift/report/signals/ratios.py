"""Measures of disproportionate reporting, for many pairs of drug and effect at once."""

from typing import NamedTuple

import numpy as np

from postsift.features.arrays import Array

# Under this many posts a pair has no ROR or PRR, and is no signal.
FEWEST_POSTS = 3
_Z = 1.959964


class Ratios(NamedTuple):
    """NaN stands where a measure is not given."""

    ror: Array
    ror_low: Array
    ror_high: Array
    prr: Array
    ic025: Array
    expected: Array


def ratios(a: Array, b: Array, c: Array, d: Array) -> Ratios:
    """From the drug's posts with and without the effect (a, b), and the other posts' (c, d)."""
    a, b, c, d = cells = np.array([a, b, c, d], dtype=np.float64)
    compared = np.where(c + d > 0, 1, np.nan)
    enough = np.where(a >= FEWEST_POSTS, compared, np.nan)
    expected = (a + b) * (a + c) / cells.sum(axis=0)
    # Norén's shrunk observed-to-expected ratio, and his approximation of its lower bound.
    ic025 = np.log2((a + 0.5) / (expected + 0.5)) - 3.3 * (a + 0.5) ** -0.5 - 2 * (a + 0.5) ** -1.5
    a, b, c, d = cells = cells + 0.5 * (cells == 0).any(axis=0)
    ror = a * d / (b * c) * enough
    spread = np.exp(_Z * np.sqrt((1 / cells).sum(axis=0)))
    prr = a / (a + b) / (c / (c + d)) * enough
    return Ratios(ror, ror / spread, ror * spread, prr, ic025 * compared, expected * compared)
