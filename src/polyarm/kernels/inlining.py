"""Makes a function callable from compiled code, at the least cost in compiling.

Numba's `register_jitable` optimises a helper and emits machine code for it, does both again inside
each caller, and starts anew for each constant argument. Here a helper is translated once for its
arguments' types. LLVM works only on the outermost function, into which all is inlined.
"""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

from numba import typeof, types
from numba.core import codegen, compiler
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, fold_arguments, infer_global
from numba.extending import lower_builtin

from polyarm.kernels.record_type import as_argument


class _LinkOnly(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Code that never runs by itself."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def inline_in_callers(function: Callable[..., Any], options: dict[str, Any]) -> None:
    """Let compiled code call `function`."""

    @cache
    def translated(arguments: tuple[Any, ...]) -> Any:
        flags, target = compiler.Flags(), cpu_target.target_context
        cpu_target.options.parse_as_flags(flags, {"nopython": True, "forceinline": True, **options})
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        library = _LinkOnly(target.codegen(), function.__qualname__)
        return compiler.compile_extra(
            cpu_target.typing_context, target, function, arguments, None, flags, {}, library
        )

    class Template(AbstractTemplate):  # type: ignore[misc]
        key = staticmethod(function)

        def generic(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            parameters = inspect.signature(function)
            kinds = fold_arguments(
                parameters,
                arguments,
                keywords,
                normal_handler=lambda _at, _parameter, kind: as_argument(kind),
                default_handler=lambda _at, _parameter, value: typeof(value),
                stararg_handler=lambda _at, _parameter, rest: types.StarArgTuple(rest),
            )
            return translated(kinds).signature.replace(pysig=parameters)

    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = translated(signature.args)
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, arguments)

    infer_global(function, types.Function(Template))
    lower_builtin(function, types.VarArg(types.Any))(call)
