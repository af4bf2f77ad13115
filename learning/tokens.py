"""The compiled tokeniser, which learning, scoring and explaining share.

Each message becomes glyphs in a scratch buffer, while a matcher watches for the cues of disguises and links. Each
cue calls for one linear pass that puts the glyphs right. The last pass cuts tokens and hashes them into buckets.

The buffer has `PAD` spaces on both sides of the message, so a pass may look that far without a bounds check. Numba's
cache notices edits to this file only, so kernels that call each other stay here.

What this file computes is frozen: a change to any text's buckets needs a new `VERSION`, and orphans stored counts.
"""

from collections.abc import Callable
from itertools import accumulate
from typing import Any, cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

from hushfilter.learning.glyphs import (
    CODE,
    DIGIT,
    FACE_SHIFT,
    FAINT,
    HIDDEN,
    IGNORED,
    KIND,
    LATIN,
    LEET,
    LETTER,
    LIGATURE,
    LOOKALIKE,
    MARK,
    PAIRED,
    SINGLE,
    SOLID,
    STYLED,
    TABLE_SIZE,
    TWIN,
    TWIN_SHIFT,
    UPPER,
    WORD,
)  # fmt: skip

Ints = NDArray[np.int64]
Buckets = NDArray[np.uint16]
Stamps = NDArray[np.uint8]

VERSION = 1
BUCKETS = 1 << 16
#: A message with more characters or more features than this is cut short, and has the signal TOO_LONG.
MAX_CHARACTERS = 1 << 16
MAX_KEPT = 256
MAX_HOSTS = 2
PAD = 8
#: Room for a note on each feature, and on two more that may be written before the limit is noticed.
NOTES = MAX_KEPT + 2

# The lowest buckets are signals, which no word can collide with. Those below LINK are signs of evasion.
INVISIBLE, MIXED_SCRIPT, STYLED_LETTERS, SPELLED_OUT, LEETSPEAK, MASKED_LINK, TOO_LONG = range(7)
LINK, EMAIL, LONG_NUMBER, ELLIPSIS = range(7, 11)
#: Plus the length in steps of `LENGTH_STEP` characters.
LENGTH, LENGTH_STEP, MAX_LENGTH_STEPS = 16, 20, 8
#: Plus the bit length of the number of digits.
DIGITS, MAX_BITS = 32, 6
#: Plus 0 for no capital letter, 1 to 4 for none, one, a few or many words in capitals, or 5 for no other words.
CAPITALS = 40
#: Plus the number's digits.
NUMBER, MAX_DIGITS, LONG_NUMBER_DIGITS = 48, 14, 5
#: Plus the last token: 0 for a word, a number's digits, the code of an ASCII sign, or 127 for any other sign.
ENDING = 128
#: Plus a hash of the first token.
OPENING = 256
FIRST_TOKEN = 4096
#: A message's first features describe its form: length, digits, capitals, ending and opening.
FORM_FEATURES = 5

#: Endings that make a link without a scheme or a path, because they are not also everyday words.
_TOP_LEVEL_NAMES = "com net org info biz gov edu xyz icu vip io ly uk cn ru au br fr jp kr nl nz pl tk vn za"
#: Labels under which a country registers domains, as in example.co.uk.
_SECOND_LEVEL_NAMES = "ac co com edu go gov net or org"
#: The Cyrillic letter that each Latin one stands for in a Cyrillic word.
_CYRILLIC_TWINS = dict(zip("abcehkmnoprtuxy", "авсенкмпоргтиху", strict=True))
#: Each letter of a word is shifted this much further, so only the first five are left in 64 bits. A word's
#: inflections then share a bucket, which stands higher above the noise.
_STEM_SHIFT = 13
_MAX_GAP = 3
_MAX_LABEL = 63
_MAX_USER = 64

#: What may call for a pass. Each character stands for a class of glyphs: see `cue_table`.
_CUES = {
    "unclean": ["!"],
    "spelled": ["_w,w,w_", "w'w'w", "w__w__w", "_w___w_"],
    "masked": ["(.)", "(dot)", "[at"],
    "user": ["@"],
    "punycode": ["n--"],
    "link": ["w.ww"],
    "scripts": ["~"],
    "leet": ["L3", "_0L"],
    "ellipsis": [".."],
}
_PATTERNS = [(cue, pattern) for cue, patterns in _CUES.items() for pattern in patterns]
_PLACES = list(accumulate((len(pattern) for _, pattern in _PATTERNS), initial=0))
_FIRST_PLACES = sum(1 << place for place in _PLACES[:-1])
_UNCLEAN, _SPELLED, _MASKED, _USER, _PUNYCODE, _LINK, _SCRIPTS, _LEET, _ELLIPSIS = (
    sum(1 << end - 1 for (name, _), end in zip(_PATTERNS, _PLACES[1:], strict=True) if name == cue) for cue in _CUES
)


def cue_table(table: Ints) -> Ints:
    """For each code point, a bit for every place in the cues' patterns that it fits: the Shift-And algorithm."""
    codes = (table & CODE).astype(np.int32)
    classes = {
        "!": table & (HIDDEN | IGNORED | MARK | LIGATURE | STYLED) != 0,
        "w": table & WORD != 0,
        "_": table & (WORD | SOLID | PAIRED) == 0,
        ",": (table & (WORD | SOLID | PAIRED) == 0) & (codes != ord("'")),
        "L": table & LATIN != 0,
        "~": table & LOOKALIKE != 0,
        "3": table & LEET != 0,
        "0": table & TWIN == (_O & 31) << TWIN_SHIFT,
        "[": np.isin(codes, _BRACKETS),
        "(": np.isin(codes, (0, *_BRACKETS)),
        ")": np.isin(codes, (0, *_END_BRACKETS)),
    }
    places, cues = "".join(pattern for _, pattern in _PATTERNS), np.zeros_like(table)
    for name in set(places):
        fits = classes[name] if name in classes else codes == ord(name)
        np.add(cues, sum(1 << place for place, char in enumerate(places) if char == name), out=cues, where=fits)
    return cues


def _packed(labels: str) -> Ints:
    """Each label as `_label` reads it."""
    return np.array([sum((ord(char) & 31) << 5 * i for i, char in enumerate(word)) for word in labels.split()])


_TOP_LEVEL, _SECOND_LEVEL = _packed(_TOP_LEVEL_NAMES), _packed(_SECOND_LEVEL_NAMES)
_WWW, _DOT_WORD, _AT_WORD, _CO, _XN, _HXXP, _HXXPS = _packed("www dot at co xn hxxp hxxps").tolist()
_CYRILLIC = np.array([ord(_CYRILLIC_TWINS.get(chr(96 + number), "\0")) for number in range(32)])
_USER_SIGNS = np.array([chr(code) in "!#$%&'*+-.=?^_`{|}~" for code in range(128)])
_DOT, _HYPHEN, _SLASH, _COLON, _AT, _A, _D, _E, _I, _L, _O = map(ord, ".-/:@adeilo")
_VOWELS = np.array([*b"aeiouy"])
_BRACKETS, _END_BRACKETS = np.array([*b"([{<"]), np.array([*b")]}>"])

# Steps allocate nothing and are never called from Python. Counting references to their arrays would take longer
# than their work, and Python wrappers would double the time to compile them.
_LEAN: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
#: Numba compiles a step once more for each constant that it is passed, unless that is cast.
_int = cast(Callable[[object], int], np.int64)


def _step[F](function: F) -> F:
    return cast(F, njit(error_model="numpy", forceinline=True, **_LEAN)(function))


def _rare_step[F](function: F) -> F:
    """Not inlined, which leaves the registers to the loops that every message runs."""
    return cast(F, njit(error_model="numpy", **_LEAN)(function))


@njit(cache=True, nogil=True)
def tokenise(codes: NDArray[np.uint32], lengths: Ints, table: Ints, cues: Ints) -> tuple[Ints, Buckets, Ints]:
    """Takes messages end to end. Returns their `Features`, and notes on the last one for explanations.

    The buckets may have spare room at their end. The notes hold where each hashed feature ends, and for a host also
    its start times 2^32; then, from `NOTES` on, the glyphs as they were finally read.
    """
    longest = room = 0
    for length in lengths:
        longest, room = max(longest, length), room + min(3 * length + 20, MAX_KEPT)
    # A ligature becomes up to three glyphs.
    size = 3 * min(longest, MAX_CHARACTERS) + 2 * PAD
    notes, cuts = np.empty(NOTES + size, np.int64), np.empty(2 * size, np.int64)
    starts, out = np.empty(len(lengths) + 1, np.int64), np.empty(room + 2, np.uint16)
    _messages(codes, lengths, table, cues, notes, cuts, np.empty(BUCKETS, np.uint8), starts, out)
    return starts, out, notes


@_step
def _messages(
    codes: NDArray[np.uint32], lengths: Ints, table: Ints, cues: Ints, notes: Ints, cuts: Ints, seen: Stamps,
    starts: Ints, out: Buckets,
) -> None:  # fmt: skip
    glyphs = notes[NOTES:]
    position = starts[0] = _close(glyphs, _int(0))
    for message in range(len(lengths)):
        # A bucket has been seen in this message if it bears the message's stamp.
        stamp = message % 255 + 1
        if stamp == 1:
            for bucket in range(BUCKETS):
                seen[bucket] = 0
        text, features = codes[position : position + min(lengths[message], MAX_CHARACTERS)], out[starts[message] :]
        end, found = _read(text, table, cues, glyphs)
        signals, count = _int(lengths[message] > MAX_CHARACTERS) << TOO_LONG, _int(FORM_FEATURES)
        signals |= (found & _ELLIPSIS != 0) << ELLIPSIS
        if found & (_UNCLEAN | _SPELLED | _MASKED | _USER | _PUNYCODE):
            end, found, signals = _undisguise(text, table, glyphs, end, found, signals)
        if found & _LINK:
            count, signals = _add_hosts(glyphs, end, signals, features, notes, seen, stamp)
        if found & _SCRIPTS:
            signals |= _unmix_scripts(glyphs, end)
        if found & _LEET:
            signals |= _read_leet(glyphs, end)
        count = _add_tokens(glyphs, end, signals, cuts, features, count, notes, seen, stamp)
        starts[message + 1] = starts[message] + count
        position += lengths[message]


@_step
def _read(text: NDArray[np.uint32], table: Ints, cues: Ints, glyphs: Ints) -> tuple[int, int]:
    """Fills the buffer. Returns where the message ends, and the cues in it."""
    matched, found = _FIRST_PLACES & cues[32], 0
    for i in range(len(text)):
        code = min(text[i], np.uint32(TABLE_SIZE - 1))
        glyphs[PAD + i] = table[code]
        matched = (matched << 1 | _FIRST_PLACES) & cues[code]
        found |= matched
    return _close(glyphs, PAD + len(text)), found | matched << 1 & cues[32]


@_step
def _close(glyphs: Ints, end: int) -> int:
    for i in range(PAD):
        glyphs[np.uint64(end + i)] = 0
    return end


@_step
def _add_tokens(
    glyphs: Ints, end: int, signals: int, cuts: Ints, out: Buckets, count: int, notes: Ints, seen: Stamps, stamp: int
) -> int:
    """Adds the signals, each distinct word, number and sign in order, and the form. Returns how many there are."""
    tokens, present = _cut(glyphs, end, cuts)
    if not tokens:
        return 0
    signal = 0
    while signals >> signal:
        out[count] = signal
        count, signal = count + (signals >> signal & 1), signal + 1
    digits = size = glyph = 0
    for token in range(tokens):
        value, last = cuts[np.uint64(2 * token)], cuts[np.uint64(2 * token + 1)]
        glyph, bucket = glyphs[np.uint64(last)], _bucket(value)
        # Most tokens are neither, and cost one test.
        if glyph & (DIGIT | PAIRED):
            if glyph & DIGIT:
                size = 1
                while glyphs[np.uint64(last - size)] & DIGIT:
                    size += 1
                digits, bucket = digits + size, NUMBER + min(size, MAX_DIGITS)
                if size >= LONG_NUMBER_DIGITS:
                    count = _add(_int(LONG_NUMBER), last, out, count, notes, seen, stamp)
            elif glyphs[np.uint64(last - 1)] & PAIRED:
                bucket = _bucket(value + ((glyphs[np.uint64(last - 1)] & CODE) << 18))
        count = _add(bucket, last, out, count, notes, seen, stamp)
        if count > MAX_KEPT:
            break
    ending = min(size, MAX_DIGITS) if glyph & DIGIT else 0 if glyph & (LETTER | SOLID | PAIRED) else glyph & CODE
    out[0] = LENGTH + min((end - PAD) // LENGTH_STEP, MAX_LENGTH_STEPS)
    capitals = _shouting(glyphs, cuts, tokens) if present & UPPER else 0
    out[1], out[2], out[3] = DIGITS + _bits(digits), CAPITALS + capitals, ENDING + min(ending, 127)
    out[4], notes[4] = OPENING + _bucket(cuts[0]) % (FIRST_TOKEN - OPENING), cuts[1]
    if count > MAX_KEPT and not signals >> TOO_LONG & 1:
        out[MAX_KEPT - 1] = TOO_LONG
    return min(count, MAX_KEPT)


@_step
def _cut(glyphs: Ints, end: int, cuts: Ints) -> tuple[int, int]:
    """Writes each token's hash and last place. Returns the number of tokens, and every flag that they have.

    No processor can predict where a word ends, so there is no branch: each glyph overwrites the open token.
    """
    tokens = value = weight = before = present = 0
    for i in range(end + 1 - PAD):
        glyph = glyphs[PAD + i]
        shared = glyph & before & WORD
        tokens += before & KIND != shared
        weight = weight << _STEM_SHIFT if shared else 1
        value = (value if shared else 0) + (glyph & CODE) * weight
        cuts[np.uint64(2 * tokens)], cuts[np.uint64(2 * tokens + 1)] = value, PAD + i
        present, before = present | glyph, glyph
    return tokens, present


@_step
def _shouting(glyphs: Ints, cuts: Ints, tokens: int) -> int:
    loud = quiet = 0
    for token in range(tokens):
        last = cuts[2 * token + 1]
        glyph, before = glyphs[np.uint64(last)], glyphs[np.uint64(last - 1)]
        loud, quiet = loud + (glyph & before & UPPER != 0), quiet | (glyph & (LETTER | UPPER) == LETTER)
    return 1 + (loud > 0) + (loud > 1) + (loud > 3) if quiet or not loud else 5


@_step
def _add(bucket: int, note: int, out: Buckets, count: int, notes: Ints, seen: Stamps, stamp: int) -> int:
    fresh = seen[np.uint64(bucket)] != stamp
    out[np.uint64(count)], notes[np.uint64(count)], seen[np.uint64(bucket)] = bucket, note, stamp
    return count + int(fresh)


@_step
def _bucket(value: int) -> int:
    """Fibonacci hashing, modulo 2^64. It is not cryptographic: buckets are public."""
    mixed = np.uint64(value) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
    return FIRST_TOKEN + (_int(mixed) * (BUCKETS - FIRST_TOKEN) >> 32)


@_step
def _bits(number: int) -> int:
    bits = 0
    for bit in range(MAX_BITS):
        bits += number >> bit != 0
    return bits


@_rare_step
def _undisguise(
    text: NDArray[np.uint32], table: Ints, glyphs: Ints, end: int, found: int, signals: int
) -> tuple[int, int, int]:
    """The passes that remove glyphs. A removal may uncover anything, so all later passes then run."""
    if found & _UNCLEAN:
        end, signals = _read_unclean(text, table, glyphs, signals)
        found = -1
    longest = _longest_spelled(glyphs, end) if found & _SPELLED else 0
    if longest:
        end, found = _join_spelled(glyphs, end, longest), -1
        signals |= (longest > 3) << SPELLED_OUT
    if found & _MASKED and _unmask_signs(glyphs, end):
        end, found = _sweep(glyphs, end), -1
        signals |= 1 << MASKED_LINK
    if found & _PUNYCODE and _decode_punycode(glyphs, end, table):
        end, found = _sweep(glyphs, end), -1
        signals |= 1 << MASKED_LINK
    more = _hide_users(glyphs, end) if found & _USER else 0
    if more:
        end, signals = _sweep(glyphs, end), signals | more
    return end, found, signals


@_step
def _sweep(glyphs: Ints, end: int) -> int:
    """Removes what a pass has marked as hidden."""
    kept = PAD
    for i in range(PAD, end):
        glyph = glyphs[kept] = glyphs[i]
        kept += glyph & HIDDEN == 0
    return _close(glyphs, kept)


@_step
def _hide(glyphs: Ints, first: int, end: int) -> None:
    for i in range(first, end):
        glyphs[i] = HIDDEN


@_step
def _read_unclean(text: NDArray[np.uint32], table: Ints, glyphs: Ints, signals: int) -> tuple[int, int]:
    """Fills the buffer without invisible characters and ligatures."""
    end, split = PAD, False
    for code in text:
        glyph, before = table[min(code, np.uint32(TABLE_SIZE - 1))], glyphs[end - 1]
        if glyph & (HIDDEN | IGNORED) or (glyph & MARK and before & LATIN):
            split |= not glyph & IGNORED
            signals |= (glyph & STYLED != 0) << INVISIBLE
            continue
        # Direction marks rightly stand where one script meets another.
        if split and glyph & before & SOLID and not (glyph ^ before) & KIND:
            signals |= 1 << INVISIBLE
        # One styled letter alone is an emoji or a symbol.
        if glyph & STYLED and (before | glyphs[end - 2]) & STYLED:
            signals |= 1 << STYLED_LETTERS
        split, letters = False, glyph & CODE if glyph & LIGATURE else 0
        glyphs[end] = glyph
        end += letters == 0
        while letters:
            glyphs[end] = _latin(letters & 31, glyph)
            end, letters = end + 1, letters >> 5
    return _close(glyphs, end), signals


@_step
def _latin(number: int, case: int) -> int:
    code = 96 + number
    return LETTER | LATIN | SOLID | case & UPPER | code | code << FACE_SHIFT


@_step
def _longest_spelled(glyphs: Ints, end: int) -> int:
    longest, i = 0, _int(PAD)
    while i < end:
        run, step = _spelled_run(glyphs, i)
        letters = 0
        for j in range(run):
            letters += glyphs[i + j * step] & LETTER != 0
        # Chat has short runs such as "u r a".
        if letters >= 3 and (run > 3 or glyphs[i + 1] & KIND):
            longest = max(longest, run)
        i += (run - 1) * step + 1
    return longest


@_step
def _join_spelled(glyphs: Ints, end: int, longest: int) -> int:
    """Reads `c a s h` and `c.a.s.h` as `cash`. Short runs are joined only beside a long one."""
    i = _int(PAD)
    while i < end:
        run, step = _spelled_run(glyphs, i)
        for j in range(run - 1 if run > 2 or longest > 3 else 0):
            _hide(glyphs, i + j * step + 1, i + (j + 1) * step)
        i += (run - 1) * step + 1
    return _sweep(glyphs, end)


@_step
def _spelled_run(glyphs: Ints, first: int) -> tuple[int, int]:
    """How many lone letters or digits follow from `first` with the same gap between them, and how far apart."""
    if not _alone(glyphs, first):
        return 1, 1
    step, run, i = _stride(glyphs, first), 1, first
    while step and _stride(glyphs, i) == step and glyphs[i + 1] == glyphs[first + 1]:
        run, i = run + 1, i + step
    # In "a c.a.s.h" and "I  w o n" the run's last letter belongs to the tighter run that follows.
    after = _stride(glyphs, i)
    tighter = 0 < after < step or (after == step and glyphs[first + 1] == 0)
    return run - int(run > 1 and tighter), step


@_step
def _stride(glyphs: Ints, i: int) -> int:
    """The distance to the next lone letter or digit, across a short gap of spaces and signs; 0 if there is none."""
    for step in range(1, _MAX_GAP + 2):
        if glyphs[i + step] & (WORD | SOLID | PAIRED):
            return step if step > 1 and _alone(glyphs, i + step) else 0
    return 0


@_step
def _alone(glyphs: Ints, i: int) -> bool:
    return bool((glyphs[i] & WORD != 0) & ((glyphs[i - 1] | glyphs[i + 1]) & WORD == 0))


@_rare_step
def _unmix_scripts(glyphs: Ints, end: int) -> int:
    """Gives each word that passes look-alikes for letters of another script the script that it is read in."""
    present = balance = own = 0
    for i in range(PAD, end):
        glyph = glyphs[i]
        present, balance = present | glyph, balance + (glyph & LATIN != 0) - (glyph & LOOKALIKE != 0)
        own += glyph & (LETTER | SOLID | LATIN | LOOKALIKE) == LETTER | SOLID
    signals, first = 0, _int(PAD)
    while present & LATIN and first < end:
        last, latin, switches, flags, alike = first, 0, 0, 0, True
        while glyphs[last] & LETTER:
            glyph = glyphs[last]
            latin, flags = latin + (glyph & LATIN != 0), flags | glyph
            alike &= glyph & (LATIN | LOOKALIKE) != 0
            switches += last > first and (glyph ^ glyphs[last - 1]) & LATIN != 0
            last += 1
        foreign = last - first - latin
        # Russian gives Latin names endings of its own.
        borrowed = own > 0 and switches == 1 and latin > 2 and glyphs[first] & LATIN != 0
        mixed = latin > 0 and flags & LOOKALIKE != 0 and not borrowed
        forged = alike and foreign > 2 and not latin and not own and balance > 0 and not flags & FAINT
        if mixed or forged:
            signals = 1 << MIXED_SCRIPT
            _transliterate(glyphs, first, last, alike and (not own or latin > foreign))
        first = last + 1
    return signals


@_step
def _transliterate(glyphs: Ints, first: int, last: int, to_latin: bool) -> None:
    for i in range(first, last):
        glyph = glyphs[i]
        if to_latin and glyph & LOOKALIKE:
            glyphs[i] = _latin((glyph & TWIN) >> TWIN_SHIFT, glyph)
        elif not to_latin and glyph & CODE < 128 and _CYRILLIC[glyph & 31]:
            twin = _CYRILLIC[glyph & 31]
            glyphs[i] = LETTER | SOLID | glyph & UPPER | twin | twin << FACE_SHIFT


@_rare_step
def _read_leet(glyphs: Ints, end: int) -> int:
    """Reads `fr33 c4sh` as `free cash`. Doubtful words such as `priz3` are read so only beside two clear ones."""
    clear = _read_leet_words(glyphs, end, _int(2))
    if clear < 2:
        return 0
    _read_leet_words(glyphs, end, _int(1))
    return 1 << LEETSPEAK


@_step
def _read_leet_words(glyphs: Ints, end: int, least_grade: int) -> int:
    words = last = 0
    for i in range(PAD, end):
        if not glyphs[np.uint64(i)] & LEET or i < last:
            continue
        first = last = i
        while glyphs[first - 1] & WORD:
            first -= 1
        while glyphs[last] & WORD or (glyphs[last] & LEET and glyphs[last + 1] & (WORD | LEET)):
            last += 1
        if _leet_grade(glyphs, first, last) >= least_grade:
            words += 1
            for j in range(first, last):
                if glyphs[j] & LEET:
                    glyphs[j] = _latin(_leet_letter(glyphs, j) & 31, glyphs[j - 1] & glyphs[first])
    return words


@_step
def _leet_letter(glyphs: Ints, i: int) -> int:
    """A 1 is an l in `c1aim`, `ca11` and `sa1e`, and an i in `w1n` and `fr1end`."""
    letter, before, after = _stands_for(glyphs[i]), _stands_for(glyphs[i - 1]), _stands_for(glyphs[i + 1])
    ell = (_among(after, _VOWELS) and (after != _E or _among(before, _VOWELS))) or before == _I
    doubled = glyphs[i - 1] & LATIN and before == _L and not glyphs[i + 1] & WORD
    return _L if letter == _I and (ell or doubled) else letter


@_step
def _leet_grade(glyphs: Ints, first: int, last: int) -> int:
    """2 for clear leetspeak, 1 for doubtful, and 0 for times, sums and codes such as `4pm`, `Rs500` and `B12`."""
    letters = run = inner = 0
    for i in range(first, last):
        if glyphs[i] & LATIN:
            inner = i - 1 if run and letters else inner
            letters, run = letters + 1, 0
        elif glyphs[i] & LEET and run < 2:
            run += 1
        else:
            return 0
    swaps = last - first - letters
    if letters < 2 or swaps > letters + 1:
        return 0
    if inner:
        # As in "meet@home" and "wait4you".
        joins_words = swaps == 1 and _stands_for(glyphs[inner]) == _A and first + 2 < inner < last - 3
        return 1 if joins_words else 2
    doubled = run == 2 and glyphs[last - 1] == glyphs[last - 2]
    if doubled and _stands_for(glyphs[last - 1]) == _E:
        return 2
    if swaps == 1 and glyphs[first] & LEET and _stands_for(glyphs[first]) == _O:
        return 2
    return int(letters > 2 or run == 1 or doubled)


@_step
def _stands_for(glyph: int) -> int:
    return 96 + ((glyph & TWIN) >> TWIN_SHIFT) if glyph & LEET else glyph & CODE


@_step
def _unmask_signs(glyphs: Ints, end: int) -> bool:
    """Reads `example[.]net` and `example dot net` as `example.net`, and `(at)` as `@`."""
    changed = False
    for i in range(PAD, end):
        code = glyphs[i + 1] & CODE
        promising = (code == _DOT) | (code == _D) | _among(code, _BRACKETS) | _among(glyphs[i] & CODE, _BRACKETS)
        if promising & (glyphs[i - 1] & WORD != 0) & (glyphs[i] & WORD == 0):
            sign, after = _masked_sign(glyphs, i, _label(glyphs, i - 3, i) == _WWW)
            if sign:
                _hide(glyphs, i, after)
                glyphs[i], changed = SINGLE | sign | sign << FACE_SHIFT, True
    return changed


@_step
def _masked_sign(glyphs: Ints, i: int, after_www: bool) -> tuple[int, int]:
    """The sign that is masked from `i` on, or 0; and where the next label starts."""
    spaced = glyphs[i] == 0
    i += spaced
    bracketed = _among(glyphs[i] & CODE, _BRACKETS)
    i += bracketed
    after = _word_end(glyphs, i) + (glyphs[i] & CODE == _DOT)
    word = _label(glyphs, i, after)
    sign = _DOT if glyphs[i] & CODE == _DOT or word == _DOT_WORD else _AT if bracketed and word == _AT_WORD else 0
    if not sign or not (_among(glyphs[after] & CODE, _END_BRACKETS) if bracketed else spaced and glyphs[after] == 0):
        return 0, 0
    after += 1 + (bracketed and glyphs[after + 1] == 0)
    last = _word_end(glyphs, after)
    label = _label(glyphs, after, last)
    known = bracketed or after_www or label == _CO or _among(label, _TOP_LEVEL)
    return (sign if known and last > after else 0), after


@_step
def _word_end(glyphs: Ints, i: int) -> int:
    while glyphs[i] & WORD:
        i += 1
    return i


@_step
def _label_end(glyphs: Ints, i: int) -> int:
    while glyphs[i] & WORD or glyphs[i] & CODE == _HYPHEN:
        i += 1
    return i


@_step
def _label(glyphs: Ints, first: int, last: int) -> int:
    """Up to eight ASCII letters as one number; 0 for anything else."""
    if last - first > 8:
        return 0
    label = 0
    for i in range(first, last):
        face = glyphs[i] >> FACE_SHIFT
        if not glyphs[i] & LATIN or face > 127:
            return 0
        label |= (face & 31) << 5 * (i - first)
    return label


@_step
def _among(value: int, values: Ints) -> bool:
    found = False
    for other in values:
        found |= other == value
    return found


@_step
def _hide_users(glyphs: Ints, end: int) -> int:
    """Hides what stands before the @ of an address: it names a person, or poses as the host. Returns signals."""
    signals = 0
    for at in range(PAD + 1, end):
        if glyphs[at] & CODE != _AT:
            continue
        dot = _label_end(glyphs, at + 1)
        if not (dot > at + 1 and glyphs[dot] & CODE == _DOT and glyphs[dot + 1] & WORD):
            continue
        # Not "meet@5.30".
        if not (glyphs[at + 1] | glyphs[dot - 1] | glyphs[dot + 1]) & LETTER:
            continue
        first = scheme = _user_start(glyphs, at)
        if glyphs[first - 1] & CODE == _COLON:
            scheme = _user_start(glyphs, first - 1)
        if _after_scheme(glyphs, scheme):
            _hide(glyphs, scheme, at + 1)
            signals |= 1 << MASKED_LINK
        else:
            _hide(glyphs, first, at)
            glyphs[at] &= ~LEET
            signals |= 1 << EMAIL | (at - first > _MAX_USER) << MASKED_LINK
    return signals


@_step
def _user_start(glyphs: Ints, end: int) -> int:
    # Where a script has no spaces, a Latin name is not part of the sentence before it.
    letters = WORD if glyphs[end - 1] & WORD else WORD | SOLID | PAIRED
    while glyphs[end - 1] & letters or _USER_SIGNS[min(glyphs[end - 1] & CODE, 127)]:
        end -= 1
    return end


@_step
def _after_scheme(glyphs: Ints, i: int) -> bool:
    return bool(glyphs[i - 1] & CODE == _SLASH and glyphs[i - 2] & CODE == _SLASH)


@_step
def _decode_punycode(glyphs: Ints, end: int, table: Ints) -> bool:
    """Replaces each `xn--` label by its letters."""
    changed = False
    for i in range(PAD, end):
        if glyphs[i + 2] & CODE == glyphs[i + 3] & CODE == _HYPHEN and _label(glyphs, i, i + 2) == _XN:
            if glyphs[i - 1] & WORD or glyphs[i - 1] & CODE == _HYPHEN:
                continue
            last = _label_end(glyphs, i)
            if last - i <= _MAX_LABEL:
                _hide(glyphs, _decode_label(glyphs, i, last, table), last)
                changed = True
    return changed


@_step
def _decode_label(glyphs: Ints, first: int, last: int, table: Ints) -> int:
    """RFC 3492, in place: the letters never catch up with their encoding. Returns where they end."""
    encoded = last
    while glyphs[encoded - 1] & CODE != _HYPHEN:
        encoded -= 1
    size = max(0, encoded - first - 5)
    for i in range(size):
        glyphs[first + i] = glyphs[first + 4 + i]
    code, place, bias, damp, delta, weight, k = 128, 0, 72, 700, 0, 1, 36
    for i in range(encoded, last):
        face = glyphs[i] >> FACE_SHIFT
        digit, threshold = face - 22 if glyphs[i] & DIGIT else face - 97, min(max(k - bias, 1), 26)
        delta += digit * weight
        if digit > 35 or delta >> 31:
            break
        if digit >= threshold:
            weight, k = weight * (36 - threshold), k + 36
            continue
        size += 1
        code, place = code + (place + delta) // size, (place + delta) % size
        for j in range(first + size - 1, first + place, -1):
            glyphs[j] = glyphs[j - 1]
        glyphs[first + place] = table[min(code, TABLE_SIZE - 1)] & ~KIND | LETTER
        delta, bias = delta // damp + delta // damp // size, 0
        while delta > 455:
            delta, bias = delta // 35, bias + 36
        place, bias, damp, delta, weight, k = place + 1, bias + 36 * delta // (delta + 38), 2, 0, 1, 36
    return first + size


@_rare_step
def _add_hosts(
    glyphs: Ints, end: int, signals: int, out: Buckets, notes: Ints, seen: Stamps, stamp: int
) -> tuple[int, int]:
    """Adds the registered domain of each link and address. Nothing is ever fetched."""
    count, done = _int(FORM_FEATURES), _int(PAD)
    for i in range(PAD, end):
        if glyphs[np.uint64(i)] & CODE != _DOT or i < done or not (glyphs[i - 1] & WORD and glyphs[i + 1] & WORD):
            continue
        first = i
        while first > done and (glyphs[first - 1] & WORD or glyphs[first - 1] & CODE == _HYPHEN):
            first -= 1
        address = glyphs[first - 1] & CODE == _AT and not glyphs[first - 1] & LEET
        domain, done, is_link = _host(glyphs, first)
        if not (is_link or address):
            continue
        defanged = _label(glyphs, first - 7, first - 3) == _HXXP or _label(glyphs, first - 8, first - 3) == _HXXPS
        signals |= (not address) << LINK | defanged << MASKED_LINK
        if count < FORM_FEATURES + MAX_HOSTS:
            value = 0
            for j in range(domain, done):
                value = value * 129 + (glyphs[j] >> FACE_SHIFT if glyphs[j] & LETTER else glyphs[j] & CODE)
            count = _add(_bucket(value), domain << 32 | done - 1, out, count, notes, seen, stamp)
        # A link's characters stand for themselves, and the dots in its path start no other link.
        if glyphs[done] & CODE == _SLASH:
            while 0 < glyphs[done] & CODE < 128:
                done += 1
        for j in range(first, done):
            pair = glyphs[j] | glyphs[j + 1]
            signals |= (pair & LATIN != 0 and pair & LOOKALIKE != 0) << MIXED_SCRIPT
            glyphs[j] &= ~(LEET | LOOKALIKE)
    return count, signals


@_step
def _host(glyphs: Ints, first: int) -> tuple[int, int, bool]:
    """Reads the name at `first`: where its registered domain starts and ends, and whether it is a link."""
    www = _label(glyphs, first, first + 3) == _WWW and glyphs[first + 3] & CODE == _DOT
    announced = www or _after_scheme(glyphs, first)
    third = second = top = first
    i = _label_end(glyphs, first)
    while glyphs[i] & CODE == _DOT and glyphs[i + 1] & WORD:
        # A sentence may follow a link without a space.
        sentence = not announced and glyphs[i + 1] & ~glyphs[i + 2] & UPPER
        if sentence and top > second and _among(_label(glyphs, top, i), _TOP_LEVEL):
            break
        third, second, top = second, top, i + 1
        i = _label_end(glyphs, top)
    ending = _label(glyphs, top, i)
    country = i - top == 2 and second > third and _among(_label(glyphs, second, top - 1), _SECOND_LEVEL)
    path = ending != 0 and i - top > 1 and glyphs[i] & CODE == _SLASH and glyphs[i + 1] & WORD != 0
    return third if country else second, i, announced or country or path or _among(ending, _TOP_LEVEL)
