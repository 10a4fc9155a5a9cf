"""The private parts of Numba that make kernels quicker to compile and to run.

They are used only on versions that are known to suit them. On any other, or with
FASTAJL_PLAIN_NUMBA=1, every function is a plain `njit`, with the same results up to rounding.

Left alone, Numba optimises and emits a stage again for every function above it, which is slow.
And a fresh kernel would call the stages' first builds while a cached one calls its own. Those may
round differently, so that one seed would give two models. So each kernel is optimised once, as a
whole, with private copies of its stages. The plain way gets such copies by inlining them.
"""

import dis
import functools
import os
from typing import Any

import numba
from llvmlite.binding import Linkage

SUITED = {(0, 68)}
USED = numba.version_info.short in SUITED and not os.environ.get("FASTAJL_PLAIN_NUMBA")

# Kernels allocate nothing, and reference counts would be cache lines that all threads write.
_LEAN = {"_nrt": False, "no_cfunc_wrapper": True}


def kernel_options() -> dict[str, Any]:
    return _LEAN | {"pipeline_class": _compilers()[0]} if USED else {}


def stage_options() -> dict[str, Any]:
    if not USED:
        return {"forceinline": True}
    return _LEAN | {"pipeline_class": _compilers()[1], "no_cpython_wrapper": True}


def with_one_integer(stage: Any) -> Any:
    """Numba would compile a stage again for each constant and each width of integer."""

    def plain(kind: Any) -> Any:
        kind = numba.types.unliteral(kind)
        return numba.int64 if kind in numba.types.signed_domain else kind

    if USED:
        template = stage.get_call_template
        stage.get_call_template = lambda given, named: template(tuple(map(plain, given)), named)
    return stage


def loading_quickly(kernel: Any) -> Any:
    """Before it loads cached code, Numba would import its whole compiler and SciPy's BLAS."""
    if USED:
        kernel._cache.load_overload = kernel._cache._load_overload
    return kernel


def _relink(module: Any, before: tuple[Linkage, ...], after: Linkage) -> None:
    for function in module.functions:
        if not function.is_declaration and function.linkage in before:
            function.linkage = after


@functools.cache
def _compilers() -> tuple[type, type]:
    """For kernels, and for stages. Another version may not even have what this imports."""
    from numba.core.codegen import JITCodeLibrary
    from numba.core.compiler import Compiler

    class KernelLibrary(JITCodeLibrary):
        def _optimize_final_module(self) -> None:
            _relink(self._final_module, (Linkage.linkonce_odr,), Linkage.internal)
            super()._optimize_final_module()

    class StageLibrary(JITCodeLibrary):
        def _optimize_final_module(self) -> None:
            self._shared_module = self._final_module.clone()
            _relink(self._shared_module, (Linkage.external,), Linkage.linkonce_odr)
            _relink(self._final_module, tuple(Linkage), Linkage.available_externally)  # no code

    class KernelCompiler(Compiler):
        library_class: type[JITCodeLibrary] = KernelLibrary

        def compile_extra(self, function: Any) -> Any:
            library = self.library_class(self.state.targetctx.codegen(), function.__qualname__)
            library.enable_object_caching()
            self.state.library = library
            # Of Numba's rewrites, kernels need only the one that drops branches on `is None`.
            steps = dis.get_instructions(function)
            self.state.flags.no_rewrites = not any("NONE" in step.opname for step in steps)
            return super().compile_extra(function)

    class StageCompiler(KernelCompiler):
        library_class = StageLibrary

    return KernelCompiler, StageCompiler
