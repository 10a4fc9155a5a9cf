"""The tuple model of Hashimoto and Tsuruoka (2016). `step.py` is the place to start."""
