"""Compiles a routine only as far as a kernel needs in order to link it in.

numba optimises every function and makes machine code of it, and then does both again inside each caller.
Python never calls a routine, so only the kernel's turn counts.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, DefaultPassBuilder
from numba.core.typed_passes import NopythonRewrites


class _NeverRun:
    def set_env(self, name: str, environment: object) -> None:
        """Only machine code has a place for its environment."""


class _LinkedLibrary(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """numba sets its passes up again for each function, and for each declaration too."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)

    @property
    def codegen(self) -> Any:
        return _NeverRun() if self._finalized else self._codegen

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class LinkOnly(Compiler):
    def __init__(self, typing_context: Any, target_context: Any, library: Any, *others: Any) -> None:
        library = _LinkedLibrary(target_context.codegen(), "routine")
        super().__init__(typing_context, target_context, library, *others)

    def define_pipelines(self) -> list[Any]:
        """Without the pass that fuses array expressions, which a routine cannot have."""
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [each for each in pipeline.passes if each[0] is not NopythonRewrites]
        pipeline.finalize()
        return [pipeline]
