"""Numba's compiler, less the work that it would do twice.

Numba optimises each function alone, then twice more with those that it calls, and makes machine code for each. Here
only a whole kernel is optimised, once.
"""

import copy
import gc
from typing import Any

import llvmlite.binding as llvm
from numba.core import codegen, compiler


class _KernelLibrary(codegen.JITCodeLibrary):
    _codegen: Any

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == llvm.Linkage.linkonce_odr:
                function.linkage = llvm.Linkage.internal  # so that no kernel calls another's copy of a step
            if function.name.startswith("_ZN7cpython") and not function.is_declaration:  # it only unpacks arguments
                function.add_function_attribute("noinline")
                function.add_function_attribute("optnone")
        tuning = llvm.create_pipeline_tuning_options(2)
        tuning.loop_unrolling = False  # it makes much code, and little speed
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(self._final_module, builder)


class _StepLibrary(_KernelLibrary):
    def __init__(self, generator: Any) -> None:
        generator = copy.copy(generator)
        generator.set_env = lambda name, environment: None  # it would write into the machine code
        super().__init__(generator, "step")

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class KernelCompiler(compiler.Compiler):
    def __init__(self, typing_context: Any, target_context: Any, library: Any, *others: Any) -> None:
        library = _KernelLibrary(target_context.codegen(), "kernel")
        library.enable_object_caching()
        super().__init__(typing_context, target_context, library, *others)

    def compile_extra(self, func: Any) -> Any:
        was_enabled = gc.isenabled()
        gc.disable()  # the collector would take a seventh of the time
        try:
            return super().compile_extra(func)
        finally:
            if was_enabled:
                gc.enable()


class StepCompiler(compiler.Compiler):
    def __init__(self, typing_context: Any, target_context: Any, library: Any, *others: Any) -> None:
        super().__init__(typing_context, target_context, _StepLibrary(target_context.codegen()), *others)
