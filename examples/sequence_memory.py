"""Keep the end of a long text in one vector, and read it back."""

import numpy as np
import rule90 as r9

letters = list("abcdefghijklmnopqrstuvwxyz ")
plan = r9.plan_memory(alphabet=len(letters), length=20, accuracy=0.999)
print(f"{plan.dim} cells at a clip of {plan.clip}, in {plan.state_bytes} bytes")

memory = r9.SequenceMemory(r9.Codebook.from_names(letters, dim=plan.dim), clip=plan.clip)
memory.push(np.random.default_rng(0).integers(len(letters), size=1_000_000))
memory.push(list("the last few letters"))

recalled = memory.last(20)
print("".join(recalled.names))
print(f"the least sure has a chance of {recalled.confidence.min():.3f}")
