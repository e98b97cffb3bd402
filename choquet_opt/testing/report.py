"""Runs named checks and reports all their faults together."""

from collections.abc import Callable, Mapping


def require(condition: object, fault: str) -> None:
    if not condition:
        raise AssertionError(fault)


def run_checks(subject: str, checks: Mapping[str, Callable[[], object]]) -> list[str]:
    faults = {}
    for name, check in checks.items():
        try:
            check()
        except Exception as error:
            faults[name] = error
    if faults:
        lines = [f"  {name}: {e if isinstance(e, AssertionError) else repr(e)}" for name, e in faults.items()]
        headline = f"{subject} failed {len(faults)} of {len(checks)} checks:"
        raise AssertionError("\n".join([headline, *lines])) from next(iter(faults.values()))
    return list(checks)
