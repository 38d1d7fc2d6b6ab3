"""The manual's train.py where an example starts the job itself: it works for a moment, and ends."""

import time

for _step in range(20):
    time.sleep(0.1)
