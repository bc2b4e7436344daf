"""What a server does and refuses by default, and what settings allow."""

import socket
import stat
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from sonant import Settings
from sonant.serving.key import api_key

PUBLIC = ["/health", "/", "/docs", "/openapi.json", "/v1/models", "/v1/audio/models", "/v1/audio/voices"]


@pytest.fixture(scope="module")
def configured(serving):
    settings = {"allowed_hosts": "sonant.test:8080, Proxy", "allowed_origins": "https://app.test/"}
    with serving(api_key="open-sesame", **settings) as server:
        yield server


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8000", "127.0.0.1:1", "[::1]:8000"])
def test_loopback_names_are_served(server, host):
    assert server.http.get("/health", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize("host", ["page.test", "localhost.page.test", "127.0.0.1.page.test:8000"])
def test_a_rebound_name_is_refused(server, host):
    reply = server.http.get("/voices", headers={"Host": host, "Origin": f"http://{host}"})
    assert reply.status_code == 403
    assert "SONANT_ALLOWED_HOSTS" in reply.json()["error"]["message"]


@pytest.mark.parametrize("origin", ["https://page.test", "null", "http://127.0.0.1:1"])
@pytest.mark.parametrize("method", ["POST", "OPTIONS"])
def test_another_origin_is_refused(server, method, origin):
    reply = server.http.request(method, "/phonemize", json={"text": "Hi."}, headers={"Origin": origin})
    assert reply.status_code == 403
    assert "SONANT_ALLOWED_ORIGINS" in reply.json()["error"]["message"]
    assert "access-control-allow-origin" not in reply.headers


@pytest.mark.parametrize("site", ["cross-site", "same-site"])
@pytest.mark.parametrize("use", ["audio", "image", "script", "iframe", "document"])
def test_another_sites_page_gets_nothing_but_a_link_to_the_playground(server, site, use):
    headers = {"Sec-Fetch-Site": site, "Sec-Fetch-Dest": use}
    reply = server.http.get("/search/audio?path=/home/a.wav", headers=headers)
    assert reply.status_code == 403
    assert "SONANT_ALLOWED_ORIGINS" in reply.json()["error"]["message"]
    assert server.http.get("/", headers=headers).status_code == (200 if use == "document" else 403)


@pytest.mark.parametrize(
    ("page", "status"), [("https://app.test/a", 200), ("https://app.test.page.test/", 403)]
)
def test_an_allowed_origins_audio_tag_is_known_by_its_referrer(configured, page, status):
    headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "audio", "Referer": page}
    assert configured.http.get("/voices", headers=headers).status_code == status


@pytest.mark.parametrize("header", ["Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Via"])
def test_a_forwarded_request_needs_a_server_with_a_key(server, configured, header):
    reply = server.http.get("/voices", headers={header: "192.0.2.1"})
    assert reply.status_code == 403
    assert "SONANT_API_KEY" in reply.json()["error"]["message"]
    assert configured.http.get("/voices", headers={header: "192.0.2.1"}).status_code == 200


def test_a_proxy_that_adds_no_header_is_known_by_its_old_protocol(server):
    with socket.create_connection(("127.0.0.1", server.http.base_url.port), 60) as connection:
        connection.sendall(b"GET /voices HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n")
        assert connection.recv(12) == b"HTTP/1.1 403"


def test_its_own_page_is_served_and_a_needless_key_is_ignored(server):
    headers = {"Origin": server.url, "Authorization": "Bearer not-needed"}
    assert server.http.get("/voices", headers=headers).status_code == 200


def test_settings_allow_more_hosts_and_origins(configured):
    for host, status in [("sonant.test", 200), ("proxy:80", 200), ("page.test", 403)]:
        assert configured.http.get("/voices", headers={"Host": host}).status_code == status
    assert configured.http.get("/voices", headers={"Origin": "https://page.test"}).status_code == 403
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
    preflight = httpx.options(f"{configured.url}/embed", headers={"Origin": "https://app.test", **asking})
    assert preflight.status_code == 200
    error = httpx.get(f"{configured.url}/voices", headers={"Origin": "https://app.test"})
    assert (error.status_code, error.headers["access-control-allow-origin"]) == (401, "https://app.test")


def test_every_route_needs_the_key_but_the_public_ones(configured):
    with httpx.Client(base_url=configured.url) as stranger:
        assert [stranger.get(path).status_code for path in PUBLIC] == [200] * len(PUBLIC)
        paths = stranger.get("/openapi.json").json()["paths"]
        private = [(method, path) for path in paths if path not in PUBLIC for method in paths[path]]
        assert ("post", "/embed") in private
        assert {stranger.request(method, path).status_code for method, path in private} == {401}


@pytest.mark.parametrize("header", [b"Bearer open-sesam", b"Basic open-sesame", b"Bearer", b"Bearer \xe9"])
def test_a_wrong_key_is_refused(configured, header):
    reply = configured.http.get("/voices", headers={"Authorization": header})
    assert (reply.status_code, reply.json()["error"]["code"]) == (401, "invalid_api_key")


def test_off_loopback_it_makes_a_private_key_that_the_command_shows(start_server, cli, tmp_path):
    server = start_server(host="0.0.0.0", data_dir=tmp_path)
    assert server.http.get("/voices").status_code == 401
    key = cli("key", env={"SONANT_DATA_DIR": tmp_path}).stdout.decode().strip()
    headers = {"Authorization": f"Bearer {key}", "Host": "any-name.test"}
    assert server.http.get("/voices", headers=headers).status_code == 200
    assert stat.S_IMODE((tmp_path / "api-key").stat().st_mode) == 0o600
    assert key not in server.log()


def test_replicas_that_start_together_agree_on_the_key(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(api_key, [Settings(data_dir=tmp_path)] * 8))) == 1


def test_the_log_has_ids_and_no_text_or_key(configured):
    configured.http.post("/phonemize?q=marmalade", json={"text": "marmalade"})
    configured.http.post("/phonemize", json={"text": "Hi.", "voice": "marmalade"})
    configured.http.get("/marmalade", headers={"X-Request-Id": "trace-7"})
    configured.http.get("/health")
    log = configured.log()
    assert "POST /phonemize 200" in log
    assert "trace-7 GET - 404" in log
    assert "marmalade" not in log
    assert "open-sesame" not in log
