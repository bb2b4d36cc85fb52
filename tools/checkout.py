"""Where the tools find the checkout and the program that they measure."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = os.environ.get("GRAPHSTEP", str(ROOT / "build/release/bin/graphstep"))
