"""A reader of saved files, from docs/formats.md alone. It shares no code with rule90."""

import json
import math
import re
import struct
import unicodedata

import numpy as np
import plain
import xxhash

TYPES = {"U8": "u1", "I8": "i1", "I16": "<i2", "U32": "<u4", "I64": "<i8", "U64": "<u8"}
TYPES |= {"F32": "<f4", "F64": "<f8"}


class File:
    """The settings as attributes, and the tensors by name."""

    def __init__(self, data):
        start = 8 + int.from_bytes(data[:8], "little")
        header = json.loads(data[8:start])
        envelope = json.loads(header.pop("__metadata__")["rule90"])
        blanked = data.replace(envelope["checksum"].encode(), b"0" * 16, 1)
        assert envelope["checksum"] == xxhash.xxh3_64_hexdigest(blanked)
        version = 2 if "order" in envelope["settings"] else 1
        is_scene = envelope["object"] == "scene_model"
        newer = {"rotate", "scales"} if is_scene else {"revision", "formats", "terms"}
        is_third = newer & {*envelope["settings"], *header}
        assert envelope["version"] == (3 if is_third else version)
        vars(self).update(envelope["settings"], object=envelope["object"], tensors={})
        for name, tensor in header.items():
            numbers = data[start:][slice(*tensor["data_offsets"])]
            numbers = np.frombuffer(numbers, TYPES[tensor["dtype"]])
            self.tensors[name] = numbers.reshape(tensor["shape"])

    def __contains__(self, name):
        return name in self.tensors

    def __getitem__(self, name):
        return self.tensors[name]

    def bits(self, name, count):
        return np.unpackbits(self[name], axis=1, count=count, bitorder="little")

    def nested(self, name):
        return items(File(self[name].tobytes()))

    def names(self):
        if "names" not in self:
            return None
        parts = np.split(self["names"], self["name_lengths"].cumsum()[:-1].astype(int))
        return [part.tobytes().decode() for part in parts]


def signs(bits):
    return 1 - 2 * np.asarray(bits, int)


def items(book, most=10):
    if book.kind == "stored":
        return book.bits("vectors", book.dim)
    cells = book.growth["seed_bits"]
    if book.kind == "procedural":
        seeds = [plain.random_seed(book.seed, at, cells) for at in range(min(most, book.len))]
    else:
        seeds = book.bits("seeds", cells)
    if book.growth["steps"] == "consecutive":
        return plain.expand(seeds, book.dim)
    rows, row, step = [seeds], seeds, 0
    while len(rows) * cells < book.dim:
        row, step = plain.step(row), step + 1
        if step.bit_count() == 1:
            rows.append(row)
    return np.hstack(rows)[:, : book.dim]


def memory_state(memory, more):
    """The state after `more` symbols."""
    state, symbols = memory["state"].astype(int), signs(memory.nested("codebook"))
    for symbol in more:
        state = np.clip(np.roll(state, 1) + symbols[symbol], -memory.clip, memory.clip)
    return state


def memory_scores(memory, state, delay):
    if not memory.delays:
        return signs(memory.nested("codebook")) @ np.roll(state, -delay) / np.linalg.norm(state)
    count, place = len(memory.delays), memory.delays.index(delay)
    weights = memory["trained_weights"].reshape(count, -1, len(state))[place]
    floor, noise, _ = memory["calibration"].reshape(count, 3)[place]
    return (weights @ state + memory["trained_bias"].reshape(count, -1)[place] - floor) / noise


def memory_outputs(memory, state):
    return memory["fitted_weights"].reshape(-1, len(state)) @ state + memory["fitted_bias"]


def chacha8(key, stream, block):
    start = np.frombuffer(b"expand 32-byte k" + struct.pack("<6Q", *key, block, stream), "<u4")
    rows = list(start.reshape(4, 4).copy())
    for turn in [-1, 1] * 4:
        for add, mixed, bits in [(0, 3, 16), (2, 1, 12), (0, 3, 8), (2, 1, 7)]:
            rows[add] = rows[add] + rows[add + 1]
            row = rows[mixed] ^ rows[add]
            rows[mixed] = row << bits | row >> 32 - bits
        rows = [np.roll(row, turn * at) for at, row in enumerate(rows)]
    return np.unpackbits((np.concatenate(rows) + start).view("u1"), bitorder="little")


def tree_path(tree, path, dim):
    key = plain.mix(tree.seed ^ 0x736568636E617262), 0, 0, 0
    turns = {
        letter: np.concatenate([chacha8(key, stream, at) for at in range(dim // 512 + 1)])[:dim]
        for stream, letter in enumerate("LR")
    }
    return np.bitwise_xor.reduce([np.roll(turns[turn], level) for level, turn in enumerate(path)])


def structure_sums(file):
    """The sum of the signs of a binary structure's terms, from its tensor `terms`."""
    book, numbers, sums = signs(file.nested("codebook")), file["terms"].tolist(), 0
    while numbers:
        count, item, length = numbers[:3]
        keys, numbers = numbers[3 : 3 + length], numbers[3 + length :]
        match file.kind, keys:
            case "record", [role]:
                term = signs(file.nested("roles"))[role] * np.roll(book[item], 1)
            case "graph", [node]:
                term = book[node] * np.roll(book[item], int(file.directed))
            case "state_machine", [state, token]:
                term = (
                    book[state]
                    * np.roll(signs(file.nested("tokens"))[token], 2)
                    * np.roll(book[item], 1)
                )
            case "sequence", [position]:
                term = np.roll(book[item], file.length - 1 - position)
            case _, []:
                term = book[item]
        sums += count * term
    start = 0
    for role, size in file["child_roles"].reshape(-1, 2).tolist() if "children" in file else []:
        child, start = File(file["children"][start : start + size].tobytes()), start + size
        vector = signs(child.bits("vector", book.shape[1])[0])
        sums += signs(file.nested("roles"))[role] * np.roll(vector, 2)
    return sums


def labels(model):
    parse = {"str": str, "int": int, "float": float, "bool": "True".__eq__}[model.labels["type"]]
    return [parse(name) for name in model.labels["names"]]


STROKE = (
    r"[-#*+./:<=>\\^_|~\xb7\u0304\u0305\u0332\u0333\u2010-\u2015\u2022\u2027\u2043\u2212\u2219"
    r"\u22c5\u22ef\u23af\u23ba-\u23bd\u23e4\u2500-\u25ff\u2e3a\u2e3b\u3002\u301c\u3030\u30fb\u30fc]"
)
MARK = (
    r"[\xad\u0301\u034f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0610-\u061a\u0640\u064b-\u065f"
    r"\u0670\u06d6-\u06dc\u06df-\u06e8\u06ea-\u06ed\u0730-\u074a\u08ca-\u08e1\u08e3-\u08ff\ufb1e"
    r"\u061c\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069]"
)
LETTERS = str.maketrans("\u0131άέήίόύώΐΰ\u0671", "iαεηιουωϊϋ\u0627")  # noqa: RUF001


def cleaned(text, n):
    text = re.sub("i\u0307+", "i", re.sub(MARK, "", text).translate(LETTERS))
    text = re.sub(f"(?:{STROKE} *){{3,}}", " ", text)
    run = rf"(([^ ])(?: *\2){{{max(n, 4) - 1}}})((?: *\2)+)"
    return re.sub(" +", " ", re.sub(run, lambda run: run[1] + run[3].replace(run[2], ""), text))


def ngram_seeds(model, text):
    text = unicodedata.normalize("NFKD", unicodedata.normalize("NFD", text).casefold()).casefold()
    text = f" {unicodedata.normalize('NFKC', text)} "
    text = re.sub(r"[\s\0-\x1f\x7f-\x9f\u200b\ufeff]+", " ", text)
    text = cleaned(text, model.n) if hasattr(model, "revision") else text
    dense = re.compile("[\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\U0001f000-\U0003ffff]")
    key, seeds = plain.mix(model.seed), []
    for end in range(1, len(text)):
        lengths = [1, 2] if model.n > 1 and dense.match(text[end]) else [model.n]
        for n in (n for n in lengths if n <= end + 1):
            rings = (plain.cells(plain.stream(key, ord(text[end - age])), 61) for age in range(n))
            seeds.append(np.bitwise_xor.reduce([np.roll(x, age) for age, x in enumerate(rings)]))
    return seeds


def text_scores(model, text):
    vectors = signs(plain.expand(ngram_seeds(model, text), model.dim))
    runs = [vectors[first : first + 248].sum(0) for first in range(0, len(vectors), 248)]
    norm = sum(math.isqrt(run @ run) for run in runs)
    if "prototypes" in model:
        return signs(model.bits("prototypes", model.dim)) @ sum(runs) / norm
    return model["weights"].reshape(-1, model.dim) @ sum(runs) / (48 * norm)


def category_hash(text):
    text = " ".join(unicodedata.normalize("NFKC", text or "").split())
    if not text:
        return plain.stream(2**64 - 1, 0)
    if re.fullmatch(r"[-+]?\d+", text) and float(text) != int(text):
        return xxhash.xxh3_64_intdigest(int(text).to_bytes(16, "little", signed=True))
    try:
        number = float({"true": 1, "false": 0}.get(text.lower(), text)) + 0.0
    except ValueError:
        return xxhash.xxh3_64_intdigest(text.encode())
    return plain.stream(int.from_bytes(struct.pack("<d", number), "little"), 0)


def category_code(text, spellings):
    """For blanks, plain numbers and words. Other numbers and dates are not read here."""
    own, text = category_hash(text), " ".join((text or "").split())
    if spellings is None:
        return own
    folded = unicodedata.normalize("NFKC", text).casefold()
    missing = folded in {"", "na", "n/a", "#n/a", "nan", "null", "?", "-"}
    is_plain = re.fullmatch(r"|true|false|-?[\d.]+", folded)
    key = (own if is_plain else xxhash.xxh3_64_intdigest(folded.encode())) % 2**32
    word = key | (own >> 46 if text else 0) << 32 | missing << 50
    if word in spellings["apart"]:
        return plain.stream(word, 0)
    return category_hash("") if missing and key not in spellings["literal"] else key


def position(number, warp):
    if warp is None:
        return number
    values = [value for value, _ in warp]
    at = np.searchsorted(values[1:-1], number)
    (low, start), (high, end) = warp[at : at + 2]
    straight = start + (end - start) * (number - low) / (high - low)
    past = straight - np.clip(straight, 0, 1)
    return straight - past + past / (1 + 8 * abs(past))


def features(model, at, cell):
    scale = model.scales[at]
    if scale["categorical"]:
        spellings = model.formats[at]["categories"] if hasattr(model, "formats") else None
        code = category_code(cell, spellings)
        return signs(plain.cells(code, 24)) * scale["weight"] / math.sqrt(24)
    if cell is None:
        return [0, scale["weight"]]
    offset = position(cell, scale.get("warp")) - scale["centre"]
    return [scale["unit"] and scale["weight"] * offset / scale["unit"], 0]


def table_scores(model, row):
    order = getattr(model, "order", range(len(row)))
    x = np.concatenate([features(model, at, row[at]) for at in order])
    copies = max(2, math.ceil(128 / len(x)))
    terms = len(x) * copies
    g = 7 + math.ceil(math.floor(math.log2(terms)) / 2)
    shares = 1 + 0.618 * np.arange(copies) / copies
    real = np.outer(x / (model.bandwidth * math.pi) * 2**g, shares / np.linalg.norm(shares)).ravel()
    w = (np.trunc(real + np.copysign(0.5, real)).astype(int) + 2**g) % 2 ** (g + 1) - 2**g
    seeds = [plain.random_seed(model.seed, at, 107) for at in range(terms + g)]
    total = np.r_[w, 2 ** np.arange(g)] @ plain.expand(seeds, model.dim) - math.trunc(w.sum() / 2)
    s = signs(total >> g - 1 & 1)
    if "prototypes" in model:
        return model["sizes"] * (signs(model.bits("prototypes", model.dim)) @ s) / model.dim
    return model["weights"].reshape(-1, model.dim) @ s / model.dim


def phasors(file):
    if "components" in file:
        return file["components"].reshape(-1, file.dim, 2) @ [1, 1j]
    numbers = items(file).reshape(file.len, -1, 16) @ 2 ** np.arange(16)
    return np.exp(2j * np.pi * (40503 * numbers % 65536) / 65536)


def hrrs(file):
    if "components" in file:
        return file["components"].reshape(-1, file.dim)
    dim = file.dim // 16
    spectra = phasors(file)[:, : dim // 2 + 1]
    for at in {0} if dim % 2 else {0, dim // 2}:
        spectra[:, at] = 1 - 2.0 * items(file)[:, 16 * at]
    return np.fft.irfft(spectra, dim)


def rotated_hrr(vector, shift):
    spectrum, end = np.fft.rfft(vector), (len(vector) + 1) // 2
    spectrum[1:end] = np.roll(spectrum[1:end], shift)
    return np.fft.irfft(spectrum, len(vector))


def random_bits(seed, count, dim):
    blocks = range(dim // 512 + 1)
    rows = [[chacha8((seed, 0, 0, 0), stream, at) for at in blocks] for stream in range(count)]
    return np.reshape(rows, (count, -1))[:, :dim]


def reflected(numbers):
    side = math.isqrt(len(numbers))
    rows, matrix = numbers.astype("i2").reshape(side, side) + 0.5, np.zeros((side, side))
    for k in reversed(range(side)):
        u, sign = rows[k, k:].copy(), np.sign(rows[k, k])
        u[0] += sign * np.linalg.norm(u)
        matrix[k, k] = -sign / math.sqrt(side)
        matrix[k:, k:] -= 2 * np.outer(u, u @ matrix[k:, k:]) / (u @ u)
    return matrix.ravel()


class Model:
    """MAP, VTB, modular vectors or block codes: whichever a file of vectors or a codebook holds."""

    def __init__(self, file):
        self.name = file.object.split("_")[0].removesuffix("s")
        self.modulus = getattr(file, "modulus", None)

    def stored(self, tensor):
        if self.modulus is None:
            return tensor
        return tensor.view("<u2" if self.modulus > 256 else "u1").astype(int)

    def grown(self, bits):
        mixed = 40503 * (bits.reshape(len(bits), -1, 16) @ 2 ** np.arange(16)) % 65536
        if self.name == "vtb":
            return np.array([reflected(row) for row in mixed])
        return signs(mixed >= 32768) if self.name == "map" else mixed * self.modulus // 65536

    def vectors(self, file):
        tensor = "components" if self.modulus is None else "residues"
        if tensor in file:
            return self.stored(file[tensor]).reshape(-1, file.dim)
        return self.grown(items(file))

    def roll(self, vector, shift):
        if self.name != "vtb":
            return np.roll(vector, shift)
        matrix = np.roll(vector.reshape(math.isqrt(len(vector)), -1), shift, 0)
        matrix[:, :-1] = np.roll(matrix[:, :-1], shift, 1)
        return matrix.ravel()

    def bind(self, a, b):
        if self.name == "vtb":
            side = math.isqrt(len(a))
            return math.sqrt(side) * (a.reshape(side, side) @ b.reshape(side, side).T).ravel()
        return a * b if self.name == "map" else (a + b) % self.modulus

    def bundle(self, terms):
        if self.modulus is None:
            return terms.sum(0)
        if self.name == "block":
            return np.array([commonest(column, at) for at, column in enumerate(terms.T)])
        sums = (2**24 * np.exp(2j * np.pi * terms / self.modulus)).round().sum(0)
        angles = np.angle(sums) / (2 * np.pi) * self.modulus
        cancel = np.maximum(abs(sums.real), abs(sums.imag)) <= 2 * len(terms)
        nearest = (1024 * np.where(cancel, terms.mean(0), angles)).round() / 1024
        return nearest.round().astype(int) % self.modulus


def commonest(residues, block):
    values, counts = np.unique(residues, return_counts=True)
    tied = values[counts == counts.max()].tolist()
    key = (block + sum(plain.stream(0, each) for each in tied)) % 2**64
    return max(tied, key=lambda each: plain.stream(key, each))


def structure_vectors(file):
    """For a structure of a `Model`: the vector that it holds, and the bundle of its terms."""
    model = Model(File(file["codebook"].tobytes()))
    names = [name for name in ["codebook", "roles", "tokens"] if name in file]
    books = {name: model.vectors(File(file[name].tobytes())) for name in names}
    book, numbers, terms, start = books["codebook"], file["terms"].tolist(), [], 0
    while numbers:
        count, item, length = numbers[:3]
        keys, numbers = numbers[3 : 3 + length], numbers[3 + length :]
        match file.kind, keys:
            case "record", [role]:
                factors = [(books["roles"][role], 0), (book[item], 1)]
            case "sequence", [position]:
                factors = [(book[item], file.length - 1 - position)]
            case "ngrams", _:
                factors = [(book[each], length - at) for at, each in enumerate([*keys, item])]
            case "tree", _:
                seed = plain.mix(file.seed ^ 0x736568636E617262)
                turns = model.grown(random_bits(seed, 2, 16 * book.shape[1]))
                factors = [*((turns[turn], at) for at, turn in enumerate(keys)), (book[item], 0)]
            case "graph", [node]:
                factors = [(book[node], 0), (book[item], int(file.directed))]
            case "state_machine", [state, token]:
                factors = [(book[state], 0), (books["tokens"][token], 2), (book[item], 1)]
            case _, []:
                factors = [(book[item], 0)]
        term, *rest = (model.roll(*factor) for factor in factors)
        for factor in rest:
            term = model.bind(factor, term)
        terms += [term] * count
    for role, size in file["child_roles"].reshape(-1, 2).tolist() if "children" in file else []:
        child, start = File(file["children"][start : start + size].tobytes()), start + size
        terms.append(model.bind(model.roll(model.stored(child["vector"]), 2), books["roles"][role]))
    return model.stored(file["vector"]), model.bundle(np.array(terms))


def integer_phasor(value, moduli, dim, seed):
    turns = np.zeros(dim)
    for q in moduli:
        turns += [value * plain.stream(plain.stream(seed, q), at) % q / q for at in range(dim)]
    return np.exp(2j * np.pi * turns)


def point_phasor(point, dim, seed, bandwidth):
    numbers = random_bits(seed, len(point), 16 * dim).reshape(-1, dim, 16) @ 2 ** np.arange(16)
    turns = (40503 * numbers % 65536).astype("i2") / 65536
    return np.exp(2j * np.pi * (point @ turns) / bandwidth)


def templates(model):
    ends = np.cumsum([height * width for height, width in model.template_sizes])
    parts = np.split(model["templates"], ends[:-1])
    return [part.reshape(size) for part, size in zip(parts, model.template_sizes, strict=True)]
