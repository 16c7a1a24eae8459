"""A user's own source: telling it from libraries, and finding the text behind an agent."""

import ast
import inspect
import sys
import sysconfig
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from tokenize import TokenError
from types import CodeType, FunctionType, ModuleType
from typing import Any

_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
_PARSING = threading.Lock()  # Python 3.11 can fail if two threads build syntax trees at once
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")


def _file_of(module: ModuleType | None) -> Path | None:
    """None for ours, and for a script or notebook: most of its text is not the agent."""
    if module is None or module.__name__.partition(".")[0] in ("__main__", "__mp_main__", "twelve"):
        return None
    name = vars(module).get("__file__") or ""
    return Path(name) if name.endswith(".py") else None


def _is_installed(file: Path) -> bool:
    return bool(_LIBRARY_FOLDERS & {*file.parts}) or file.is_relative_to(_STANDARD_LIBRARY)


def is_users_module(module: ModuleType) -> bool:
    file = _file_of(module)
    return file is not None and not _is_installed(file)


def _text_of(file: Path) -> bytes:
    """With one kind of line ending, so that a checkout on another system reads the same."""
    try:
        return b"\n".join(file.read_bytes().splitlines())
    except OSError:  # it was moved after its import, and the live code is all there is
        return b""


def texts_of(code: Iterable[Any], always: Collection[Any]) -> list[str]:
    """The source behind the user's functions, classes and modules among `code`.

    Those in `always` count even if they are installed. A function in a module counts with the whole
    file, the files that it imports, and whatever in memory is no longer as the file says.
    """
    texts = [each.__qualname__ for each in always if not str(each.__module__).startswith("twelve.")]
    modules: dict[ModuleType, list[CodeType]] = {}
    for each in code:
        module = each if isinstance(each, ModuleType) else sys.modules.get(each.__module__)
        if module and _file_of(module) and (each in always or is_users_module(module)):
            live = modules.setdefault(module, [])
            if isinstance(each, FunctionType) and each.__code__.co_filename == module.__file__:
                live.append(each.__code__)
        elif module is None or module.__name__ in ("__main__", "__mp_main__"):
            texts += _in_a_script(each)
    with _PARSING:
        texts += [repr(_text_of(file)) for file in _files_reached(modules)]
        texts += [text for each in modules.items() for text in _not_as_written(*each)]
    return sorted(set(texts))


def _in_a_script(code: Any) -> list[str]:
    """What Python writes for a class, such as a dataclass's methods, differs between versions."""
    if isinstance(code, ModuleType) or code.__name__ == "__annotate__":
        return []
    try:
        with _PARSING:
            return [inspect.getsource(code)]
    except (OSError, TypeError, SyntaxError, TokenError):  # as for code that was typed at a prompt
        is_typed = isinstance(code, FunctionType) and not code.__name__.startswith("__")
        return [_instructions(code.__code__)] if is_typed else []


def _instructions(code: CodeType) -> str:
    constants = [each for each in code.co_consts if not isinstance(each, CodeType | frozenset)]
    return repr([code.co_code, code.co_names, constants])


def _not_as_written(module: ModuleType, live: list[CodeType]) -> list[str]:
    """The functions and constants that were edited after the import, or assigned from outside."""
    try:
        tree = ast.parse(_text_of(Path(str(module.__file__))))
        written = [compile(tree, "", "exec", dont_inherit=True)]
    except (SyntaxError, ValueError):
        return list(map(_instructions, live))
    for code in written:
        written += [each for each in code.co_consts if isinstance(each, CodeType)]
    changes = {*map(_instructions, live)} - {*map(_instructions, written)}
    state = {name for node in ast.walk(tree) if isinstance(node, ast.Global) for name in node.names}
    for node in tree.body:
        with suppress(AttributeError, ValueError, TypeError, KeyError):
            (target,) = getattr(node, "targets", None) or [node.target]  # type: ignore[attr-defined]
            literal, now = ast.literal_eval(node.value), vars(module)[target.id]  # type: ignore[attr-defined]
            if isinstance(now, int | float | str) and now != literal and target.id not in state:
                changes.add(f"{target.id} = {now!r}")
    return list(changes)


def _files_reached(modules: Iterable[ModuleType]) -> set[Path]:
    """The modules' files, and those beside them that they import, even inside a function."""
    waiting = [(module.__name__, Path(str(module.__file__))) for module in modules]
    found: set[Path] = set()
    while waiting:
        name, file = waiting.pop()
        if file in found:
            continue
        found.add(file)
        if _is_installed(file):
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
        for node in ast.walk(ast.parse(_text_of(file))):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = package[: len(package) + 1 - node.level] if node.level else []
                base = base + (node.module.split(".") if node.module else [])
                yield from (base, *([*base, alias.name] for alias in node.names))
