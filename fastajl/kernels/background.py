"""Compiles kernels in another process, which fills the cache while this one does something else.

Threads would not do: Numba compiles one function at a time, mostly in Python.
"""

import functools
import importlib
import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

from fastajl.kernels.cache import CacheEntry
from fastajl.kernels.jit import Kernel, Signature, say_compiling, signature_of
from fastajl.kernels.plain import PlainKernel

# It watches its parent before any slow import, and skips the interpreter's slow exit.
_CHILD = f"""
import os, threading
from fastajl.support.stopping import parents_pipe
pipe = parents_pipe()
def end_with_parent():
    os.read(pipe.fileno(), 1)  # the system closes the pipe even after SIGKILL
    os._exit(0)
jobs = bytes.fromhex(pipe.readline().decode())
threading.Thread(target=end_with_parent, daemon=True).start()
from {__name__} import _serve
_serve(jobs)
os._exit(0)
"""


def compile_ahead(*calls: tuple[Kernel, tuple[Any, ...]]) -> subprocess.Popen[bytes] | None:
    """Start one process that compiles these, in order, and return it, or None if none is needed.

    Each call is a kernel at the top of a module, with example arguments. Only their types matter,
    so arrays may have no rows. A kernel that is called meanwhile waits if the process is at work on
    it, and otherwise compiles as usual. The process ends when this one does, however that ends.
    """
    typed = [(kernel, signature_of(arguments)) for kernel, arguments in calls]
    try:
        jobs = [job for job in typed if _is_needed(*job)]
        if not jobs:
            return None
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", _CHILD],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # any failure recurs here, when the kernel is called
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,  # so that signals from a terminal reach only this process
        )
    except OSError:
        return None
    say_compiling()
    finished = [threading.Event() for _ in jobs]

    def wait(at: int) -> None:
        if at == 0 or finished[at - 1].is_set():
            finished[at].wait()

    for at, (kernel, signature) in enumerate(jobs):
        kernel.under_way[signature] = functools.partial(wait, at)
    names = [(k.function.__module__, k.function.__name__, signature) for k, signature in jobs]
    arguments = process, pickle.dumps(names), finished
    threading.Thread(target=_follow, args=arguments, daemon=True).start()
    return process


def _is_needed(kernel: Kernel, signature: Signature) -> bool:
    if signature in kernel.dispatchers or signature in kernel.under_way:
        return False
    entry = CacheEntry(kernel.function, signature)
    entry.create()
    return not entry.is_sound()


def _follow(process: Any, jobs: bytes, finished: list[threading.Event]) -> None:
    with suppress(OSError), process:
        process.stdin.write(f"{jobs.hex()}\n".encode())
        process.stdin.flush()
        for event, _ in zip(finished, process.stdout, strict=False):
            event.set()
    for event in finished:
        event.set()


def _serve(jobs: bytes) -> None:
    for module, name, signature in pickle.loads(jobs):
        kernel = getattr(importlib.import_module(module), name)
        (kernel.compiled if isinstance(kernel, PlainKernel) else kernel).compiled(signature)
        print(flush=True)
