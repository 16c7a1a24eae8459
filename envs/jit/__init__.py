"""The only package that imports Numba: decorators, record types, the cache and intrinsics."""
