"""The only code that knows Numba's internals: decorators, the cache and intrinsics."""
