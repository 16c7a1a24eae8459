"""Compiled kernels on disk, one file each, named by a digest of what went into it.

A file can therefore never be stale or belong to another game, and writing one needs no lock. It
begins with a checksum, since damaged machine code loads as well as any, and then plays wrongly.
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


@functools.cache
def _toolchain() -> bytes:
    """The compiler, and this folder's own code, which hand-writes some of what it emits."""
    versions = [sys.version_info[:2], numba.__version__, llvmlite.__version__, np.__version__]
    sources = [file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py"))]
    return repr([versions, sources]).encode()


@functools.cache
def _explain_the_pause() -> None:
    print("twelve: compiling for first use; later starts are quick", file=sys.stderr)


def _checksum(file: Path, code: bytes) -> bytes:
    return hashlib.sha256(file.name.encode() + code).digest()


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """Stands in for a dispatcher's cache. If it cannot be read or written, Numba just compiles."""

    def __init__(self, kernel: Callable[..., Any]) -> None:
        self._kernel = kernel

    def _file(self, arguments: Any, context: Any) -> Path | None:
        elements = [each.dtype for each in arguments if isinstance(each, types.Array)]
        code = fingerprint(self._kernel, [*elements, None])
        if code is None:
            return None
        settings = (numba.config.BOUNDSCHECK, int(numba.config.OPT), numba.config.DEBUGINFO_DEFAULT)
        target = repr([list(map(str, arguments)), context.codegen().magic_tuple(), settings])
        digest = hashlib.sha256(_toolchain() + code + target.encode()).hexdigest()[:32]
        root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()
        return Path(root, "twelve", f"{self._kernel.__name__.strip('_')}-{digest}.kernel")

    def load_overload(self, arguments: Any, context: Any) -> Any:
        context.refresh()
        if file := self._file(arguments, context):
            with suppress(OSError), file.open("rb") as stream:
                if stream.read(32) == _checksum(file, code := stream.read()):
                    return compiler.CompileResult._rebuild(context, *pickle.loads(code))
        _explain_the_pause()
        return None

    def save_overload(self, arguments: Any, result: Any) -> None:
        file = self._file(arguments, result.target_context)
        if file and not result.library.has_dynamic_globals:  # those are addresses in this process
            with suppress(OSError):
                file.parent.mkdir(parents=True, exist_ok=True)
                code = serialize.dumps(result._reduce())
                write_atomically(file, _checksum(file, code) + code)
