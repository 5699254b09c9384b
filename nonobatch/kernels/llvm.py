"""Every use of llvmlite's bindings: building object files, and loading them into this process.

llvmlite changes these from release to release, so `pyproject.toml` gives it an upper bound.
"""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import llvmlite
from llvmlite import binding

# llvmlite holds a lock of its own in each call. A child forked by another thread just then would inherit
# it locked, and hang. So calls made outside the compiler's process take this lock, and a fork waits for it.
in_use = threading.RLock()
os.register_at_fork(before=in_use.acquire, after_in_parent=in_use.release, after_in_child=in_use.release)


class Library:
    """Object files, loaded. Their code stays in memory only as long as this does."""

    def __init__(self, object_files: Iterable[bytes]) -> None:
        with in_use:
            self._engine = binding.create_mcjit_compiler(binding.parse_assembly(""), _target_machine())
            for code in object_files:
                self._engine.add_object_file(binding.ObjectFileRef.from_data(code))
            self._engine.finalize_object()

    def address(self, symbol: str) -> int:
        with in_use:
            return int(self._engine.get_function_address(symbol))


def describe_target() -> str:
    """All that object code depends on, besides its source."""
    return repr((sys.platform, llvmlite.__version__, _target_options()))


@cache
def _target_options() -> dict[str, Any]:
    """Code for this processor, or for the one in `NUMBA_CPU_NAME`, as an image for many machines needs."""
    with in_use:
        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        cpu = os.environ.get("NUMBA_CPU_NAME")
        features = "" if cpu else binding.get_host_cpu_features().flatten()
        return {"cpu": cpu or binding.get_host_cpu_name(), "features": features, "opt": 3, "jit": True}


def _target_machine() -> Any:
    options = _target_options()
    return binding.Target.from_triple(triple()).create_target_machine(**options)


def triple() -> str:
    return str(binding.get_process_triple())


def bitcode(assembly: str, old_name: str, name: str, always_inline: bool) -> bytes:
    """One function, renamed and tidied, so that each object file need not tidy it again."""
    module = binding.parse_assembly(assembly)
    function = module.get_function(old_name)
    function.name = name
    if always_inline:
        function.add_function_attribute("alwaysinline")
    _keep_only(module, {name: name})
    passes = binding.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    passes.add_global_dead_code_eliminate_pass()
    passes.add_sroa_pass()
    passes.add_simplify_cfg_pass()
    passes.run(module, _pass_builder())
    return bytes(module.as_bitcode())


def _keep_only(module: Any, exported: Mapping[str, str]) -> None:
    for value in (*module.functions, *module.global_variables):
        if value.name in exported:
            value.name = exported[value.name]
        elif not value.is_declaration:
            value.linkage = "internal"


def _pass_builder() -> Any:
    tuning = binding.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = False  # loops here are too short to repay the checks that it adds
    return binding.create_pass_builder(_target_machine(), tuning)


class Module:
    """LLVM code on its way to an object file."""

    def __init__(self, functions: Iterable[bytes]) -> None:
        binding.set_option("", "--unroll-runtime=false")  # short loops gain nothing, and it doubles the code
        self._module = binding.parse_assembly("")
        for function in functions:
            self._module.link_in(binding.parse_bitcode(function))

    def object_file(self, assembly: str, exported: Mapping[str, str]) -> tuple[bytes, set[str]]:
        """Optimise a copy together with `assembly`, keeping the `exported` functions under their new names.

        Also returns the functions that the code needs from outside.
        """
        module = self._module.clone()
        module.link_in(binding.parse_assembly(assembly))
        _keep_only(module, exported)
        passes = _pass_builder()
        passes.getModulePassManager().run(module, passes)
        needed = {function.name for function in module.functions if function.is_declaration}
        code = bytes(_target_machine().emit_object(module))
        return code, {name for name in needed if not name.startswith("llvm.")}
