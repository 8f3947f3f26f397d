"""Write the little-endian pixels that a peer reads from a file to standard output."""

import sys

import fabio

for path in sys.argv[1:]:
    data = fabio.open(path).data
    sys.stdout.buffer.write(data.astype(data.dtype.newbyteorder("<")).tobytes())
