"""Runs named checks and reports all their faults together."""

from collections.abc import Callable, Mapping


def require(condition: object, fault: str) -> None:
    if not condition:
        raise AssertionError(fault)


def run_checks(subject: str, checks: Mapping[str, Callable[[], object]]) -> list[str]:
    faults: dict[str, list[tuple[str, Exception]]] = {}
    for name, check in checks.items():
        try:
            check()
        except Exception as error:
            faults.setdefault(str(error) if isinstance(error, AssertionError) else repr(error), []).append(
                (name, error)
            )
    if faults:
        lines = [f"  {', '.join(name for name, _ in found)}: {fault}" for fault, found in faults.items()]
        headline = f"{subject} failed {sum(map(len, faults.values()))} of {len(checks)} checks:"
        raise AssertionError("\n".join([headline, *lines])) from next(iter(faults.values()))[0][1]
    return list(checks)
