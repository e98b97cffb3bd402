import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import choquet_opt as co
from tests.study.plugins import Acting, cover, hung_processes, is_gone, wait_until

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster():
    """A scheduler and two worker processes on loopback, with no nanny to restart them."""
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with distributed.LocalCluster(n_workers=0, **options) as scheduler, distributed.Client(scheduler) as client:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
        command += ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=60)
            yield scheduler.scheduler_address, {worker.pid: worker for worker in workers}
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


@pytest.mark.skipif(sys.platform == "win32", reason="the misbehaving solvers use the C library")
def test_a_cluster_gives_the_local_results_though_a_worker_dies(cluster, tmp_path):
    address, workers = cluster
    diary = str(tmp_path / "diary")
    esl = co.datasets.load("esl")
    models = {"lp": cover(), "esl": co.study.Instance(co.choquistic, esl.scaled(), esl.y)}
    study = {"models": models, "solvers": [Acting("stalls_on_seed_2", diary), "newton"], "seeds": range(4)}

    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(co.compare, **study, time_limit=50, dask=address, out=tmp_path)
        hung = hung_processes(diary)
        workers.pop(psutil.Process(hung[0]).ppid()).kill()
        remote = running.result()
    local = co.compare(**study, time_limit=50)

    same = ["instance", "method", "seed", "status", "objective", "bound", "iterations"]
    assert remote.runs[same].equals(local.runs[same])
    assert remote.runs["objective"].dropna().tolist() == pytest.approx([7] * 8 + [62.0187] * 4, rel=1e-5)
    assert co.study.Study.load(tmp_path).pending == 0
    wait_until(lambda: all(map(is_gone, hung)), 10)
    assert psutil.Process(*workers).children() == []
