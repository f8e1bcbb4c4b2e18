"""Hold a tune in one vector, and read it by position."""

import rule90 as r9

notes = r9.Codebook.from_names(["do", "re", "mi", "fa", "sol"])
tune = r9.Sequence(notes, ["mi", "mi", "fa", "sol", "sol", "fa", "mi", "re"])

print(tune[3].names)
print(*tune[:].names)
