"""Compile a package's kernels, and write to stdout a checksum and a marshalled list of object files.

Numba translates each kernel once, by its annotations, with calls to other kernels left as plain
symbols. LLVM then links and optimises them together, once for each specialised struct. Letting
Numba follow the calls instead takes five times as long. Both steps are shared between the cores.

This is the only module that imports Numba. It relies on internals, hence the upper bound in `pyproject.toml`.
"""

from __future__ import annotations

import gc
import importlib
import inspect
import marshal
import multiprocessing
import operator
import signal
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from multiprocessing.connection import Connection
from types import FunctionType
from typing import Any, TypeVar

from llvmlite import ir
from numba import cfunc, extending, types
from numba.core import typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase
from numba.core.compiler_machinery import PassManager
from numba.core.typing.templates import AttributeTemplate, ConcreteTemplate, infer_global

from nonobatch.kernels import bits, cache, library, llvm, vector_code, vectors
from nonobatch.kernels.structs import Floats, Ints, Struct
from nonobatch.system import usable_cores

Kernel = Callable[..., Any]
Item = TypeVar("Item")

_MOST_PROCESSES = 4  # each takes about 100 MB of its own

_I64, _ADDRESS = ir.IntType(64), ir.IntType(8).as_pointer()
_FIELD_TYPES = {
    "int": types.int64,
    "Count": types.int64,
    "Ints": types.CPointer(types.int64),
    "Floats": types.CPointer(types.float64),
    "Singles": types.CPointer(types.float32),
    "Bytes": types.CPointer(types.uint8),
}


class VectorType(types.Type):  # type: ignore[misc]
    pass


class VectorModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: VectorType) -> None:
        super().__init__(manager, numba_type, vector_code.VECTOR)


_VECTOR = VectorType("Vector")
_ARGUMENT_TYPES = {
    vectors.Vector: _VECTOR,
    int: types.int64,
    bool: types.int64,
    float: types.float64,
    None: types.void,
    Ints: _FIELD_TYPES["Ints"],
    Floats: _FIELD_TYPES["Floats"],
}
_C_LIBRARY = {"log", "exp", "pow", "memset", "memcpy", "memmove"}


class StructType(types.Type):  # type: ignore[misc]
    def __init__(self, struct: type[Struct]) -> None:
        self.struct = struct
        super().__init__(struct.__name__)


class StructFields(AttributeTemplate):  # type: ignore[misc]
    key = StructType

    def generic_resolve(self, owner: StructType, name: str) -> Any:
        return _FIELD_TYPES[owner.struct.fields[name][1]]


def _read_slot(builder: Any, address: Any, slot: int, kind: Any, is_fixed: bool) -> Any:
    field = builder.gep(builder.bitcast(address, _I64.as_pointer()), [_I64(slot)])
    value = builder.load(builder.bitcast(field, kind.as_pointer()))
    if is_fixed:  # so that LLVM need not load it again after each store
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


def _constant_fields(struct: type[Struct]) -> set[str]:
    return {name for special in struct.__subclasses__() for name in special.constants}


def _load_field(context: Any, builder: Any, owner: StructType, address: Any, name: str) -> Any:
    slot, kind = owner.struct.fields[name]
    if name not in _constant_fields(owner.struct):
        return _read_slot(builder, address, slot, context.get_value_type(_FIELD_TYPES[kind]), kind != "Count")
    getter = f"{owner}.{name}"  # defined by `_getters`
    if getter not in builder.module.globals:
        ir.Function(builder.module, ir.FunctionType(_I64, [_ADDRESS]), getter)
    return builder.call(builder.module.globals[getter], [address])


def _store_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    owner, value_type = signature.args
    slot, kind = owner.struct.fields[name]
    if kind != "Count":
        raise TypeError(f"{owner}.{name} is not a Count, so kernels cannot assign to it")
    field = builder.gep(builder.bitcast(arguments[0], _I64.as_pointer()), [_I64(slot)])
    builder.store(context.cast(builder, arguments[1], value_type, types.int64), field)


def _getters(special: type[Struct] | None) -> str:
    """The fields that some specialisation fixes: constants for this one, and otherwise loads."""
    module = ir.Module()
    for struct in Struct.__subclasses__():
        constants = (special if special and issubclass(special, struct) else struct).constants
        for name in sorted(_constant_fields(struct)):
            getter = ir.Function(module, ir.FunctionType(_I64, [_ADDRESS]), f"{struct.__name__}.{name}")
            getter.attributes.add("alwaysinline")
            builder = ir.IRBuilder(getter.append_basic_block())
            loaded = _read_slot(builder, getter.args[0], struct.fields[name][0], _I64, is_fixed=True)
            builder.ret(_I64(constants[name]) if name in constants else loaded)
    module.triple = llvm.triple()
    return str(module)


def _instruction(function: Callable[[int], int], emit: Callable[[Any, Any], Any]) -> None:
    extending.type_callable(function)(lambda context: lambda mask: types.int64)
    extending.lower_builtin(function, types.int64)(lambda _, builder, __, args: emit(builder, args[0]))


def _vector_function(function: Kernel) -> None:
    kinds = {"int": types.int64, "float": types.float64, "Vector": _VECTOR, "None": types.void} | _FIELD_TYPES
    *arguments, result = (kinds[name] for name in inspect.get_annotations(function).values())
    emit = getattr(vector_code, function.__name__)
    _declare(function, [result(*arguments)])
    extending.lower_builtin(function, *arguments)(
        lambda context, builder, _, values: emit(builder, *values) or context.get_dummy_value()
    )


def _vector_operator(function: Kernel, instruction: str) -> None:
    pairs = [(_VECTOR, _VECTOR), (_VECTOR, types.float64), (types.float64, _VECTOR)]
    _declare(function, [_VECTOR(*pair) for pair in pairs])
    for pair in pairs:
        extending.lower_builtin(function, *pair)(
            lambda _, builder, __, values: vector_code.arithmetic(builder, instruction, *values)
        )


def _declare(function: Kernel, signatures: list[Any]) -> None:
    infer_global(function)(type(function.__name__, (ConcreteTemplate,), {"cases": signatures}))


def _register_vectors() -> None:
    extending.register_model(VectorType)(VectorModel)
    for name, function in inspect.getmembers(vectors, inspect.isfunction):
        if not name.startswith("_"):
            _vector_function(function)
    for name, instruction in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")):
        _vector_operator(getattr(operator, name), instruction)
        _vector_operator(getattr(operator, f"i{name}"), instruction)


def _register_with_numba() -> None:
    _register_vectors()
    extending.register_model(StructType)(extending.models.OpaqueModel)
    extending.infer_getattr(StructFields)
    extending.lower_getattr_generic(StructType)(_load_field)
    extending.lower_setattr_generic(StructType)(_store_field)
    never_zero = ir.IntType(1)(1)
    _instruction(bits.count_bits, lambda code, mask: code.ctpop(mask))
    _instruction(bits.lowest_bit, lambda code, mask: code.cttz(mask, never_zero))
    _instruction(bits.highest_bit, lambda code, mask: code.sub(_I64(63), code.ctlz(mask, never_zero)))
    _instruction(bits.scramble, lambda code, n: code.lshr(code.mul(n, _I64(bits.GOLDEN_RATIO)), _I64(2)))


def _numba_type(annotation: Any) -> Any:
    return _ARGUMENT_TYPES[annotation] if annotation in _ARGUMENT_TYPES else StructType(annotation)


def _signature(function: Kernel) -> Any:
    *arguments, result = map(_numba_type, inspect.get_annotations(function, eval_str=True).values())
    return result(*arguments)


def _name(function: Kernel) -> str:
    return f"{function.__module__}.{function.__name__}"


def _callees(function: Kernel) -> dict[str, Kernel]:
    names = ((name, function.__globals__.get(name)) for name in function.__code__.co_names)
    return {name: value for name, value in names if inspect.isfunction(value) and value in library.KERNELS}


def _reachable(entries: Iterable[Kernel]) -> list[Kernel]:
    """The entries and all that they call, the longest first."""
    found, waiting = set(), list(entries)
    while waiting:
        if (function := waiting.pop()) not in found:
            found.add(function)
            waiting.extend(_callees(function).values())
    return sorted(found, key=lambda function: (-len(function.__code__.co_code), _name(function)))


class _Unloaded(JITCodeLibrary):  # type: ignore[misc]
    """Numba's own would optimise each kernel and load it as machine code, which nothing here calls."""

    def _optimize_functions(self, module: Any) -> None: ...

    def _optimize_final_module(self) -> None: ...

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class _Pipeline(CompilerBase):  # type: ignore[misc]
    """Numba's passes, without those for arrays, closures and other things that no kernel has."""

    def define_pipelines(self) -> list[Any]:
        self.state.library = _Unloaded(self.state.targetctx.codegen(), "kernel")
        passes = PassManager("kernel")
        for step in (
            untyped_passes.TranslateByteCode,
            untyped_passes.FixupArgs,
            untyped_passes.IRProcessing,
            untyped_passes.ReconstructSSA,
            typed_passes.NopythonTypeInference,
            typed_passes.PreLowerStripPhis,
            typed_passes.IRLegalization,
            typed_passes.NativeLowering,
            typed_passes.NoPythonBackend,
        ):
            passes.add_pass(step)
        passes.finalize()
        return [passes]


def _translate(function: Kernel) -> bytes:
    """One kernel as LLVM bitcode."""
    callees = {
        name: types.ExternalFunction(_name(callee), _signature(callee))
        for name, callee in _callees(function).items()
    }
    options = {"error_model": "numpy", "fastmath": {"contract", "nsz", "arcp"}}
    alone = FunctionType(function.__code__, function.__globals__ | callees)
    compiled = cfunc(_signature(function), pipeline_class=_Pipeline, **options)(alone)
    # Numba keeps a function's body apart from its C wrapper; here they are to be one.
    assembly = compiled.inspect_llvm().replace("noinline", "alwaysinline")
    return llvm.bitcode(assembly, compiled.native_name, _name(function), library.KERNELS[function])


def _in_processes(work: Callable[[Item], bytes], items: Sequence[Item], processes: int) -> list[bytes]:
    """`work` on each item, in any order. A pool would need semaphores, which some containers lack."""

    def send_share(first: int, pipe: Connection) -> None:
        for other in pipes:  # so that sending fails, and does not wait for ever, if the parent is killed
            other.close()
        pipe.send([work(item) for item in items[first::processes]])

    context, pipes = multiprocessing.get_context("fork"), list[Connection]()
    for first in range(processes):
        receiving, sending = context.Pipe(duplex=False)
        pipes.append(receiving)
        context.Process(target=send_share, args=(first, sending), daemon=True).start()
        sending.close()
    try:
        return [result for pipe in pipes for result in pipe.recv()]
    except EOFError:
        raise SystemExit("a process of the compiler failed, or was killed") from None


def _object_file(module: llvm.Module, entries: list[Kernel], special: type[Struct] | None) -> bytes:
    exported = {}
    for function in entries:
        struct = _signature(function).args[0].struct
        if special is None or issubclass(special, struct):
            exported[_name(function)] = library.symbol(function, special or struct)
    code, needed = module.object_file(_getters(special), exported)
    if missing := needed - _C_LIBRARY:
        raise SystemExit(f"a kernel allocates or can raise, and so needs {sorted(missing)}")
    return code


def compile_package(package: str) -> list[bytes]:
    for module in cache.KERNEL_MODULES[package]:
        importlib.import_module(f"{package}.{module}")
    _register_with_numba()
    entries = [function for function in library.ENTRIES if function.__module__.startswith(f"{package}.")]
    kernels, cores = _reachable(entries), min(usable_cores(), _MOST_PROCESSES)
    linked = llvm.Module(_in_processes(_translate, kernels, cores))
    structs = dict.fromkeys(_signature(function).args[0].struct for function in entries)
    specials = [None, *(special for struct in structs for special in struct.__subclasses__())]
    # These few differ in length, so each gets a process, and the system shares out the cores.
    return _in_processes(partial(_object_file, linked, entries), specials, len(specials) if cores > 1 else 1)


if __name__ == "__main__":
    gc.disable()  # Numba makes many objects, and this process ends soon
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # the caller may ignore it, and then no child can be joined
    sys.stdout.buffer.write(cache.with_checksum(marshal.dumps(compile_package(sys.argv[1]))))
