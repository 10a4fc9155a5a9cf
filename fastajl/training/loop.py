"""Epochs: share the work among threads, judge the result, and know when to stop."""

import logging
import math
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fastajl.support.errors import FastajlError, Stopped
from fastajl.support.progress import Meter, duration
from fastajl.training import checkpoint
from fastajl.training.checkpoint import State
from fastajl.training.settings import Settings
from fastajl.training.tuple_task import Arrays, TupleTask, step_of

log = logging.getLogger(__name__)

CHUNK = 4096  # examples in a kernel call: a few milliseconds, so that threads finish together
ABOVE_CHANCE = 0.3  # chance is 0.25
DIVERGED = 3 * 4 * math.log(2)  # three times the loss of a model that knows nothing


@dataclass
class Limits:
    """When to write a checkpoint, and when to stop."""

    path: Path
    fingerprint: str
    interval: float  # seconds
    deadline: float  # on the monotonic clock
    stop: threading.Event

    def __post_init__(self) -> None:
        self.next_save = time.monotonic() + self.interval

    def must_stop(self) -> bool:
        return self.stop.is_set() or time.monotonic() >= self.deadline

    def must_pause(self) -> bool:
        return self.must_stop() or time.monotonic() >= self.next_save


def epoch_key(seed: int, epoch: int) -> int:
    return int(
        np.random.SeedSequence([seed, epoch]).generate_state(1, np.uint64)[0] >> np.uint64(1)
    )


def has_converged(settings: Settings, accuracies: list[float]) -> bool:
    """Whether the last `patience` epochs gained too little. Accuracy may first sit at chance."""
    earlier, recent = accuracies[: -settings.patience], accuracies[-settings.patience :]
    best = max(earlier, default=0)
    return settings.early_stop and best > ABOVE_CHANCE and max(recent) < best + settings.min_gain


class Run:
    def __init__(self, task: TupleTask, limits: Limits) -> None:
        self.task, self.limits, self.settings = task, limits, task.settings
        self.state = State(Arrays(*(np.zeros(array.shape, np.float32) for array in task.live())))
        self.state.seconds = task.shuffling_seconds
        self.workers = task.workers(task.threads.count)

    def train(self) -> State:
        state, settings = self.state, self.settings
        while len(state.history) < settings.epochs and not has_converged(
            settings, [epoch["dev_accuracy"] for epoch in state.history]
        ):
            while state.position < self.task.size:
                self.pause_if_due(f"in epoch {len(state.history) + 1}")
                self._advance()
            self._finish_epoch()
        del self.workers  # they hold the shuffled tuples
        return state

    def pause_if_due(self, where: str) -> None:
        limits = self.limits
        if limits.must_pause():
            checkpoint.save(limits.path, self.task, self.state, limits.fingerprint)
            limits.next_save = time.monotonic() + limits.interval
            if limits.must_stop():
                raise Stopped(
                    f"stopped {where} and saved {limits.path}; run the same command to go on"
                )

    def _advance(self) -> None:
        """Train until the epoch ends or a pause is due."""
        state, size, step = self.state, self.task.size, step_of(self.settings)
        epoch, first = len(state.history) + 1, state.position
        key = epoch_key(self.settings.seed, epoch)
        chunk = max(1, CHUNK // self.settings.batch_size) * self.settings.batch_size
        meter, began = Meter(f"epoch {epoch}", size, first), time.perf_counter()

        def work(thread: int, start: int) -> float:
            return self.workers[thread](step, key, start, min(start + chunk, size))

        def watch(losses: list[float]) -> bool:
            if not (recent := losses[-50:]):
                return False
            loss, done = sum(recent) / (len(recent) * chunk), len(losses) * chunk
            speed = done / (time.perf_counter() - began)
            meter.update(min(first + done, size), f"loss {loss:.3f}, {speed:,.0f}/s")
            return self.limits.must_pause() or not math.isfinite(loss)

        losses = self.task.threads.share(work, range(first, size, chunk), watch)
        # An empty range applies a worker's held gradients.
        self.task.threads.share(lambda _, worker: worker(step, key, 0, 0), self.workers)
        state.position = min(size, first + len(losses) * chunk)
        for loss in losses:  # one by one, so that a pause does not change the rounding
            state.loss += loss
        state.seconds += time.perf_counter() - began
        if not state.loss <= DIVERGED * state.position:
            raise FastajlError(f"training diverged in epoch {epoch}; lower --learning-rate")

    def _finish_epoch(self) -> None:
        state, task = self.state, self.task
        accuracy, speed = task.accuracy(), task.size / state.seconds
        state.alphas.append(task.alphas())
        if accuracy > max((epoch["dev_accuracy"] for epoch in state.history), default=-1):
            state.best_epoch = len(state.history) + 1
            task.copy(task.live(), state.best)
        loss = state.loss / task.size
        state.history.append({"loss": loss, "dev_accuracy": accuracy, "seconds": state.seconds})
        left = (self.settings.epochs - len(state.history)) * state.seconds
        log.info(
            f"epoch {len(state.history)}: loss {loss:.4f}, development accuracy {accuracy:.4f}, "
            f"{speed:,.0f} tuples/s, at most {duration(left)} left"
        )
        state.position, state.loss, state.seconds = 0, 0.0, 0.0
