"""Hold a Morse code tree in one vector. Decoding follows a path; encoding finds one."""

import rule90 as r9

morse = {"e": ".", "t": "-", "a": ".-", "n": "-.", "s": "...", "o": "---", "r": ".-.", "d": "-.."}
to_turns, to_marks = str.maketrans(".-", "LR"), str.maketrans("LR", ".-")
letters = r9.Codebook.from_names(list("abcdefghijklmnopqrstuvwxyz"))
tree = r9.Tree(letters, {marks.translate(to_turns): letter for letter, marks in morse.items()})

print(tree.get("LRL").names)
for letter in "dq":
    path = tree.find(letter).path
    print(letter, "is not in the tree" if path is None else path.translate(to_marks))
