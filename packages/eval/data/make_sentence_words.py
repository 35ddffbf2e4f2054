"""Writes sentence-words.json.gz: the word lists by which NLTK's English Punkt model tells where a sentence ends."""

import gzip
import json
from pathlib import Path

from nltk.tokenize import punkt


def main() -> None:
    model = punkt.PunktTokenizer("english")._params
    cases = model.ortho_context.items()
    lower = {word for word, seen in cases if seen & punkt._ORTHO_LC}
    parts = {
        "abbreviations": model.abbrev_types,
        "pairs": {" ".join(pair) for pair in model.collocations},
        "common": lower,
        "openers": model.sent_starters | {w for w, seen in cases if w in lower and not seen & punkt._ORTHO_MID_UC},
        "lowerOpeners": {w for w, seen in cases if seen & punkt._ORTHO_BEG_LC and not seen & punkt._ORTHO_UC},
    }
    stored = {"format": "surgkit-sentence-words", "version": 1, "parts": {k: sorted(v) for k, v in parts.items()}}
    text = json.dumps(stored, separators=(",", ":"))
    Path(__file__).with_name("sentence-words.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main()
