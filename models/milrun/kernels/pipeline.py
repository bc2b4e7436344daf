"""numba's pipeline, cut down to what a kernel needs: its LLVM IR, optimised once.

Left alone, numba optimises every small function three times and makes machine code of it that never runs.
"""

from types import SimpleNamespace
from typing import Any

from numba.core import typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder

# They serve array expressions, closures, `with` and the like, which kernels do not have.
_NEEDLESS_PASSES = (
    untyped_passes.WithLifting,
    untyped_passes.InlineClosureLikes,
    untyped_passes.GenericRewrites,
    untyped_passes.RewriteDynamicRaises,
    untyped_passes.MakeFunctionToJitFunction,
    untyped_passes.InlineInlinables,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    untyped_passes.LiteralPropagationSubPipelinePass,
    typed_passes.AnnotateTypes,
    typed_passes.InlineOverloads,
    typed_passes.NopythonRewrites,
)


class _Library(JITCodeLibrary):  # type: ignore[misc]
    is_inline = False
    codegen = SimpleNamespace(set_env=lambda name, environment: None)  # there is no machine code to tell

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        if not self.is_inline:
            passes, builder = self._codegen._module_pass_manager()
            passes.run(self._final_module, builder)

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class Pipeline(CompilerBase):  # type: ignore[misc]
    is_inline = False

    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.library = _Library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.is_inline = self.is_inline
        manager = DefaultPassBuilder.define_nopython_pipeline(state)
        manager.passes = [each for each in manager.passes if each[0] not in _NEEDLESS_PASSES]
        manager.finalize()
        return [manager]


class InlinePipeline(Pipeline):
    """For a function that is optimised only as a part of each caller."""

    is_inline = True
