"""For test_ray.py, which sets its environment: index on two local nodes, and kill a worker on the way."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pyarrow.parquet as pq
import ray
from ray._private.state import actors
from ray.cluster_utils import Cluster


def stored_rows(index):
    return sum(pq.read_metadata(part).num_rows for part in index.glob("*.parquet"))


def workers():
    return [
        each for each in actors().values() if "_Worker" in each["ActorClassName"] and each["State"] == "ALIVE"
    ]


def main(sounds, index, options):
    assert os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] == os.environ["RAY_USAGE_STATS_ENABLED"] == "0"
    assert "://" not in os.environ["RAY_USAGE_STATS_REPORT_URL"]
    assert (Path.home() / "ray_bootstrap_config.yaml").exists()
    cluster = Cluster()
    try:
        for _ in range(2):
            cluster.add_node(
                num_cpus=1, node_ip_address="127.0.0.1", include_dashboard=False, object_store_memory=10**8
            )
        ray.init(cluster.address, log_to_driver=False)
        command = [sys.executable, "-m", "sonant", "embed", sounds, "-o", index, "--ray", cluster.address]
        command += options
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as indexing:
            while indexing.poll() is None and not (stored_rows(index) and len(workers()) == 2):
                time.sleep(0.1)
            alive = workers()
            nodes = {each["Address"]["NodeID"] for each in alive}
            report = {"rows_at_kill": stored_rows(index), "nodes_with_workers": len(nodes)}
            if alive:
                os.kill(alive[0]["Pid"], signal.SIGKILL)
            stdout, stderr = indexing.communicate()
        print(json.dumps(report | {"status": indexing.returncode, "stdout": stdout, "stderr": stderr}))
    finally:
        ray.shutdown()
        cluster.shutdown()


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3:])
