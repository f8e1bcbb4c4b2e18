"""Compare texts by their trigrams, and continue one."""

import rule90 as r9

letters = r9.Codebook.from_names(list("abcdefghijklmnopqrstuvwxyz "))
texts = ["the quick brown fox", "a quick brown dog", "pack my bag with jam"]
fox, dog, jam = (r9.Ngrams(letters, list(text), n=3) for text in texts)

closer = r9.hamming(fox.vector, dog.vector) < r9.hamming(fox.vector, jam.vector)
print(f"the fox is more like the {'dog' if closer else 'jam'}")
print(f"after 'br' comes '{fox.after(['b', 'r']).names}'")
