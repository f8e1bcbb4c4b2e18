"""Hold a set in one vector, and read it after a fifth of the bits have flipped."""

import rule90 as r9

foods = r9.Codebook.from_names(["fig", "kale", "leek", "pear", "plum", "rice"])
fruit = r9.Set(foods, ["plum", "fig", "pear"])
print("kale" in fruit)

received = r9.Set.from_vector(foods, r9.flip(fruit.vector, 0.2, seed=1))
print(list(received))
