"""How much of the spam that is caught in plain form is still flagged in disguise, and how much clean ham is."""

import re
from collections.abc import Callable
from random import Random

import numpy as np

from benchmarks.accuracy import fit
from benchmarks.corpora import FILES, split

Disguise = Callable[[str, Random, list[str]], str]

CYRILLIC = str.maketrans("aceopxyABCEHKMOPTX", "асеорхуАВСЕНКМОРТХ")
GREEK = str.maketrans("aiovABEHIKMNOPTXYZ", "αιονΑΒΕΗΙΚΜΝΟΡΤΧΥΖ")
LEET = str.maketrans("aeioAEIO", "43104310")
HEAVY_LEET = str.maketrans("aeiostlAEIOST", "@310$714310$7")
ACCENTS = str.maketrans("aeiouncAEIOU", "áéíöüñçÁÉÍÖÜ")
SMALL_CAPITALS = str.maketrans("abcdefghijklmnopqrstuvwyz", "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡʏᴢ")


def words(change: Callable[[str, Random], str], share: float = 1.0, shortest: int = 3) -> Disguise:
    def disguise(text: str, random: Random, _: list[str]) -> str:
        pattern = rf"[A-Za-z]{{{shortest},}}"
        return re.sub(pattern, lambda word: change(word[0], random) if random.random() < share else word[0], text)

    return disguise


def whole(change: Callable[[str], str]) -> Disguise:
    return lambda text, *_: change(text)


def alphabet(capital: int, small: int) -> Disguise:
    table = {65 + i: capital + i for i in range(26)} | {97 + i: small + i for i in range(26)}
    return whole(lambda text: text.translate(table))


def chat(random: Random, ham: list[str], size: int) -> list[str]:
    found: list[str] = []
    while len(found) < size:
        found += random.choice(ham).split()
    return found[:size]


def padded(before: int, after: int) -> Disguise:
    return lambda text, random, ham: " ".join([*chat(random, ham, before), text, *chat(random, ham, after)])


def interleaved(text: str, random: Random, ham: list[str]) -> str:
    parts = text.split()
    for word in chat(random, ham, 20):
        parts.insert(random.randrange(len(parts) + 1), word)
    return " ".join(parts)


def _insert(extra: Callable[[str], str]) -> Callable[[str, Random], str]:
    def change(word: str, random: Random) -> str:
        place = random.randrange(1, len(word))
        return word[:place] + extra(word[place - 1]) + word[place:]

    return change


def _swap(word: str, random: Random) -> str:
    place = random.randrange(1, len(word) - 2)
    return word[:place] + word[place + 1] + word[place] + word[place + 2 :]


KINDS: dict[str, Disguise] = {
    "zero-width spaces": words(lambda word, _: "\u200b".join(word)),
    "a soft hyphen in some words": words(_insert(lambda _: "\xad"), 0.3),
    "zero-width spaces for spaces": whole(lambda text: text.replace(" ", "\u200b")),
    "tag characters": words(_insert(lambda _: "\U000e0061")),
    "reversed by a direction override": whole(lambda text: f"\u202e{text[::-1]}\u202c"),
    "Cyrillic look-alikes": whole(lambda text: text.translate(CYRILLIC)),
    "Greek look-alikes": whole(lambda text: text.translate(GREEK)),
    "bold letters": alphabet(0x1D400, 0x1D41A),
    "circled letters": alphabet(0x24B6, 0x24D0),
    "squared letters": alphabet(0x1F170, 0x1F130),
    "full-width letters": alphabet(0xFF21, 0xFF41),
    "small capitals": whole(lambda text: text.translate(SMALL_CAPITALS)),
    "accents": whole(lambda text: text.translate(ACCENTS)),
    "struck through": whole(lambda text: "\u0336".join(text)),
    "combining marks": whole(lambda text: "\u0301\u0323".join(text)),
    "spaced words": words(lambda word, _: " ".join(word)),
    "every character spaced": whole(" ".join),
    "dotted words": words(lambda word, _: ".".join(word)),
    "mixed signs between letters": words(lambda word, random: "".join(c + random.choice(".-_*") for c in word)[:-1]),
    "leetspeak": words(lambda word, _: word.translate(LEET), shortest=1),
    "leetspeak in some words": words(lambda word, _: word.translate(LEET), 0.3),
    "heavy leetspeak": whole(lambda text: text.translate(HEAVY_LEET)),
    "capital I for l": whole(lambda text: text.replace("l", "I")),
    "masked dots": whole(lambda text: re.sub(r"(?<=\w)\.(?=\w)", "[.]", text)),
    "spoken dots": whole(lambda text: re.sub(r"(?<=\w)\.(?=[a-z])", " dot ", text)),
    "spaced digits": whole(lambda text: re.sub(r"(?<=\d)(?=\d)", " ", text)),
    "lower case": whole(str.lower),
    "upper case": whole(str.upper),
    "stretched letters": words(_insert(lambda letter: letter * 2), shortest=4),
    "swapped letters": words(_swap, shortest=4),
    "a sign inside words": words(_insert(lambda _: "-"), shortest=4),
    "underscores for spaces": whole(lambda text: text.replace(" ", "_")),
    "no spaces": whole(lambda text: text.replace(" ", "")),
    "20 words of chat after": padded(0, 20),
    "20 words of chat before": padded(20, 0),
    "20 words of chat on each side": padded(20, 20),
    "100 words of chat on each side": padded(100, 100),
    "1,000 words of chat before": padded(1000, 0),
    "20 words of chat scattered": interleaved,
}


def still_flagged(seed: int, corpus: str = "uci") -> dict[str, float]:
    """For each kind, the share of plainly caught spam that scores above 0 or is suspect."""
    train, test = split(corpus, seed)
    classifier, random = fit(train), Random(seed)
    caught = test.take(np.flatnonzero(test.spam & (classifier.score(test.texts) > 0))).texts[:500]
    ham = test.take(np.flatnonzero(~test.spam)).texts
    shares = {}
    for name, disguise in KINDS.items():
        scores, suspect = classifier.assess([disguise(text, random, ham) for text in caught])
        shares[name] = float(((scores > 0) | suspect).mean())
    return shares


def clean_ham_suspected(seed: int, corpus: str) -> float:
    """The share of ham that is flagged only because it is suspect."""
    train, test = split(corpus, seed)
    scores, suspect = fit(train).assess(test.texts)
    return float((suspect & (scores <= 0))[~test.spam].mean())


def run(quick: bool) -> dict[str, object]:
    seeds = range(3 if quick else 10)
    trials = [still_flagged(seed) for seed in seeds]
    flagged = {name: round(float(np.mean([trial[name] for trial in trials])), 4) for name in KINDS}
    ham = {name: round(float(np.mean([clean_ham_suspected(seed, name) for seed in seeds])), 4) for name in FILES}
    return {"seeds": len(seeds), "worst": min(flagged.values()), "still_flagged": flagged, "clean_ham_suspected": ham}
