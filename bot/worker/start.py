"""The worker's entry point, started by path because the build's environment has no `bot`."""

import importlib
import importlib.util
import sys
from pathlib import Path

PACKAGE = "speed_stats_worker"


def main() -> None:
    folder = Path(__file__).resolve().parent
    # As top-level modules, our files would shadow the build's own of the same name.
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != folder]
    spec = importlib.util.spec_from_file_location(PACKAGE, folder / "__init__.py")
    assert spec is not None
    sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)
    importlib.import_module(PACKAGE + ".serve").serve(sys.argv[1], int(sys.argv[2]))


if __name__ == "__main__":
    main()
