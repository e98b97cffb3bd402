"""Run benchmarks: python -m tests.benchmarks [topic ...] [--quick]."""

import argparse
import importlib
from pathlib import Path

TOPICS = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="topic", help=f"{', '.join(TOPICS)}; all by default")
    parser.add_argument("--quick", action="store_true", help="fewer and smaller cases")
    arguments = parser.parse_args()
    for topic in arguments.topics or TOPICS:
        importlib.import_module(f"tests.benchmarks.bench_{topic}").main(quick=arguments.quick)
