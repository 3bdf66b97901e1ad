"""Runs a real Weblate on PostgreSQL against a real editcast server.

Transactions really commit, because the integration works in `on_commit` callbacks. Each test has
its own project instead of its own database.
"""

import os
import socket
import sys
import tempfile
from contextlib import ExitStack, contextmanager

import django
import pytest
from django.core.cache import cache
from django.core.management import call_command
from django.test import override_settings
from servers import run_editcast, run_postgres


def reject_remote_host(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] not in ("127.0.0.1", "localhost"):
        pytest.fail(f"Weblate tried to resolve {arguments[0]}; disable that in site_settings.py")


def pytest_configure(config):
    """Sets up Django before the test modules import Weblate's models."""
    sys.addaudithook(reject_remote_host)
    exit_stack = ExitStack()
    config.add_cleanup(exit_stack.close)
    os.environ.update(
        DJANGO_SETTINGS_MODULE="site_settings",
        WEBLATE_TEST_DATA_DIRECTORY=exit_stack.enter_context(tempfile.TemporaryDirectory()),
        WEBLATE_TEST_DATABASE_PORT=str(exit_stack.enter_context(run_postgres())),
    )
    django.setup()
    call_command("migrate", verbosity=0)


@pytest.fixture(scope="session", autouse=True)
def server(tmp_path_factory):
    with run_editcast(tmp_path_factory.mktemp("editcast")) as server:
        key = server.keys_by_scope["feedback"]
        with override_settings(EDITCAST_URL=server.url, EDITCAST_API_KEY=key, EDITCAST_TIMEOUT=60):
            yield server


@pytest.fixture(autouse=True)
def reset_queues():
    from editcast.weblate.client import CIRCUIT_CACHE_KEY
    from editcast.weblate.models import UnitFeedback, UnitResult

    cache.delete(CIRCUIT_CACHE_KEY)
    UnitFeedback.objects.all().delete()
    UnitResult.objects.all().delete()


@pytest.fixture
def sent_requests(monkeypatch):
    """The segments of each request that the integration attempts."""
    from editcast.weblate import client

    requests = []
    post_json = client.post_json

    def record_request(route, payload, timeout):
        requests.append(payload["segments"])
        return post_json(route, payload, timeout)

    monkeypatch.setattr(client, "post_json", record_request)
    return requests


@pytest.fixture(params=["refused", "timeout", "unauthorized"])
def simulate_outage(request, server):
    @contextmanager
    def enter_outage():
        with ExitStack() as stack:
            if request.param == "refused":
                closed_socket = stack.enter_context(socket.socket())
                closed_socket.bind(("127.0.0.1", 0))
                overrides = {"EDITCAST_URL": f"http://127.0.0.1:{closed_socket.getsockname()[1]}"}
            elif request.param == "timeout":
                stack.enter_context(server.suspend_process())
                overrides = {"EDITCAST_TIMEOUT": 0.1, "EDITCAST_BATCH_TIMEOUT": 0.1}
            else:
                overrides = {"EDITCAST_API_KEY": "revoked"}
            stack.enter_context(override_settings(**overrides))
            yield

    return enter_outage
