"""Who may call the service, and how it is set up."""

import httpx
import pytest

from graphwalks.app.cli import main
from graphwalks.app.settings import Settings
from tests.service.calls import listed, refusal


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "localhost.example:8000"},
        {"Host": "localhost@other.example"},
        {"Origin": "https://page.example"},
        {"Origin": "null"},
    ],
)
def test_without_a_key_other_sites_are_refused(server, headers):
    refusal(server.client.get("/meshes", headers=headers), 403, "forbidden_host")
    refusal(
        server.client.post("/meshes", json={"vertices": [[0, 0, 0]]}, headers=headers), 403, "forbidden_host"
    )
    assert listed(server) == []


@pytest.mark.parametrize("host", ["localhost", "LocalHost:9000", "127.0.0.1:80", "[::1]:8000"])
def test_loopback_names_are_allowed(server, host):
    assert server.client.get("/meshes", headers={"Host": host, "Origin": f"http://{host}"}).status_code == 200


def test_the_list_of_hosts_holds_even_when_no_key_is_allowed(serve):
    client = serve(host="0.0.0.0", allow_no_key=True, allowed_hosts="localhost, Lab.example").client
    assert client.get("/meshes", headers={"Host": "lab.example:8000"}).status_code == 200
    refusal(client.get("/meshes", headers={"Host": "other.example"}), 403, "forbidden_host")
    assert (client.get("/meshes").status_code, client.get("/readyz").status_code) == (403, 200)


def test_a_key_guards_every_route_but_health_and_the_pages(serve):
    server = serve(api_key="open sesame")
    routes = server.client.get("/openapi.json").json()["paths"]
    with httpx.Client(base_url=server.url, trust_env=False) as stranger:
        for route in set(routes) - {"/healthz", "/readyz"}:
            for method in routes[route]:
                refusal(stranger.request(method, route.format(id="ab" * 16)), 401, "unauthorized")
        refusal(stranger.get("/meshes", headers={"Authorization": "Bearer open"}), 401, "unauthorized")
        for page in ("/healthz", "/readyz", "/", "/docs", "/static/docs.js"):
            assert stranger.get(page).status_code == 200
    assert server.client.get("/meshes", headers={"Host": "lab.example"}).status_code == 200


def test_request_ids_are_passed_on_only_if_plain(server):
    assert server.client.get("/no", headers={"X-Request-ID": "job-7"}).json()["request_id"] == "job-7"
    assert server.client.get("/info", headers={"X-Request-ID": 'a "b"'}).headers["x-request-id"].isalnum()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--host", "0.0.0.0"], "--allow-no-key"),
        (["--max-pairs", "many"], "--max-pairs"),
        (["--api-key", "  "], "--api-key"),
        (["--redis-url", "redis://user:hunter2"], "Redis URL"),
    ],
)
def test_serve_refuses_bad_settings(capsys, flags, cause):
    with pytest.raises(SystemExit):
        main(["serve", *flags])
    message = capsys.readouterr().err
    assert cause in message
    assert "hunter2" not in message


def test_empty_variables_count_as_unset(monkeypatch):
    monkeypatch.setenv("GRAPHWALKS_API_KEY", "")
    monkeypatch.setenv("GRAPHWALKS_MAX_UPLOAD_BYTES", "2 GiB")
    settings = Settings()
    assert (settings.api_key, settings.max_upload_bytes, settings.host) == (None, 2**31, "127.0.0.1")
