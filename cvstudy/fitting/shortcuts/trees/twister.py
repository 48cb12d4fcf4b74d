"""The numbers that `numpy.random.RandomState(seed)` gives, from the Mersenne Twister.

A stream is its state as seeded, its state now, and the place of its next word.
"""

from cvstudy.fitting.shortcuts.trees.native import Pointer, large_step, shifted, step

WORDS, MIDDLE = 624, 397
PLACE = 2 * WORDS
STREAM_LENGTH = PLACE + 1
# scikit-learn draws the seeds of trees below this.
SEED_BOUND = 2**31 - 1


@large_step
def seed_stream(stream: Pointer, seed: int) -> None:
    for at in range(WORDS):
        stream[at] = seed
        seed = (1812433253 * (seed ^ (seed >> 30)) + at + 1) & 0xFFFFFFFF
    rewind(stream)


@step
def rewind(stream: Pointer) -> None:
    for at in range(WORDS):
        stream[WORDS + at] = stream[at]
    stream[PLACE] = 0


@step
def _word(stream: Pointer) -> int:
    state, at = shifted(stream, WORDS), stream[PLACE]
    following = stream[PLACE] = at + 1 if at + 1 < WORDS else 0
    middle = at + MIDDLE if at + MIDDLE < WORDS else at + MIDDLE - WORDS
    joined = (state[at] & 0x80000000) | (state[following] & 0x7FFFFFFF)
    word: int = state[middle] ^ (joined >> 1) ^ (0x9908B0DF * (joined & 1))
    state[at] = word
    word ^= word >> 11
    word ^= (word << 7) & 0x9D2C5680
    word ^= (word << 15) & 0xEFC60000
    return word ^ (word >> 18)


@step
def uniform(stream: Pointer) -> float:
    high = _word(stream) >> 5
    return ((high << 26) + (_word(stream) >> 6)) / 2.0**53


@step
def next_seed(stream: Pointer) -> int:
    seed = SEED_BOUND
    while seed == SEED_BOUND:
        seed = _word(stream) & SEED_BOUND
    return seed


@large_step
def count_integers(stream: Pointer, bound: int, draws: int, counts: Pointer) -> None:
    """Count each value in `randint(bound, size=draws)`, which rejects low bits that are too large.

    Rejections are counted at `bound`, which spares a branch that no processor could predict.
    """
    mask = 0
    while mask < bound - 1:
        mask = 2 * mask + 1
    for value in range(bound + 1):
        counts[value] = 0
    while draws:
        value = min(_word(stream) & mask, bound)
        counts[value] += 1
        draws -= value < bound
