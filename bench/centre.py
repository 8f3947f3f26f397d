"""Times the search for the beam centre of a 4-megapixel frame, and checks every timed table against the true centre.

Prints a line of JSON. job_seconds runs from the first read to the table's sync.
"""

import json
import math
import subprocess
import sys
from functools import partial
from pathlib import Path

import pyarrow.parquet as pq
from product import Doc, Product, common_arguments


def check_table(centre: list[float], table: Path) -> None:
    row = pq.read_table(table).to_pylist()[0]
    if not (row["accepted"] and math.dist(centre, (row["x"], row["y"])) < 3 * row["sigma"] < 0.5):
        sys.exit(f"{table} has {row}, but the centre is at {centre}")


def main() -> None:
    parser = common_arguments(__doc__)
    parser.add_argument("--peers", default=sys.executable, help="a Python with pyFAI, if this one has none")
    options = parser.parse_args()
    data = options.work.resolve() / "water"
    if not data.exists():
        subprocess.run([options.peers, Path(__file__).with_name("make_water.py"), data], check=True)
    stages: list[Doc] = [{"use": "load_frames"}, {"use": "beam_centre", "poni": data / "water.poni"}]
    product = Product(options.binary.resolve(), options.device, data.parent, options.repeats)
    result = product.measure(data / "water.h5", stages, partial(check_table, json.loads((data / "centre.json").read_text())))
    print(json.dumps({"workload": "centre", "job_seconds": round(1 / result["rate"], 3)} | result))


if __name__ == "__main__":
    main()
