"""A user's own code: telling it from libraries, importing it, and finding its files."""

import ast
import hashlib
import sys
import sysconfig
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType

_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
_first_seen: dict[str, tuple[object, bytes]] = {}


@contextmanager
def working_folder_importable() -> Iterator[None]:
    """The `twelve` command, unlike `python`, does not start with that folder on its path."""
    folder = str(Path.cwd())
    is_missing = folder not in sys.path
    if is_missing:
        sys.path.append(folder)
    try:
        yield
    finally:
        if is_missing and folder in sys.path:
            sys.path.remove(folder)


@contextmanager
def pickled_by_value(cloudpickle: ModuleType, modules: Iterable[str]) -> Iterator[None]:
    """For workers that cannot import these modules. Ray has a `cloudpickle` of its own."""
    names = set(modules) - cloudpickle.list_registry_pickle_by_value()
    added = [sys.modules[name] for name in names]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)


def file_of(module: ModuleType | None) -> Path | None:
    """None for a script or notebook too: most of its text is not the agent."""
    name = getattr(module, "__file__", None)
    if module is None or module.__name__ in ("__main__", "__mp_main__") or name is None:
        return None
    return Path(name) if name.endswith(".py") else None


def is_installed(file: Path) -> bool:
    return bool(_LIBRARY_FOLDERS & {*file.parts}) or file.is_relative_to(
        sysconfig.get_path("stdlib")
    )


def is_users(module: ModuleType, also: Collection[str] = ()) -> bool:
    """Whether it is not ours, and either not installed or named in `also`."""
    name, file = module.__name__, file_of(module)
    if name.partition(".")[0] == "twelve":
        return False
    return name in ("__main__", "__mp_main__", *also) or not (file is None or is_installed(file))


def text_of(file: Path) -> bytes:
    """With one kind of line ending, so that a checkout on another system reads the same."""
    try:
        return b"\n".join(file.read_bytes().splitlines())
    except OSError:  # it was moved after its import, and the live code is all there is
        return b""


def as_imported(module: ModuleType) -> bytes:
    """A digest of the module's file as it was when first seen since its import or reload."""
    spec, file = module.__spec__, file_of(module)
    known = _first_seen.get(module.__name__)
    if known is None or known[0] is not spec:
        digest = hashlib.sha256(text_of(file) if file else b"").digest()
        known = _first_seen[module.__name__] = spec, digest
    return known[1]


def files_reached(modules: Iterable[ModuleType]) -> set[Path]:
    """The modules' files, and those beside them that they import, even inside a function."""
    waiting = [(module.__name__, file) for module in modules if (file := file_of(module))]
    found: set[Path] = set()
    while waiting:
        name, file = waiting.pop()
        if file in found:
            continue
        found.add(file)
        if is_installed(file):
            continue
        package = name.split(".")[: None if file.stem == "__init__" else -1]
        root = file.parents[min(len(package), len(file.parents) - 1)]
        for parts in _imports(file, package):
            stem = root.joinpath(*parts)
            if parts and parts[0] != "twelve":
                files = (stem.with_suffix(".py"), stem / "__init__.py")
                waiting += [(".".join(parts), each) for each in files if each.is_file()]
    return found


def _imports(file: Path, package: list[str]) -> Iterator[list[str]]:
    with suppress(SyntaxError, ValueError):  # in an edit that has not been imported
        for node in ast.walk(ast.parse(text_of(file))):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = package[: len(package) + 1 - node.level] if node.level else []
                base = base + (node.module.split(".") if node.module else [])
                yield from (base, *([*base, alias.name] for alias in node.names))
