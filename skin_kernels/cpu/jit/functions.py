"""Functions of compiled code. All take 64-bit words, as C passes integers and pointers."""

import itertools
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from skin_kernels.cpu.jit.values import BUILDER, INT, WORD, Operand, Value, as_value

_numbers = itertools.count()  # numba keeps all code in one namespace.


def compiled(write: Callable[..., None], arguments: int) -> int:
    """The address of the C function that `write` writes, for numba's target. It lasts as long as the process."""
    with global_compiler_lock:
        library = cpu_target.target_context.codegen().create_library("skinbench")
        module = library.create_ir_module("skinbench")
        function = _written(module, write, arguments)
        library.add_ir_module(module)
        return library.get_pointer_to_function(function.name)


def subroutine(write: Callable[..., None], arguments: int) -> Callable[..., object]:
    """For long code that is needed in several places. It may use no value but its arguments."""
    function = _written(BUILDER.get().module, write, arguments)
    function.linkage = "internal"
    function.attributes.add("noinline")
    return lambda *words: BUILDER.get().call(function, [as_value(word).llvm for word in words])


def call(address: Operand, *words: Operand) -> Value:
    """Call a C function. The result is the `int` that it returns, if it does."""
    builder, signature = BUILDER.get(), ir.FunctionType(INT, [WORD] * len(words))
    function = builder.inttoptr(as_value(address).llvm, signature.as_pointer())
    return Value(builder.sext(builder.call(function, [as_value(word).llvm for word in words]), WORD))


def _written(module: Any, write: Callable[..., None], arguments: int) -> Any:
    signature = ir.FunctionType(ir.VoidType(), [WORD] * arguments)
    function = ir.Function(module, signature, f"skinbench_{next(_numbers)}")
    builder = ir.IRBuilder(function.append_basic_block())
    outer = BUILDER.set(builder)
    try:
        write(*map(Value, function.args))
    finally:
        BUILDER.reset(outer)
    builder.ret_void()
    return function
