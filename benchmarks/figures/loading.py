"""Time loading a GLB against `json.loads` on its JSON chunk.

python -m benchmarks.figures.loading Knight.glb
"""

import argparse
import json
from functools import partial
from pathlib import Path

from benchmarks.figures.race import time_ratio
from skin_rigs.formats.load import load_model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", type=Path)
    path = parser.parse_args().model
    content = path.read_bytes()
    chunk = content[20 : 20 + int.from_bytes(content[12:16], "little")]
    print(
        "Ready to pose, over json.loads:",
        time_ratio(partial(load_model, path), partial(json.loads, chunk), 21),
    )


if __name__ == "__main__":
    main()
