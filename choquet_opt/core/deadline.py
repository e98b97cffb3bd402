"""One clock shared by everything that works on a solve."""

import math
import time


class Deadline:
    """A time budget that starts when it is made. `None` means no limit."""

    def __init__(self, seconds: float | None = None) -> None:
        self._start = time.perf_counter()
        self._seconds = math.inf if seconds is None else seconds

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self._start

    @property
    def remaining(self) -> float:
        """Seconds left: never negative, and infinite without a limit."""
        return max(0.0, self._seconds - self.elapsed)

    @property
    def expired(self) -> bool:
        return self.elapsed >= self._seconds

    def check(self) -> None:
        """Abandon the work in hand, by raising `TimeoutError`, if the time is up."""
        if self.expired:
            raise TimeoutError("the time limit was reached")
