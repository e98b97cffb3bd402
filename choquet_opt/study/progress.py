"""A progress bar on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial


@contextmanager
def progress_bar(shown: bool, activity: str, total: int, done: int = 0) -> Iterator[Callable[[], None]]:
    if not shown:
        yield lambda: None
        return
    from rich import progress
    from rich.console import Console

    columns = (activity, progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
    with progress.Progress(*columns, console=Console(stderr=True), refresh_per_second=2) as bar:
        yield partial(bar.advance, bar.add_task(activity, total=total, completed=done))
