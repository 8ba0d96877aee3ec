"""Compiles only as far as our code needs, which about halves the wait for a first result.

numba optimises each function several times, together with all that it calls, and generates machine
code for it. A routine runs only inside a `@compiled` function, so that work would be thrown away
once per level of calls. numba has no public option to skip it.
"""

import gc
from typing import Any

from numba import config, types
from numba.core import typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.registry import CPUDispatcher

# These are for closures, array expressions, exceptions and the like, which our code never uses.
_IDLE_PASSES = (
    untyped_passes.WithLifting,
    untyped_passes.InlineClosureLikes,
    untyped_passes.RewriteSemanticConstants,
    untyped_passes.DeadBranchPrune,
    untyped_passes.RewriteDynamicRaises,
    untyped_passes.MakeFunctionToJitFunction,
    untyped_passes.InlineInlinables,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    untyped_passes.LiteralPropagationSubPipelinePass,
    typed_passes.InlineOverloads,
    typed_passes.NopythonRewrites,
)


class _OptimisedOnce(JITCodeLibrary):  # type: ignore[misc]
    """numba's earlier rounds are there to remove reference counting, of which we have none."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _NeverBuilt(_OptimisedOnce):
    def _optimize_final_module(self) -> None:
        """The compiled function that links this does it."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


class ShortPipeline(CompilerBase):  # type: ignore[misc]
    """numba's usual compiler, without the passes that our code does not need."""

    library = _OptimisedOnce

    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [each for each in pipeline.passes if each[0] not in _IDLE_PASSES]
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        # The compiler makes millions of objects, and collecting them takes a sixth of its time.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_collecting:
                gc.enable()


class LinkOnly(ShortPipeline):
    """For routines: it makes LLVM code to link into their callers, and no machine code."""

    library = _NeverBuilt

    def compile_extra(self, function: Any) -> Any:
        self.state.flags = self.state.flags.copy()
        self.state.flags.no_compile = True
        result = super().compile_extra(function)
        # numba finds a callee by its entry point, which must be a built-in method of its own.
        # If Python calls this one, it raises a KeyError with the message.
        entry_point = f"{{only compiled code can call {function.__name__}}}".format
        result.target_context.insert_user_function(entry_point, result.fndesc, [result.library])
        return result._replace(entry_point=entry_point)


def ignoring_constants(routine: CPUDispatcher) -> CPUDispatcher:
    """Keep numba from compiling the routine again for each constant argument, such as 0."""
    if config.DISABLE_JIT:  # then it is still a Python function
        return routine
    template_for = routine.get_call_template
    routine.get_call_template = lambda given, named: template_for(
        tuple(map(types.unliteral, given)), named
    )
    return routine
