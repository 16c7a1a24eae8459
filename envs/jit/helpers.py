"""Compiles a helper, a function that only compiled code calls, no further than to LLVM IR.

Numba would optimize each helper and turn it into machine code, together with everything that it
calls. All that work is thrown away, because each kernel links its helpers' IR into itself and does
the same again. Skipping it saves about half of the time that a first use spends compiling.
"""

from typing import Any

from numba.core import codegen, compiler


class _CodegenWithoutMachineCode:
    """Stands in for the code generator, where Numba would write into a helper's machine code."""

    def __init__(self, real: Any) -> None:
        self._real = real

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def set_env(self, name: str, environment: Any) -> None:
        """Do nothing. An environment holds Python objects, and no helper uses one."""


class _HelperLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Holds a helper's IR, for kernels to link."""

    @property
    def codegen(self) -> Any:
        return _CodegenWithoutMachineCode(self._codegen)

    def _optimize_final_module(self) -> None:
        """Leave the optimizing to the kernel."""

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class HelperCompiler(compiler.Compiler):  # type: ignore[misc]
    """Numba's usual pipeline, which writes into a `_HelperLibrary`."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _HelperLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)
