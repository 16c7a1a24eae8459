"""Caches compiled kernels on disk. A kernel is a Numba function that is called from Python.

Each file holds one kernel, and is named by a digest of all that the kernel was compiled from. So a
file is never stale, never belongs to another game, and can be written without a lock. It begins
with a checksum, because damaged machine code would load without an error and then play wrongly.
"""

import functools
import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, serialize, types

from twelve.envs.jit.fingerprint import fingerprint
from twelve.support.files import write_atomically

_CHECKSUM_BYTES = hashlib.sha256().digest_size
_DIGITS_IN_NAME = 32


@functools.cache
def _toolchain() -> bytes:
    """Return the compiler's versions, and the source of this folder, which emits LLVM IR itself."""
    versions = [sys.version_info[:2], numba.__version__, llvmlite.__version__, np.__version__]
    sources = [file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py"))]
    return repr([versions, sources]).encode()


@functools.cache
def _announce_compiling_once() -> None:
    print("twelve: compiling for first use; later starts are quick", file=sys.stderr)


def _checksum(file: Path, code: bytes) -> bytes:
    """Hash the file's name with its code, so that a file under the wrong name fails too."""
    return hashlib.sha256(file.name.encode() + code).digest()


def _read_verified(file: Path) -> bytes | None:
    """Return the code in a cache file, or None if the file is missing, unreadable or damaged."""
    try:
        content = file.read_bytes()
    except OSError:
        return None
    checksum = content[:_CHECKSUM_BYTES]
    code = content[_CHECKSUM_BYTES:]
    return code if checksum == _checksum(file, code) else None


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """Replaces Numba's cache for one kernel. If the disk cannot be used, Numba just compiles."""

    def __init__(self, kernel: Callable[..., Any]) -> None:
        self._kernel = kernel

    def _file(self, argument_types: Any, context: Any) -> Path | None:
        """Return the kernel's file for these argument types, or None if it must not be cached."""
        # The arrays' element types tell which game's rules the kernel runs. None selects the
        # default implementations, which serve every game.
        arrays = [argument for argument in argument_types if isinstance(argument, types.Array)]
        record_types = [array.dtype for array in arrays]
        code_digest = fingerprint(self._kernel, [*record_types, None])
        if code_digest is None:
            return None
        signature = [str(argument) for argument in argument_types]
        processor = context.codegen().magic_tuple()
        settings = (numba.config.BOUNDSCHECK, int(numba.config.OPT), numba.config.DEBUGINFO_DEFAULT)
        target = repr([signature, processor, settings]).encode()
        digest = hashlib.sha256(_toolchain() + code_digest + target).hexdigest()[:_DIGITS_IN_NAME]
        root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()
        return Path(root, "twelve", f"{self._kernel.__name__.strip('_')}-{digest}.kernel")

    def load_overload(self, argument_types: Any, context: Any) -> Any:
        """Called by Numba before it compiles. Return the cached result, or None to compile."""
        context.refresh()
        file = self._file(argument_types, context)
        code = None if file is None else _read_verified(file)
        if code is None:
            _announce_compiling_once()
            return None
        return compiler.CompileResult._rebuild(context, *pickle.loads(code))

    def save_overload(self, argument_types: Any, result: Any) -> None:
        """Called by Numba after it has compiled, to store the result."""
        file = self._file(argument_types, result.target_context)
        # Dynamic globals are memory addresses, which are valid only in this process.
        if file is None or result.library.has_dynamic_globals:
            return
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            code = serialize.dumps(result._reduce())
            write_atomically(file, _checksum(file, code) + code)
