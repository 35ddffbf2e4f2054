"""Prints the reference scorers' metrics for a JSON file of predictions and references."""

import json
import sys
from pathlib import Path

from references import score

print(json.dumps(score(json.loads(Path(sys.argv[1]).read_text()))["metrics"]))
