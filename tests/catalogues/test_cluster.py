"""Real Dask processes on loopback, and their deaths."""

import asyncio
import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection

import dask
import dask.dataframe as dd
import pandas as pd
import psutil
import pytest
from distributed import Client, Security
from distributed.comm import connect
from pandas.testing import assert_frame_equal

import multiband_gp as mgp
from multiband_gp.catalogues.engine import open_campaign
from multiband_gp.catalogues.engine.cluster import open_pool

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def python(*arguments, **options):
    process = subprocess.Popen([sys.executable, *map(str, arguments)], **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Of a ``dask scheduler`` with two ``dask worker`` processes."""
    file = tmp_path_factory.mktemp("dask") / "scheduler.json"
    common = [*LOOPBACK, "--scheduler-file", file]
    with ExitStack() as stack:
        stack.enter_context(python("-m", "dask", "scheduler", "--port", 0, *common))
        for _ in range(2):
            stack.enter_context(
                python("-m", "dask", "worker", "--no-nanny", "--nthreads", 1, *common)
            )
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        client = stack.enter_context(Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=240)
        yield client


def test_an_unreadable_partition_of_a_dask_dataframe(client, catalogue, clean):
    def part(number):
        if number == 3:
            raise OSError("the disk is gone")
        return catalogue[catalogue.object == number]

    frame = dd.from_map(part, [2, 3, 4, 5], meta=catalogue[:0])
    with pytest.warns(UserWarning, match="partition 1 is unreadable"):
        table = mgp.survey(frame, period=(50, 1000), scheduler=client, progress=False)
    assert "the disk is gone" in table.status.iloc[-1]
    ours, theirs = (t.set_index("object").ln_bayes_factor[[2, 4, 5]] for t in (table, clean))
    assert list(ours) == list(theirs)
    assert not any(client.run(lambda: "tensorflow" in sys.modules).values())


def test_a_killed_client_and_a_killed_worker_change_nothing(client, catalogue, clean, tmp_path):
    source, out = tmp_path / "parts", tmp_path / "results.parquet"
    catalogue.sample(frac=1, random_state=1).to_parquet(source, partition_cols=["band"])
    command = ["-m", "multiband_gp", "survey", source, "--out", out, "--period", 50, 1000]
    command += ["--scheduler", client.scheduler.address]

    with python(*command):
        wait_for(lambda: list(tmp_path.glob("*.partial/searching/*/[0-9]*.json")))
        with pytest.raises(mgp.InputError, match="Another run"):
            mgp.survey(source, out=out, period=(50, 1000), workers=0, overwrite=True)
    assert not out.exists()
    wait_for(lambda: not any(client.processing().values()))

    def searching():
        tasks = client.processing().items()
        return [worker for worker, keys in tasks if any("run_piece" in key for key in keys)]

    pids = client.run(os.getpid)
    with python(*command, stderr=subprocess.PIPE, text=True) as resumed:
        psutil.Process(pids[wait_for(searching)[0]]).kill()
        progress = resumed.communicate(timeout=240)[1]
    assert resumed.returncode == 0, progress
    assert " 0/12" not in progress
    assert "objects/s" in progress or "s/ objects" in progress
    assert len(client.nthreads()) == 1
    assert_frame_equal(pd.read_parquet(out), clean)


def test_a_plain_script_starts_a_private_cluster(catalogue, clean, tmp_path):
    catalogue[catalogue.object.isin([2, 4])].to_parquet(tmp_path / "two.parquet")
    (tmp_path / "script.py").write_text(
        "import multiband_gp as mgp\n"
        "print('started')\n"
        "mgp.survey('two.parquet', out='out.parquet', period=(50, 1000), workers=1)\n"
    )
    with python("script.py", cwd=tmp_path, stdout=subprocess.PIPE, text=True) as script:
        wait_for(lambda: list(tmp_path.glob("*.partial/partition-0.json")))
        family = [parent := psutil.Process(script.pid), *parent.children(recursive=True)]
        sockets = [each for process in family for each in process.net_connections()]
        assert script.communicate(timeout=240)[0] == "started\n"
    listening = [each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN]
    assert len(listening) >= 2
    assert set(listening) == {"127.0.0.1"}
    assert not any(process.is_running() for process in family)
    table = pd.read_parquet(tmp_path / "out.parquet")
    assert list(table.ln_bayes_factor) == list(clean[clean.object.isin([2, 4])].ln_bayes_factor)


def test_an_object_that_ends_its_worker_is_named(catalogue):
    def job(lc, seed):
        return os._exit(1) if lc.name == "2" else {}

    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        open_campaign(catalogue[:240], 0, {}, {"workers": 1}) as campaign,
    ):
        table = campaign.table(campaign.run.map(job, "dying", 0), {})
    assert list(table.status == "ok") == [True, False, True]
    assert "ended every worker" in table.status[1]


def test_our_own_cluster_admits_nobody_without_its_credentials():
    async def greet(address, security):
        comm = await connect(address, timeout=1, **security.get_connection_args("client"))
        await comm.close()

    with open_pool(None, 1) as pool:
        client, stranger = pool.client, Security.temporary()
        # The stranger trusts our certificate, so only the cluster can be the one to refuse.
        stranger.tls_ca_file = client.security.tls_ca_file
        for address in [client.scheduler.address, *client.nthreads()]:
            asyncio.run(greet(address, client.security))
            for attempt in [(address, stranger), (address.replace("tls", "tcp"), Security())]:
                with pytest.raises(OSError):
                    asyncio.run(greet(*attempt))
        port = client.scheduler_info()["services"]["dashboard"]
        with closing(HTTPConnection("127.0.0.1", port)) as web:
            web.request("GET", "/info/main/workers.html")
            assert web.getresponse().status == 404
