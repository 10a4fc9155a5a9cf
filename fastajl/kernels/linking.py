"""Optimises each kernel once, as a whole, with private copies of its stages.

Left alone, Numba optimises and emits a stage again for every function above it, which is slow.
And a fresh kernel would call the stages' first builds while a cached one calls its own. Those may
round differently, so that one seed would give two models.
"""

from typing import Any

from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


def _relink(module: Any, before: tuple[Linkage, ...], after: Linkage) -> None:
    for function in module.functions:
        if not function.is_declaration and function.linkage in before:
            function.linkage = after


class _StageLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()
        _relink(self._shared_module, (Linkage.external,), Linkage.linkonce_odr)
        _relink(self._final_module, tuple(Linkage), Linkage.available_externally)  # no machine code


class _KernelLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        _relink(self._final_module, (Linkage.linkonce_odr,), Linkage.internal)
        super()._optimize_final_module()


class KernelCompiler(Compiler):
    library_class: type[JITCodeLibrary] = _KernelLibrary

    def compile_extra(self, function: Any) -> Any:
        library = self.library_class(self.state.targetctx.codegen(), function.__qualname__)
        library.enable_object_caching()
        self.state.library = library
        return super().compile_extra(function)


class StageCompiler(KernelCompiler):
    library_class = _StageLibrary
