"""Settings, threads, epochs, stopping, checkpoints and sweeps."""
