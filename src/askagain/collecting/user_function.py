"""A user's function that a study names. Reading a study runs none of their code: collecting does."""

import inspect
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any
from zlib import crc32

from askagain.errors import AskAgainError

_IMPORTING = threading.RLock()  # the first calls arrive together, on several threads


@dataclass(frozen=True)
class UserFunction:
    reference: str  # "file.py:name" or "module:name"
    folder: Path

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        return self.load()(*args, **keywords)

    @property
    def __signature__(self) -> inspect.Signature:
        """The provider passes only the keywords that the function takes."""
        return inspect.signature(self.load())

    def load(self) -> Callable[..., Any]:
        where, _, name = self.reference.rpartition(":")
        try:
            with _IMPORTING:
                function: Callable[..., Any] = attrgetter(name)(_module(where, self.folder))
        except (Exception, SystemExit) as error:
            raise AskAgainError(f"Cannot load {self.reference}: {type(error).__name__}: {error}") from None
        if not callable(function):
            raise AskAgainError(f"{self.reference} is not a function.")
        return function


@cache
def _module(where: str, folder: Path) -> ModuleType:
    path = folder / where
    # So that it can import its neighbours. Last, so that they hide no installed package.
    if (home := str(path.parent)) not in sys.path:
        sys.path.append(home)
    if not where.endswith(".py"):
        return import_module(where)
    # Two studies may each have an ask.py.
    spec = spec_from_file_location(f"{path.stem}_{crc32(bytes(path)):x}", path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
