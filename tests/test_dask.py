"""Execution on a Dask cluster of worker processes on loopback. Timeouts only detect hangs."""

import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import credloci as cl
import numpy as np
import pytest
from credloci.finemapping.batch.checkpoint import LociCheckpoint
from distributed import Client, LocalCluster
from test_checkpoints import count_checkpoint_units
from test_loci import REGIONS, get_table_rows, input_paths  # noqa: F401
from test_shards import simulate_cohort


class WorkerProcesses:
    """Dask workers without a nanny, which intermittently fails to restart a killed worker."""

    def __init__(self, address, local_directory):
        self.command = [sys.executable, "-m", "dask", "worker", address, "--host", "127.0.0.1"]
        self.command += ["--nthreads", "1", "--no-nanny", "--local-directory", local_directory]
        self.command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        self.processes = []

    def start(self, count):
        self.processes += [subprocess.Popen(self.command) for _ in range(count)]

    def kill(self, count):
        for _ in range(count):
            with self.processes.pop() as process:
                process.kill()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with (
        LocalCluster(
            n_workers=0,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        workers = WorkerProcesses(cluster.scheduler_address, tmp_path_factory.mktemp("dask"))
        workers.start(2)
        yield client, workers
        workers.kill(len(workers.processes))


@pytest.fixture
def client(cluster):
    client, _ = cluster
    client.wait_for_workers(2, timeout=120)
    return client


@pytest.mark.parametrize("is_quantitative", [False, True])
def test_cluster_result_matches_local_result(client, is_quantitative):
    data = simulate_cohort(is_quantitative)

    def scan_to_tsv(shard=None, **run_options):
        hits = cl.scan(data, [1, 2, 3], given="site", shard=shard, **run_options)
        return "".join(cl.assess(hits, 19, **run_options).iter_tsv())

    assert scan_to_tsv(client=client) == scan_to_tsv()
    assert scan_to_tsv((2, 3), client=client.scheduler.address) == scan_to_tsv((2, 3))


def test_genotypes_are_transferred_once_per_worker(client):
    def get_received_keys(dask_worker):
        transferred_keys = [
            key for entry in dask_worker.transfer_incoming_log for key in entry["keys"]
        ]
        scattered_keys = [
            entry[0] for entry in dask_worker.state.log if entry[1] == "receive-from-scatter"
        ]
        return transferred_keys + scattered_keys

    data = simulate_cohort()
    initial_keys = client.run(get_received_keys)
    cl.assess(cl.scan(data, 3, client=client), 9, client=client)
    cl.scan(data, 2, client=client)
    for worker, keys in client.run(get_received_keys).items():
        (key,) = set(keys) - set(initial_keys[worker])
        assert (key.partition("-")[0], keys.count(key)) == ("Genotypes", 1)


@pytest.mark.parametrize("kill_count", [1, 2])
def test_killed_workers_do_not_change_result(client, cluster, tmp_path, kill_count):
    rng = np.random.default_rng(0)
    data = cl.Dataset.from_numpy(rng.integers(0, 3, (300, 700)), rng.integers(0, 2, 300))
    _, workers = cluster
    with ThreadPoolExecutor() as pool:
        future = pool.submit(
            cl.scan, data, 3, client=client, checkpoint=tmp_path, checkpoint_every=0
        )
        while count_checkpoint_units(tmp_path / "scan.npz") < 20 and not future.done():
            time.sleep(0.005)
        workers.kill(kill_count)
        workers.start(kill_count)
        unit_count_at_kill = count_checkpoint_units(tmp_path / "scan.npz")
        hits = future.result(timeout=240)
    assert unit_count_at_kill < count_checkpoint_units(tmp_path / "scan.npz")
    assert hits.to_frame().equals(cl.scan(data, 3).to_frame())


def test_paused_worker_is_skipped(client):
    def set_pause_fraction(dask_worker, fraction):
        dask_worker.memory_manager.memory_pause_fraction = fraction
        dask_worker.memory_manager._maybe_pause_or_unpause(dask_worker, 10**8)

    data = simulate_cohort()
    paused_workers = list(client.nthreads())[:1]
    client.run(set_pause_fraction, fraction=1e-9, workers=paused_workers)
    try:
        with ThreadPoolExecutor() as pool:
            hits = pool.submit(cl.scan, data, 3, client=client).result(timeout=120)
    finally:
        client.run(set_pause_fraction, fraction=0.8, workers=paused_workers)
    assert hits.to_frame().equals(cl.scan(data, 3).to_frame())


def test_worker_error_propagates_with_its_type(client):
    rng = np.random.default_rng(0)
    data = cl.Dataset.from_numpy(rng.integers(0, 3, (50, 200)), rng.integers(0, 2, 50))
    with pytest.raises(cl.TooLargeError, match="reach the threshold"):
        cl.scan(data, 3, threshold=-1e9, client=client)


def test_finemap_loci_on_cluster_matches_local_result(client, input_paths):  # noqa: F811
    regions = [*REGIONS, "9:1-2"]
    assert get_table_rows(cl.finemap_loci(*input_paths, regions, client=client)) == get_table_rows(
        cl.finemap_loci(*input_paths, regions)
    )


@pytest.mark.parametrize("kill_count", [1, 2])
def test_killed_workers_do_not_change_finemap_loci_result(
    client,
    cluster,
    input_paths,  # noqa: F811
    tmp_path,
    monkeypatch,
    kill_count,
):
    # More loci than two workers accept at once, so that some are submitted after the kill.
    regions = [f"2:{start}-{start + 90}" for start in range(1000, 1500, 50)]
    _, workers = cluster
    write_fit = LociCheckpoint.write_fit
    written_names = []

    def write_fit_and_replace_workers(checkpoint, name, fit):
        # At the first result, the other submitted loci are queued, running or not yet fetched.
        if not written_names:
            workers.kill(kill_count)
            workers.start(kill_count)
        written_names.append(name)
        write_fit(checkpoint, name, fit)

    monkeypatch.setattr(LociCheckpoint, "write_fit", write_fit_and_replace_workers)
    result = cl.finemap_loci(
        *input_paths, regions, max_causal=2, client=client, checkpoint=tmp_path / "checkpoint"
    )

    assert result.failed == {}
    assert sorted(written_names) == regions
    expected = cl.finemap_loci(*input_paths, regions, max_causal=2)
    assert get_table_rows(result) == get_table_rows(expected)


def test_cli_accepts_scheduler_address(client, run_cli, write_bed, panel, tmp_path, monkeypatch):
    scheduler_arguments = ["--scheduler", client.scheduler.address]
    scan_arguments = ["scan", write_bed(), "--orders", "1-4", "--permutations", "19"]
    assert run_cli(*scan_arguments, *scheduler_arguments).stdout == run_cli(*scan_arguments).stdout

    monkeypatch.chdir(tmp_path)
    z = panel.sumstats.rename({"variant": "rsid", "z": "beta"})
    z = z.rename({"effect_allele": "allele1", "other_allele": "allele2"})
    z.with_columns(maf=0.2, se=1).write_csv("a.z", separator=" ")
    np.savetxt("a.ld", panel.ld)
    rows = [
        "z;ld;snp;config;cred;n_samples",
        "no.z;a.ld;b.snp;b.config;b.cred;403",
        "a.z;a.ld;a.snp;a.config;a.cred;403",
        "a.z;a.ld;c.snp;c.config;c.cred;NA",
    ]
    (tmp_path / "master").write_text("\n".join(rows))
    master_arguments = ["finemap", "--sss", "--in-files", "master"]
    stderr = run_cli(*master_arguments, *scheduler_arguments, expected_status=1).stderr
    assert "dataset 1: no.z" in stderr.replace(f"{tmp_path}/", "")
    assert "dataset 3: master: n_samples" in stderr
    cluster_output = (tmp_path / "a.snp").read_text()
    assert (
        run_cli(*master_arguments, "--dataset", "2").stdout
        == run_cli(*master_arguments, "--dataset", "2", *scheduler_arguments).stdout
    )
    run_cli(*master_arguments, "--dataset", "2")
    assert (tmp_path / "a.snp").read_text() == cluster_output


def test_invalid_client_and_unreachable_scheduler_are_rejected(
    data, run_cli, write_bed, monkeypatch
):
    with pytest.raises(cl.InputError, match="Dask Client or a scheduler's address"):
        cl.scan(data, client=4)
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "0.5s")
    with socket.socket() as non_listening_socket:
        non_listening_socket.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{non_listening_socket.getsockname()[1]}"
        stderr = run_cli("scan", write_bed(), "--scheduler", address, expected_status=1).stderr
    assert f"cannot reach a Dask scheduler at '{address}'" in stderr
