import argparse
import importlib

from hmpipe.execute.run import quieten_brian

SUITES = ("ratios", "engines", "pipeline", "scaling", "features", "timestep")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument(
        "suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)} (default: all)"
    )
    parser.add_argument(
        "--cases", nargs="+", help="ratios and engines: only the cases whose names start so"
    )
    parser.add_argument("--seeds", type=int, help="pipeline (default 50), scaling and timestep (4)")
    arguments = parser.parse_args()
    if set(arguments.suites) - set(SUITES):
        parser.error(f"choose suites from {', '.join(SUITES)}")
    quieten_brian()
    for suite in arguments.suites or SUITES:
        print(f"\n## {suite}\n", flush=True)
        importlib.import_module(f"benchmarks.{suite}").main(arguments)
