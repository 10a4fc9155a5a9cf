"""Lets a signal handler tell whether a request to stop will be answered with a checkpoint."""

import threading

training_under_way = threading.Event()
