"""The HTTP client of `editcast serve`, with a circuit breaker that all processes share."""

import json
import logging
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import SplitResult, urlsplit

from django.conf import settings
from django.core.cache import cache

JsonObject = dict[str, Any]

ESTIMATE_ROUTE = "/v1/estimate"
FEEDBACK_ROUTE = "/v1/feedback"
LOGGER = logging.getLogger("weblate.editcast")
CIRCUIT_CACHE_KEY = "editcast:circuit-open"
# The periodic task closes the circuit earlier. The expiry matters only without Celery beat.
CIRCUIT_EXPIRY_SECONDS = 600


class ServiceError(Exception):
    """The server is unreachable, misconfigured or failing. The request must be retried later."""


@dataclass(frozen=True)
class Response:
    status: int
    body: JsonObject


def get_save_timeout() -> float:
    return float(getattr(settings, "EDITCAST_TIMEOUT", 2))


def get_batch_timeout() -> float:
    return float(getattr(settings, "EDITCAST_BATCH_TIMEOUT", 120))


def parse_service_url() -> SplitResult:
    url = getattr(settings, "EDITCAST_URL", "http://127.0.0.1:8471")
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or parts.username:
        raise ServiceError("EDITCAST_URL must have the form http[s]://HOST[:PORT][/PATH]")
    return parts


def is_circuit_open() -> bool:
    """Whether the latest request failed, in which case only the periodic task sends requests."""
    return bool(cache.get(CIRCUIT_CACHE_KEY))


def post_json(route: str, payload: JsonObject, timeout: float) -> Response:
    """Uses `http.client`, which follows no redirect and no proxy variable with the key."""
    url = parse_service_url()
    headers = {"Content-Type": "application/json"}
    if api_key := getattr(settings, "EDITCAST_API_KEY", "").strip():
        headers["Authorization"] = f"Bearer {api_key}"
    connection_class = HTTPSConnection if url.scheme == "https" else HTTPConnection
    connection = connection_class(url.netloc, timeout=timeout)
    try:
        request_body = json.dumps(payload, ensure_ascii=False).encode()
        connection.request("POST", url.path.rstrip("/") + route, request_body, headers)
        response = connection.getresponse()
        response_body = response.read()
    except (OSError, HTTPException) as error:
        raise ServiceError(f"POST {route} to {url.netloc} failed: {error!r}") from error
    finally:
        connection.close()
    try:
        body = json.loads(response_body)
    except ValueError:
        body = None
    if not isinstance(body, dict):
        body = {"error": "the response is not a JSON object"}
    return Response(response.status, body)


def post_segments(route: str, segments: list[JsonObject], timeout: float) -> list[JsonObject]:
    """Returns one result per segment: its estimate, `{}` for feedback, or `{"error": cause}`.

    Raises `ServiceError` if the failure concerns no single segment.
    """
    try:
        results = _post_valid_segments(route, segments, timeout)
    except ServiceError as error:
        LOGGER.warning("editcast is unavailable; the request stays queued: %s", error)
        # A server can reject feedback and still estimate: for a key's scope, or without a database.
        if route == ESTIMATE_ROUTE or isinstance(error.__cause__, OSError):
            cache.set(CIRCUIT_CACHE_KEY, True, CIRCUIT_EXPIRY_SECONDS)
        raise
    if segments:
        cache.delete(CIRCUIT_CACHE_KEY)
    return results


def _post_valid_segments(
    route: str, segments: list[JsonObject], timeout: float
) -> list[JsonObject]:
    """One invalid segment fails a whole request, so the others are sent again without it."""
    if not segments:
        return []
    response = post_json(route, {"segments": segments}, timeout)
    if response.status == HTTPStatus.OK and "error" not in response.body:
        return _read_results(route, response.body, len(segments))
    cause = response.body.get("error")
    row_index = response.body.get("row")
    is_too_large = response.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE
    is_invalid = response.status == HTTPStatus.UNPROCESSABLE_ENTITY and row_index is not None
    if not is_too_large and not is_invalid:
        raise ServiceError(f"POST {route} returned status {response.status}: {cause}")
    if len(segments) == 1:
        return [{"error": cause}]
    # Bisection also handles a body that exceeds the limit of the server or of a proxy.
    middle_index = len(segments) // 2
    return [
        *_post_valid_segments(route, segments[:middle_index], timeout),
        *_post_valid_segments(route, segments[middle_index:], timeout),
    ]


def _read_results(route: str, body: JsonObject, segment_count: int) -> list[JsonObject]:
    if route != ESTIMATE_ROUTE:
        return [{}] * segment_count
    estimates = body.get("estimates")
    if not isinstance(estimates, list) or len(estimates) != segment_count:
        raise ServiceError(f"POST {route} did not return {segment_count} estimates")
    if not all("findings" in estimate or "error" in estimate for estimate in estimates):
        raise ServiceError(f"POST {route} returned no `findings`; upgrade the editcast server")
    return estimates
