"""Regenerates `unicode.npz`: `python -m hushfilter.learning.make_unicode`."""

from pathlib import Path

import numpy as np
import unicodedata2 as ucd  # type: ignore[import-not-found]

if __name__ == "__main__":
    kinds = np.zeros(0x110000, np.uint8)
    for code in range(0x110000):
        category = ucd.category(chr(code))
        kinds[code] = 2 if category == "Nd" else {"L": 1, "M": 1, "P": 3, "S": 3}.get(category[0], 0)
    kinds[0x3040:0xA000] = 3
    np.savez_compressed(Path(__file__).with_name("unicode.npz"), kinds=kinds)
