"""Train readouts on a small memory: one for past symbols, and one for a moving average."""

import numpy as np
import rule90 as r9

rng = np.random.default_rng(0)
digits, fresh = rng.integers(10, size=(2, 10_000))
memory = r9.SequenceMemory(r9.Codebook.random(10, dim=300, seed=1), clip=3)

delays = [5, 10, 15]
for delay, accuracy in zip(delays, memory.train(digits, delays), strict=True):
    theory = r9.recall_accuracy(memory.dim, 10, delay, memory.clip, seeded=True)
    print(f"delay {delay}: trained {accuracy:.0%}, codebook {theory:.0%}")

window = np.ones(5) / 5
memory.fit(digits, np.convolve(digits, window)[: len(digits)], washout=len(window))
match = np.corrcoef(memory.run(fresh)[:, 0], np.convolve(fresh, window)[: len(fresh)])[0, 1]
print(f"moving average: correlation {match:.1f}")
