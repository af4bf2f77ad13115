"""The compiled tokeniser, which learning, scoring and explaining share.

Each message becomes glyphs in a scratch buffer. A few passes undo disguises in place, each linear and each skipped
unless a cheap scan finds a sign of its disguise. The last pass cuts tokens and hashes them into buckets.

The buffer has `_PAD` spaces on both sides of the message, so a pass may look that far without a bounds check. All
arithmetic stays below 2^63. Numba's cache notices edits to this file only, so kernels that call each other stay here.

What this file computes is frozen: a change to any text's buckets needs a new `VERSION`, and orphans stored counts.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from hushfilter.learning.glyphs import (
    ALTERED, CODE, DIGIT, DOT, HIDDEN, IGNORED, KIND, LATIN, LEET, LETTER, LIGATURE, LOOKALIKE, LOWER, MARK, ORIGIN,
    ORIGIN_SHIFT, PAIRED, SINGLE, SOLID, SPELLED, STYLED, TABLE_SIZE, TWIN, TWIN_SHIFT, UPPER, WORD,
)

Ints = NDArray[np.int64]
Buckets = NDArray[np.uint16]

VERSION = 1
BUCKETS = 1 << 16
MAX_FEATURES = 32

# The lowest buckets are signals, which no word can collide with. Hosts come next, then all other tokens.
INVISIBLE, MIXED_SCRIPT, STYLED_LETTERS, SPELLED_OUT, LEETSPEAK, MASKED_LINK, LINK, LONG_NUMBER = range(8)
#: Plus the number of digits, up to `MAX_DIGITS`.
NUMBER = 16
#: Plus the length in steps of `LENGTH_STEP` characters, up to `MAX_LENGTH_CLASS`.
LENGTH = 32
#: Plus 0 to 3 for none, one, a few or many words in capitals, or 4 for no small letter at all.
CAPITALS = 48
#: Plus the last token: 0 for a word, the number of digits, the code of an ASCII sign, or 127 for any other sign.
ENDING = 128
FIRST_HOST = 256
FIRST_TOKEN = 4096

#: Only a word's first letters count. Its inflections then share a bucket, which stands higher above the noise.
STEM = 5
MAX_DIGITS = 14
LONG_NUMBER_DIGITS = 5
LENGTH_STEP = 20
MAX_LENGTH_CLASS = 8
MAX_HOSTS = 2
#: A spelled-out run this long may be several words, so every four and five letters of it are read as one.
RUN_ON_LETTERS = 8
#: A message has at most one feature for each character, and this many more.
EXTRA_FEATURES = 16

#: Endings that make a link without a scheme or a path, because they are not also everyday words.
TOP_LEVEL = "com net org info biz gov edu xyz icu vip io ly uk cn ru au br fr jp kr nl nz pl tk vn za"
#: Labels under which a country registers domains, as in example.co.uk.
SECOND_LEVEL = "ac co com edu go gov net or org"
MULTIPLIERS = (0x9E3779B97F, 0xC2B2AE3D27, 0x85EBCA77C3, 0xD6E8FEB867, 0xA0761D6479)
MIXER = 0x5BD1E995
#: The Cyrillic letter that each Latin one stands for in a Cyrillic word.
CYRILLIC = dict(zip("abcehkmnoprtuxy", "авсенкмпоргтиху", strict=True))


def _packed(labels: str) -> Ints:
    """Each label as `_label` reads it."""
    words = labels.replace("l", "i").split()
    return np.array([sum((ord(char) & 31) << 5 * i for i, char in enumerate(word)) for word in words])


_TOP_LEVEL, _SECOND_LEVEL = _packed(TOP_LEVEL), _packed(SECOND_LEVEL)
_WWW, _DOT_WORD, _PUNYCODE, _HXXP, _HXXPS = _packed("www dot xn hxxp hxxps").tolist()
_CYRILLIC = np.array([ord(CYRILLIC.get(chr(96 + number), "\0")) for number in range(32)])
_HYPHEN, _SLASH, _COLON, _AT, _D, _O, _T = map(ord, "-/:@dot")
_OPENING, _CLOSING = tuple(map(ord, "([{<")), tuple(map(ord, ")]}>"))
_PAD = 8
_KEEP_CASE = UPPER | LOWER | SPELLED | ORIGIN << ORIGIN_SHIFT
_PLAIN_LATIN = LETTER | WORD | LATIN | SOLID
_UNCLEAN = HIDDEN | IGNORED | MARK | LIGATURE | STYLED


@njit(cache=True, nogil=True)
def tokenise(codes: NDArray[np.uint32], lengths: Ints, table: Ints, starts: Ints, out: Buckets, spans: Ints) -> None:
    """Writes the distinct buckets of message i to `out[starts[i]:starts[i + 1]]`.

    `codes` holds all the messages end to end. Unless `spans` is empty, it gets the first and last glyph of each token.
    """
    longest = 0
    for length in lengths:
        longest = max(longest, length)
    # A ligature becomes up to three glyphs.
    glyphs, cuts = np.empty(3 * longest + 2 * _PAD, np.int64), np.empty(3 * longest + 2, np.int64)
    seen = np.empty(BUCKETS, np.uint8)
    for bucket in range(BUCKETS):
        seen[bucket] = 0
    _close(glyphs, 0)
    position = count = starts[0] = 0
    for message in range(len(lengths)):
        end, present = _read(codes, position, lengths[message], table, glyphs)
        signals = 0
        if present & _UNCLEAN:
            end, signals = _read_unclean(codes, position, lengths[message], table, glyphs)
        signs = _scan(glyphs, end)
        if signs & SPELLED:
            end, signals = _join_spelled(glyphs, end, signals)
        if present & LOOKALIKE and present & LATIN:
            signals |= _unmix_scripts(glyphs, end)
        if signs & (SPELLED | HIDDEN):
            end, signals = _unmask_dots(glyphs, end, signals)
        if signs & (SPELLED | HIDDEN | DOT):
            count, signals = _add_links(glyphs, end, signals, out, count, seen, spans)
        if signs & (SPELLED | LEET):
            signals |= _read_leet(glyphs, end)
        count = _add_tokens(glyphs, end, present, signals, cuts, out, count, seen, spans)
        for i in range(starts[message], count):
            seen[out[np.uint64(i)]] = 0
        starts[message + 1] = count
        position += lengths[message]


@njit(cache=True, nogil=True)
def limit(starts: Ints, buckets: Buckets) -> None:
    """Cuts each message down to `MAX_FEATURES`, in place.

    Signals and hosts stay. The rest are sampled by a hash of the whole message, so no position is safe from the
    sample or sure of it, and no word is always the one to go.
    """
    ranks = np.empty(MAX_FEATURES + 1, np.int64)
    first = count = 0
    for message in range(1, len(starts)):
        last, key, kept = starts[message], 0, 0
        for i in range(first, last):
            key += np.int64(buckets[i])
        for i in range(first, last):
            rank, slot = np.int64(buckets[i]), kept
            if last - first > MAX_FEATURES:
                if rank >= FIRST_TOKEN:
                    rank |= (1 + _mix(rank * MULTIPLIERS[0] + key * MIXER)) << 16
                while slot and ranks[slot - 1] > rank:
                    ranks[slot] = ranks[slot - 1]
                    slot -= 1
            ranks[slot] = rank
            kept = min(kept + 1, MAX_FEATURES)
        for i in range(kept):
            buckets[count + i] = ranks[i] & 0xFFFF
        first, count = last, count + kept
        starts[message] = count


@njit
def _read(codes: NDArray[np.uint32], position: int, length: int, table: Ints, glyphs: Ints) -> tuple[int, int]:
    """Fills the buffer. Returns where the message ends, and every flag that it has."""
    present = 0
    for i in range(length):
        glyph = table[min(codes[np.uint64(position + i)], np.uint32(TABLE_SIZE - 1))]
        glyphs[_PAD + i] = glyph | (i & ORIGIN) << ORIGIN_SHIFT
        present |= glyph
    return _close(glyphs, _PAD + length), present


@njit
def _read_unclean(codes: NDArray[np.uint32], position: int, length: int, table: Ints, glyphs: Ints) -> tuple[int, int]:
    """Fills the buffer without invisible characters and ligatures. Returns where the message ends, and signals."""
    end, signals, split = _PAD, 0, False
    for i in range(length):
        glyph = table[min(codes[position + i], np.uint32(TABLE_SIZE - 1))] | (i & ORIGIN) << ORIGIN_SHIFT
        before = glyphs[end - 1]
        if glyph & (HIDDEN | IGNORED) or (glyph & MARK and before & LATIN):
            split |= not glyph & IGNORED
            continue
        if split and glyph & before & SOLID:
            signals |= 1 << INVISIBLE
        # One styled letter alone is an emoji or a symbol.
        if glyph & STYLED and (before & LATIN or glyphs[end - 2] & STYLED):
            signals |= 1 << STYLED_LETTERS
        split = False
        if glyph & LIGATURE:
            letters = glyph & CODE
            while letters:
                glyphs[end] = glyph & ~CODE | ALTERED | 96 | letters & 31
                end, letters = end + 1, letters >> 5
        else:
            glyphs[end] = glyph
            end += 1
    return _close(glyphs, end), signals


@njit
def _close(glyphs: Ints, end: int) -> int:
    for i in range(_PAD):
        glyphs[np.uint64(end + i)] = 0
    return end


@njit
def _scan(glyphs: Ints, end: int) -> int:
    """Which passes may have work: SPELLED, LEET, DOT for a link, HIDDEN for a masked dot. It has no branches."""
    spelled = leet = link = masked = 0
    for i in range(end - _PAD):
        a, b, c, d = glyphs[i + _PAD - 1], glyphs[i + _PAD], glyphs[i + _PAD + 1], glyphs[i + _PAD + 2]
        spelled |= ~a & b & ~c & d & ~glyphs[i + _PAD + 3] & glyphs[i + _PAD + 4] & ~glyphs[i + _PAD + 5]
        leet |= b >> 3 & (a | c)
        link |= b >> 7 & a & c
        masked |= b >> 7 & ~(a | c) & ~((a | c) >> 7)
        masked |= WORD * ((b & CODE == _D) & (c & CODE == _O) & (d & CODE == _T))
    return (
        (SPELLED if spelled & WORD else 0)
        | (LEET if leet & LATIN else 0)
        | (DOT if link & WORD else 0)
        | (HIDDEN if masked & WORD else 0)
    )


@njit
def _join_spelled(glyphs: Ints, end: int, signals: int) -> tuple[int, int]:
    """Reads `c a s h` and `c.a.s.h` as `cash`."""
    # Chat has short runs such as "u r a", so those are joined only in a message that also has a long one.
    longest, i = 0, _PAD
    while i < end:
        run, letters = _spelled_run(glyphs, i)
        if letters >= 3:
            longest = max(longest, run if run > 3 or glyphs[i + 1] & KIND else 0)
        i += max(1, 2 * run - 1)
    if not longest:
        return end, signals
    kept = i = _PAD
    while i < end:
        run, letters = _spelled_run(glyphs, i)
        if run < (2 if longest > 3 else 3):
            glyphs[kept] = glyphs[i]
            kept, i = kept + 1, i + 1
            continue
        for j in range(run):
            glyphs[kept + j] = glyphs[i + 2 * j] | SPELLED
        kept, i = kept + run, i + 2 * run - 1
    return _close(glyphs, kept), signals | (longest > 3) << SPELLED_OUT


@njit
def _spelled_run(glyphs: Ints, i: int) -> tuple[int, int]:
    """How many lone letters or digits follow from `i` with one same sign between them, and how many are letters."""
    gap, run, letters = glyphs[i + 1], 0, 0
    if glyphs[i - 1] & WORD or gap & (SOLID | PAIRED):
        return 0, 0
    while glyphs[i] & WORD and not glyphs[i + 1] & WORD:
        run, letters = run + 1, letters + (glyphs[i] & LETTER != 0)
        if (glyphs[i + 1] ^ gap) & CODE:
            break
        i += 2
    # In "a c.a.s.h" the c belongs to the dotted word.
    if run > 1 and not gap & KIND and glyphs[i + 1] & KIND and glyphs[i + 2] & ~glyphs[i + 3] & WORD and glyphs[i] & WORD:
        run, letters = run - 1, letters - (glyphs[i] & LETTER != 0)
    return run, letters


@njit
def _unmix_scripts(glyphs: Ints, end: int) -> int:
    """Gives a word of both Latin and look-alike letters one script. A text with no such word is left alone."""
    mixed = native = False
    for i in range(_PAD, end):
        a, b = glyphs[i], glyphs[i + 1]
        mixed |= bool(a & LATIN and b & LOOKALIKE) or bool(a & LOOKALIKE and b & LATIN)
        native |= a & (LETTER | SOLID | LATIN | LOOKALIKE) == LETTER | SOLID
    if not mixed:
        return 0
    first = _PAD
    while first < end:
        last, latin, foreign, own = first, 0, 0, False
        while glyphs[last] & LETTER:
            latin += glyphs[last] & LATIN != 0
            foreign += glyphs[last] & LATIN == 0
            own |= glyphs[last] & (LATIN | LOOKALIKE) == 0
            last += 1
        to_latin = not own and (not native or latin > foreign)
        for i in range(first, last):
            glyph = glyphs[i]
            if to_latin and glyph & LOOKALIKE:
                glyphs[i] = _twin(glyph)
            elif not to_latin and foreign and glyph & CODE < 128 and _CYRILLIC[glyph & 31]:
                glyphs[i] = glyph & ~(CODE | LATIN) | ALTERED | _CYRILLIC[glyph & 31]
        first = last + 1
    return 1 << MIXED_SCRIPT


@njit
def _twin(glyph: int) -> int:
    return glyph & _KEEP_CASE | _PLAIN_LATIN | ALTERED | 96 | (glyph & TWIN) >> TWIN_SHIFT


@njit
def _unmask_dots(glyphs: Ints, end: int, signals: int) -> tuple[int, int]:
    """Reads `example[.]net`, `example (dot) net` and `example dot net` as `example.net`."""
    kept = i = word = _PAD
    while i < end:
        glyph, after = glyphs[i], 0
        if glyphs[kept - 1] & ~glyph & WORD:
            after = _masked_dot(glyphs, i, _label(glyphs, word, kept) == _WWW)
        if after:
            glyph = glyph & ORIGIN << ORIGIN_SHIFT | SINGLE | DOT | ord(".")
            signals |= 1 << MASKED_LINK
        glyphs[kept] = glyph
        kept, i = kept + 1, max(after, i + 1)
        if not glyph & WORD:
            word = kept
    return _close(glyphs, kept), signals


@njit
def _masked_dot(glyphs: Ints, i: int, after_www: bool) -> int:
    """Where the next label starts, if a masked dot starts at `i`; otherwise 0."""
    spaced = glyphs[i] & KIND == 0
    i += spaced
    bracketed = glyphs[i] & CODE in _OPENING
    i += bracketed
    if not (spaced or bracketed):
        return 0
    if glyphs[i] & DOT:
        i += 1
    elif _label(glyphs, i, i + 3) == _DOT_WORD:
        i += 3
    else:
        return 0
    if not (glyphs[i] & CODE in _CLOSING if bracketed else glyphs[i] & KIND == 0):
        return 0
    i += 1
    i += bracketed and glyphs[i] & KIND == 0
    last = i
    while glyphs[last] & WORD:
        last += 1
    label = _label(glyphs, i, last)
    country = label == _SECOND_LEVEL[1]
    return i if last > i and (bracketed or after_www or country or _among(label, _TOP_LEVEL)) else 0


@njit
def _label(glyphs: Ints, first: int, last: int) -> int:
    """Up to eight ASCII letters as one number; 0 for anything else."""
    if last - first > 8:
        return 0
    label = 0
    for i in range(first, last):
        if not glyphs[i] & LATIN or glyphs[i] & CODE > 127:
            return 0
        label |= (glyphs[i] & 31) << 5 * (i - first)
    return label


@njit
def _among(label: int, labels: Ints) -> bool:
    found = False
    for other in labels:
        found |= other == label
    return found


@njit
def _add_links(
    glyphs: Ints, end: int, signals: int, out: Buckets, count: int, seen: NDArray[np.uint8], spans: Ints
) -> tuple[int, int]:
    """Adds the registered domain of each link. Nothing is ever fetched."""
    hosts, done, i = 0, _PAD, _PAD
    while i < end:
        if not (glyphs[i] & DOT and glyphs[i - 1] & glyphs[i + 1] & WORD):
            i += 1
            continue
        first = i
        while first > done and _in_label(glyphs[first - 1]):
            first -= 1
        domain, i, is_link, masked = _host(glyphs, first)
        done = i
        if not is_link:
            continue
        signals |= 1 << LINK | masked << MASKED_LINK
        if hosts < MAX_HOSTS:
            value = 0
            for j in range(domain, i):
                value = _mix(value * MIXER + (glyphs[j] & (CODE | TWIN if glyphs[j] & LETTER else CODE)))
            bucket = FIRST_HOST + (value * (FIRST_TOKEN - FIRST_HOST) >> 31)
            count, hosts = _add(bucket, glyphs[domain], glyphs[i - 1], out, count, seen, spans), hosts + 1
        # A link's digits are not leetspeak, and the dots in its path start no other link.
        if glyphs[i] & CODE == _SLASH:
            while glyphs[i] & KIND and glyphs[i] & CODE < 128:
                i += 1
        for j in range(first - 1, i):
            glyphs[j] &= ~LEET
        done = i
    return count, signals


@njit
def _in_label(glyph: int) -> bool:
    return glyph & WORD != 0 or glyph & CODE == _HYPHEN


@njit
def _host(glyphs: Ints, first: int) -> tuple[int, int, bool, bool]:
    """Reads the name at `first`: where its registered domain starts and ends, is it a link, and is it masked."""
    scheme = glyphs[first - 1] & CODE == _SLASH and glyphs[first - 2] & CODE == _SLASH
    masked = scheme and (_label(glyphs, first - 7, first - 3) == _HXXP or _label(glyphs, first - 8, first - 3) == _HXXPS)
    announced = scheme or (_label(glyphs, first, first + 3) == _WWW and glyphs[first + 3] & DOT != 0)
    third = second = top = i = first
    while True:
        if _label(glyphs, i, i + 2) == _PUNYCODE and glyphs[i + 2] & CODE == glyphs[i + 3] & CODE == _HYPHEN:
            masked = True
        while _in_label(glyphs[i]):
            i += 1
        if not glyphs[i + 1] & WORD:
            break
        if glyphs[i] & CODE == _AT:
            # What stands before an @ is a user name, however much it looks like a host.
            glyphs[i] &= ~LEET
            third = second = top = i + 1
            masked |= announced
        elif glyphs[i] & DOT:
            # A sentence may follow a link without a space.
            known = top > second and _among(_label(glyphs, top, i), _TOP_LEVEL)
            if known and not announced and glyphs[i + 1] & UPPER and glyphs[i + 2] & LOWER:
                break
            third, second, top = second, top, i + 1
        else:
            break
        i += 1
    ending = _label(glyphs, top, i)
    country = i - top == 2 and second > third and _among(_label(glyphs, second, top - 1), _SECOND_LEVEL)
    path = ending != 0 and i - top > 1 and glyphs[i] & CODE == _SLASH and glyphs[i + 1] & WORD != 0
    is_link = top > second and (announced or masked or country or path or _among(ending, _TOP_LEVEL))
    return third if country else second, i, is_link, masked


@njit
def _read_leet(glyphs: Ints, end: int) -> int:
    """Reads `fr33 c4sh` as `free cash`. Times, sums and codes such as `4pm`, `Rs50` and `B12` stay numbers."""
    signals, first = 0, _PAD
    while first < end:
        if not glyphs[first] & WORD:
            first += 1
            continue
        last, letters, run, inner, readable, case = first, 0, 0, False, True, UPPER
        while glyphs[last] & WORD or (glyphs[last] & LEET and glyphs[last + 1] & WORD):
            glyph = glyphs[last]
            if glyph & LATIN:
                inner |= run > 0 and letters > 0
                letters, run = letters + 1, 0
                case = LOWER if glyph & LOWER else case
            else:
                run += 1
                readable &= glyph & LEET != 0 and run <= 2
            last += 1
        swaps = last - first - letters
        if readable and 0 < swaps <= letters + inner and letters >= 2:
            doubled = run == 2 and not (glyphs[last - 1] ^ glyphs[last - 2]) & TWIN
            trailing = swaps == run and (doubled or (run == 1 and letters >= 3))
            leading = swaps == 1 and glyphs[first] & LEET != 0 and _twin(glyphs[first]) & CODE == _O
            if inner or trailing or leading:
                signals |= inner << LEETSPEAK
                for i in range(first, last):
                    if not glyphs[i] & LATIN:
                        glyphs[i] = _twin(glyphs[i]) | case
        first = last
    return signals


@njit
def _add_tokens(
    glyphs: Ints, end: int, present: int, signals: int, cuts: Ints, out: Buckets, count: int,
    seen: NDArray[np.uint8], spans: Ints,
) -> int:
    """Adds each word, number and sign, then the signals. Token lengths are unpredictable, so this avoids branches."""
    tokens = length = before = 0
    for i in range(end - _PAD):
        kind = glyphs[_PAD + i] & KIND
        cuts[np.uint64(tokens)] = _PAD + i
        tokens += kind & ~(before & (LETTER | DIGIT)) != 0
        length += kind | before != 0
        before = kind
    if not tokens:
        return count
    cuts[tokens] = end
    length -= before == 0
    capitals = digits = size = head = 0
    for token in range(tokens):
        first, last = cuts[token], cuts[token + 1] - 1
        last -= glyphs[np.uint64(last)] & KIND == 0
        while not glyphs[np.uint64(last)] & KIND:
            last -= 1
        head, tail, size = glyphs[np.uint64(first)], glyphs[np.uint64(last)], last - first + 1
        if head & (PAIRED | SPELLED):
            if head & glyphs[first - 1] & PAIRED:
                first, size = first - 1, 2
            elif head & LETTER and size >= RUN_ON_LETTERS:
                for i in range(first, last - 2):
                    for j in range(i + 3, min(i + STEM, last + 1)):
                        count = _add(_bucket(glyphs, i, j - i + 1), glyphs[i], glyphs[j], out, count, seen, spans)
        number = size if head & DIGIT else 0
        word = _bucket(glyphs, first, size)
        bucket = NUMBER + min(size, MAX_DIGITS) if number else word
        count = _add(bucket, glyphs[np.uint64(first)], tail, out, count, seen, spans)
        capitals += head & glyphs[np.uint64(first + 1)] & tail & UPPER != 0
        digits = max(digits, number)

    signals |= (digits >= LONG_NUMBER_DIGITS) << LONG_NUMBER
    ending = min(size, MAX_DIGITS) if head & DIGIT else 0 if head & (LETTER | SOLID | PAIRED) else min(head & CODE, 127)
    out[count], out[count + 1] = LENGTH + min(length // LENGTH_STEP, MAX_LENGTH_CLASS), ENDING + ending
    out[count + 2] = CAPITALS + ((capitals > 0) + (capitals > 1) + (capitals > 3) if present & LOWER else 4)
    count += 2 + (present & (UPPER | LOWER) != 0)
    for signal in range(LONG_NUMBER + 1):
        out[np.uint64(count)] = signal
        count += signals >> signal & 1
    return count


@njit(inline="always")
def _add(bucket: int, first: int, last: int, out: Buckets, count: int, seen: NDArray[np.uint8], spans: Ints) -> int:
    out[np.uint64(count)] = bucket
    if len(spans):
        spans[2 * count], spans[2 * count + 1] = first, last
    fresh = 1 - np.int64(seen[np.uint64(bucket)])
    seen[np.uint64(bucket)] = 1
    return count + fresh


@njit
def _bucket(glyphs: Ints, first: int, size: int) -> int:
    value = 0
    for i in range(STEM):
        value += (glyphs[np.uint64(first + i)] & CODE & -np.int64(i < size)) * MULTIPLIERS[i]
    return FIRST_TOKEN + (_mix(value) * (BUCKETS - FIRST_TOKEN) >> 31)


@njit
def _mix(value: int) -> int:
    """31 well-spread bits. Not cryptographic: buckets are public."""
    return ((value ^ value >> 31) & 0x7FFFFFFF) * MIXER >> 15 & 0x7FFFFFFF
