"""What make_frames.py and the checks of its scans must agree on. They may run under different Pythons, so this imports nothing."""

FRAMES_PER_FILE = 1000
SHORT_SCAN = 100
