"""No Docker engine or cluster is needed: the files are checked by their own tools, and their
commands, settings and proxy run as plain processes."""

import json
import os
import shutil
import ssl
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
import yaml

from backend.manage import parser
from backend.standalone import programs
from backend.standalone.home import Home
from backend.standalone.supervisor import Service, Supervisor
from backend.transcripts.writers import ClaudeTranscript
from tests.support import downloads
from tests.support.environment import ROOT, clean_environment
from tests.support.server import api_client
from tests.support.services import Space
from tests.support.uploads import is_caught_up, send, transferred_entries
from tests.support.waiting import eventually

SERVER = Path(sys.executable).with_name("backscroll-server")


def tool(name):
    return programs.install(downloads.DEPLOYMENT_TOOLS) / name


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def compose(folder):
    command = [tool("docker-compose"), "config", "--format=json"]
    options = {"env": clean_environment(folder), "capture_output": True, "text": True}
    return subprocess.run(command, cwd=folder, **options)


def compose_services(folder, url="https://backscroll.example.com"):
    shutil.copy(ROOT / "docker-compose.yml", folder)
    run(sys.executable, ROOT / "deploy/new_env.py", url, cwd=folder)
    done = compose(folder)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


def test_compose_is_pinned_publishes_only_the_proxy_and_has_no_default_secret(tmp_path):
    services = compose_services(tmp_path)
    assert [name for name, service in services.items() if "ports" in service] == ["proxy"]
    assert all(service["image"].rpartition(":")[2][0].isdigit() for service in services.values())
    assert {name for name in services if "healthcheck" not in services[name]} == {"prepare", "beat"}
    assert "\nUSER 10001" in (ROOT / "deploy/Dockerfile").read_text()

    lines = (tmp_path / ".env").read_text().splitlines()
    for line in lines:
        if (name := line.partition("=")[0]) != "BACKSCROLL_METRICS_TOKEN":
            (tmp_path / ".env").write_text("\n".join(set(lines) - {line}))
            assert (done := compose(tmp_path)).returncode and name in done.stderr


def test_the_kubernetes_manifests_fit_the_schemas_and_the_commands(tmp_path):
    built = run(tool("kustomize"), "build", ROOT / "deploy/kubernetes")
    (tmp_path / "all.yaml").write_text(built)
    validator = [sys.executable, "-m", "kubernetes_validate", "--strict", tmp_path / "all.yaml"]
    report = run(*validator, env=os.environ | {"PYTHONPATH": str(downloads.kubernetes_validator())})
    documents = list(yaml.safe_load_all(built))
    assert report.count(" passed for ") == len(documents)

    pods = [each["spec"]["template"]["spec"] for each in documents if each["kind"] == "Deployment"]
    assert all(pod["securityContext"]["runAsNonRoot"] for pod in pods)
    commands = [parser().parse_args(pod["containers"][0]["args"]).command for pod in pods]
    assert sorted(commands) == ["beat", "web", "worker", "worker"]
    (ingress,) = (each for each in documents if each["kind"] == "Ingress")
    assert ingress["spec"]["rules"][0]["host"] == "backscroll.example.com"


@pytest.fixture
def stores():
    with Space(Path(os.environ["BACKSCROLL_TEST_SERVICES"])) as space:
        space.create_database()
        yield {name: value for name, value in space.variables.items() if "BACKSCROLL" not in name}


def test_two_web_servers_and_two_workers_serve_through_the_proxy(tmp_path, stores):
    with Supervisor(Home(tmp_path / "processes")) as supervisor:
        public, plain, *web_ports = (supervisor.reserve_port() for _ in range(4))
        url = f"https://localhost:{public}"
        services = compose_services(tmp_path, url)

        def environment(name, **more):
            return clean_environment(tmp_path) | services[name]["environment"] | stores | more

        def start(name, command, environment):
            supervisor.start(Service(name, command, environment, tmp_path))

        run(SERVER, *services["prepare"]["command"], env=environment("prepare"))
        for name in ("worker", "slow-worker", "beat"):
            start(name, [SERVER, *services[name]["command"]], environment(name))
        upstreams = [f"127.0.0.1:{port}" for port in web_ports]
        for upstream in upstreams:
            command = [
                word.replace("0.0.0.0:8000", upstream) for word in services["web"]["command"]
            ]
            start(upstream, [SERVER, *command], environment("web", WEB_CONCURRENCY="1"))
        caddyfile = (ROOT / "deploy/Caddyfile").read_text()
        on_loopback = f"admin off\ndefault_bind 127.0.0.1\nhttp_port {plain}"
        (tmp_path / "Caddyfile").write_text(caddyfile.replace("admin off", on_loopback))
        proxy = environment("proxy", BACKSCROLL_UPSTREAMS=" ".join(upstreams))
        start("proxy", [tool("caddy"), "run"], proxy)
        key = run(SERVER, "adduser", "a@example.com", "--org", "A", env=environment("web"))

        for upstream in upstreams:
            supervisor.wait_until(upstream, lambda at=upstream: answers(f"http://{at}/readyz"))
        authority = tmp_path / ".local/share/caddy/pki/authorities/local/root.crt"
        supervisor.wait_until("proxy", lambda: answers(f"{url}/readyz", verify=False))
        trusted = ssl.create_default_context(cafile=authority)
        transcript = ClaudeTranscript().user("Through the proxy")
        with api_client(url, key.split()[-1], verify=trusted) as api:
            response = send(api, transcript, live=False)
            assert response.is_success and "Strict-Transport-Security" in response.headers
            eventually(lambda: is_caught_up(api), "both workers", seconds=240)
            supervisor.stop(upstreams[0])
            entries = transferred_entries(api, transcript.session_id)
            assert [entry["text"] for entry in entries] == ["Through the proxy"]
        logs = "".join(supervisor.home.log(name).read_text() for name in upstreams)
        assert len(identifier := response.headers["X-Request-ID"]) == 36 and identifier in logs

        token = services["web"]["environment"]["BACKSCROLL_METRICS_TOKEN"]
        with api_client(url, token, verify=trusted) as scraper:
            assert "backscroll_pipeline_lag_seconds" in scraper.get(f"{url}/metrics").text
        probe = services["worker"]["healthcheck"]["test"][1].replace("$$HOSTNAME", "$(uname -n)")
        path = f"{SERVER.parent}:{os.defpath}"
        check = {"shell": True, "env": environment("worker", PATH=path), "capture_output": True}
        eventually(lambda: subprocess.run(probe, **check).returncode == 0, "the health check")


def answers(url, verify=True):
    try:
        return httpx.get(url, verify=verify, timeout=60, trust_env=False).is_success
    except httpx.TransportError:
        return False
