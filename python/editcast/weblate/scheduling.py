"""Starts the background task. Weblate loads checks before its models, so they cannot import it."""

from django.core.cache import cache
from django.db import transaction

from .client import is_circuit_open

SCHEDULED_CACHE_KEY = "editcast:task-scheduled"
RETRY_INTERVAL_SECONDS = 60


def schedule_queue_processing() -> None:
    """Starts at most one task after the commit. During an outage, the periodic task retries."""

    def start_task() -> None:
        from .tasks import process_queues

        if not is_circuit_open() and cache.add(SCHEDULED_CACHE_KEY, True, RETRY_INTERVAL_SECONDS):
            process_queues.delay()

    transaction.on_commit(start_task, robust=True)
