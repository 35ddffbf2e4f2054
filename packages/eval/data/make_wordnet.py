"""Writes wordnet-3.0.json.gz, the part of WordNet 3.0 that METEOR reads, from the folder of WordNet's database files.

For each part of speech, `synsets` holds each synset's lemmas, and `exceptions` each irregular form with its base forms.
"""

import gzip
import json
import re
import sys
from pathlib import Path


def read_part(folder: Path, part: str) -> dict[str, list[str]]:
    synsets: set[str] = set()
    for line in (folder / f"data.{part}").read_text().splitlines():
        if line.startswith(" "):
            continue
        fields = line.split()
        # An adjective may carry a note on its position, such as "(p)".
        lemmas = [re.sub(r"\(.*\)$", "", lemma) for lemma in fields[4 : 4 + 2 * int(fields[3], 16) : 2]]
        # Only a single word in lower case can ever be matched.
        if any(lemma == lemma.lower() and "_" not in lemma for lemma in lemmas):
            synsets.add(" ".join(sorted(lemmas)))
    return {"synsets": sorted(synsets), "exceptions": (folder / f"{part}.exc").read_text().splitlines()}


def main() -> None:
    parts = {part: read_part(Path(sys.argv[1]), part) for part in ["noun", "verb", "adj", "adv"]}
    text = json.dumps({"format": "surgkit-wordnet", "version": 1, "parts": parts}, separators=(",", ":"))
    Path(__file__).with_name("wordnet-3.0.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main()
