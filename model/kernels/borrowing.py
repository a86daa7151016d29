"""A quicker way into and out of a kernel, for those that a single short path calls.

numba allocates an owner for each array that comes in, and looks up the class of each that goes out.
"""

from functools import partial
from typing import Any

from llvmlite import ir
from numba.core import cgutils
from numba.core.compiler import Compiler
from numba.core.pythonapi import PythonAPI


class _Crossing(PythonAPI):
    def nrt_adapt_ndarray_from_python(self, ary: Any, ptr: Any) -> Any:
        """With no owner: the caller holds the array for as long as the call lasts."""
        return PythonAPI(self.context.subtarget(enable_nrt=False), self.builder).numba_array_adaptor(ary, ptr)

    def unserialize(self, structptr: Any) -> Any:
        """A constant is looked up on the first call, under the GIL, and then kept."""
        if not isinstance(structptr, ir.GlobalVariable):
            return super().unserialize(structptr)
        kept = cgutils.add_global_variable(self.module, self.pyobj, self.module.get_unique_name("kept"))
        kept.linkage, kept.initializer = "internal", self.get_null_object()
        with cgutils.if_unlikely(self.builder, cgutils.is_null(self.builder, self.builder.load(kept))):
            self.builder.store(super().unserialize(structptr), kept)
        self.incref(found := self.builder.load(kept))
        return found


class Borrowing(Compiler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        context = self.state.targetctx  # a copy for this function alone
        context.get_python_api = partial(_Crossing, context)
