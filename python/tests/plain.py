"""The plain model in NumPy and Python integers, written from the manual. It shares no code."""

import unicodedata

import numpy as np
import xxhash

WORD = 2**64 - 1


def step(ring):
    return np.roll(ring, 1, axis=-1) ^ np.roll(ring, -1, axis=-1)


def expand(seeds, dim):
    rows = [np.asarray(seeds, np.uint8)]
    while len(rows) * rows[0].shape[-1] < dim:
        rows.append(step(rows[-1]))
    return np.concatenate(rows, axis=-1)[..., :dim]


def distances(queries, items):
    return (queries[:, None] != items[None]).sum(-1)


def mix(x):
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 & WORD
    x = (x ^ x >> 27) * 0x94D049BB133111EB & WORD
    return x ^ x >> 31


def stream(state, index):
    return mix((state + (index + 1) * 0x9E3779B97F4A7C15) & WORD)


def cells(number, count):
    return np.array([number >> at & 1 for at in range(count)], np.uint8)


def random_seed(key, index, count):
    keys = [stream(mix(key), at) for at in range(7)]
    width = min(count - 1, 128)
    low_bits, high_bits = (width + 1) // 2, width // 2

    def network(number):
        high, low = divmod(number, 2**low_bits)
        for at in range(0, 6, 2):
            high ^= mix(low ^ keys[at]) % 2**high_bits
            low ^= mix(high ^ keys[at + 1]) % 2**low_bits
        return high << low_bits | low

    number, hashed = network(index + 1) or network(0), stream(keys[6], index)
    number |= sum(stream(hashed, word) << 64 * word for word in range(2, count // 64 + 1))
    return cells(number % 2 ** (count - 1), count) ^ (hashed & 1)


def name_seed(key, name, count):
    text = unicodedata.normalize("NFC", name).encode()
    parts = (
        xxhash.xxh3_128_intdigest(text, stream(mix(key), at)) for at in range(count // 128 + 1)
    )
    return cells(sum(part << 128 * at for at, part in enumerate(parts)), count)


def resonate(query, books, iterations, least_squares=False, in_turn=True):
    """The similarities of each codebook at each iteration. Everything is in signs."""

    def sign(sums):
        return np.where(sums < 0, -1.0, 1.0)

    estimates, trace = [sign(book.sum(0)) for book in books], [[] for _ in books]
    for _ in range(iterations):
        seen = estimates if in_turn else list(estimates)
        for at, book in enumerate(books):
            unbound = query * np.prod(seen, axis=0) * seen[at]
            trace[at].append(book @ unbound / len(query))
            weights = np.linalg.pinv(book.T) @ unbound if least_squares else book @ unbound
            estimates[at] = sign(weights @ book)
    return [np.array(each) for each in trace]
