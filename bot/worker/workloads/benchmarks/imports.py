"""Makes the tests import the build, although pytest puts their checkout first on `sys.path`."""

from __future__ import annotations

import re
import sys
from fnmatch import fnmatch
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any, Sequence

# Whole words, as `hyperframe` and `testing` may be a build's own code.
_FOLDER_OF_TESTS = re.compile(r"(^|_)((unit)?tests?|bench(es|marks?)?|perf(ormance)?)(_|$)", re.IGNORECASE)


class InstalledFirst:
    """An importer. What is installed wins over the checkout, except for the tests themselves.

    Those come from the checkout even if they lie inside the package, or if the build installs its own copy.
    """

    def __init__(self, built: Sequence[str], paths: Sequence[str]) -> None:
        """`built` are the modules of either side's build, for which the checkout never stands in."""
        self._built = {name.partition(".")[0] for name in built}
        self._installed = list(sys.path)
        self._named = {Path(path.partition("::")[0]) for path in paths}
        # Globs for the names of the files that hold tests.
        self.test_files = ["conftest.py"]

    def go_first(self) -> None:
        sys.meta_path[:] = [self, *(finder for finder in sys.meta_path if finder is not self)]

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        places = [Path(entry, *name.split(".")) for entry in sys.path if entry not in self._installed]
        for place in filter(self._holds_tests, places):
            return self._ask_the_others(name, [str(place.parent)], target)
        if path is not None:
            # A folder like `testing` holds only tests if the build leaves it out.
            folders = [str(place.parent) for place in places if "test" in place.name and place.is_dir()]
            return self._ask_the_others(name, [*path, *folders], target) if folders else None
        whole, sys.path = sys.path, self._installed
        try:
            spec = self._ask_the_others(name, None, target)
            if spec is None and name in self._built:
                raise ModuleNotFoundError(f"this build has no module {name!r}", name=name)
            if spec and spec.submodule_search_locations is not None:
                # Or a namespace package would look along the whole path again later.
                spec.submodule_search_locations = list(spec.submodule_search_locations)
            return spec
        finally:
            sys.path = whole

    def _holds_tests(self, place: Path) -> bool:
        file = place.with_name(place.name + ".py")
        # A glob such as *.py does not tell tests from the package.
        telling = (glob for glob in self.test_files if not fnmatch("__init__.py", glob))
        if (file in self._named or any(fnmatch(file.name, glob) for glob in telling)) and file.is_file():
            return True
        if not (_FOLDER_OF_TESTS.search(place.name) and place.is_dir()):
            return False
        named = any(place in each.parents for each in self._named)
        return named or any(any(place.rglob(glob)) for glob in self.test_files)

    def _ask_the_others(self, name: str, path: Sequence[str] | None, target: Any) -> ModuleSpec | None:
        finders = (each for each in sys.meta_path if each is not self and hasattr(each, "find_spec"))
        return next(filter(None, (each.find_spec(name, path, target) for each in finders)), None)
