"""Reads lines of "name x y" and prints each function's value as the C library has it."""

import math
import sys

for line in sys.stdin:
    name, x, y = line.split()
    arguments = (float(x), float(y)) if name in ("atan2", "pow") else (float(x),)
    print(repr(getattr(math, name)(*arguments)))
