"""The nginx block of docs/operations.md, in front of two replicas."""

import json
import re
import socket
import subprocess
from pathlib import Path

import httpx
import pytest
from websockets.sync.client import connect

PAGE = Path(__file__).resolve().parents[2] / "docs" / "operations.md"
KEY = {"Authorization": "Bearer open-sesame"}
BOOK = {"text": "Hi. " * 5000, "format": "pcm"}


@pytest.fixture
def proxied(program, start_server, tmp_path):
    nginx = program("nginx")
    replicas = [start_server(api_key="open-sesame") for _ in range(2)]
    block = re.search(r"```nginx\n(.*?)```", PAGE.read_text(), re.DOTALL)[1]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    real = {"8080": port, "8001": replicas[0].http.base_url.port, "8002": replicas[1].http.base_url.port}
    block = re.sub(r"(?<=127\.0\.0\.1:)\d+", lambda written: str(real[written[0]]), block)
    kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    folders = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {folders} {block} }}"
    )
    patient = httpx.HTTPTransport(retries=7)  # until nginx listens
    with (
        subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as process,
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}", transport=patient, timeout=300, headers=KEY
        ) as http,
    ):
        yield http, replicas
        process.kill()


def test_streams_stay_streams_and_a_lost_replica_is_an_error_then_passed_over(proxied):
    http, replicas = proxied
    assert http.get("/health").status_code == 200
    with connect(
        f"ws://{http.base_url.netloc.decode()}/synthesize", additional_headers=KEY, proxy=None
    ) as live:
        live.send('{"end": true, "format": "pcm"}')
        assert "audio" in live.recv(300)
        assert json.loads(live.recv(300)) == {"done": True}
    headers = {"Accept": "application/x-ndjson", "Origin": str(http.base_url).rstrip("/")}
    with http.stream("POST", "/synthesize", json=BOOK, headers=headers) as reply:
        lines = reply.iter_lines()
        assert json.loads(next(lines))["words"][0]["word"].startswith("Hi")
        (busy,) = [replica for replica in replicas if replica.metric("sonant_open_requests") == 1]
        (idle,) = [replica for replica in replicas if replica is not busy]
        assert http.get("/voices").status_code == 200
        assert idle.metric('sonant_requests_total{route="/voices"') == 1
        busy.process.kill()
        with pytest.raises(httpx.RemoteProtocolError):
            list(lines)
    assert [http.post("/phonemize", json={"text": "Hi."}).status_code for _ in range(3)] == [200] * 3
