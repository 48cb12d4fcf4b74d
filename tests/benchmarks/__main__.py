import argparse
import importlib
import os
import pkgutil
from pathlib import Path


def main():
    # Set before numpy is imported, and inherited by any process that a section starts.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"
    from tests.benchmarks.harness import hardware, print_section

    modules = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    known = sorted(set(modules) - {"__main__", "harness"}, key=lambda s: (s != "shortcuts", s))
    parser = argparse.ArgumentParser("python -m tests.benchmarks")
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(known)}; all by default")
    parser.add_argument("--rows", nargs="+", default=[""], help="only rows with this in their name")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(known):
        parser.error(f"there is no section {min(unknown)!r}; choose from {', '.join(known)}")

    def wanted(name):
        return any(part.lower() in name.lower() for part in arguments.rows)

    print(hardware())
    for section in arguments.sections or known:
        module = importlib.import_module(f"tests.benchmarks.{section}")
        print_section(module.__doc__, module.rows(wanted))


if __name__ == "__main__":
    main()
