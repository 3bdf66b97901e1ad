"""The Celery task that empties both queues in batches."""

from contextlib import suppress
from typing import Any

from django.core.cache import cache
from weblate.utils.celery import app

from .client import ServiceError, get_batch_timeout
from .feedback import send_feedback_batch
from .models import UnitFeedback, UnitResult
from .scheduling import RETRY_INTERVAL_SECONDS, SCHEDULED_CACHE_KEY, schedule_queue_processing
from .scoring import score_unit_batch

BATCH_UNIT_COUNT = 200
# Bounds the time for which one task occupies a worker that Weblate's own tasks need too.
MAX_BATCHES_PER_TASK = 10
LOCK_CACHE_KEY = "editcast:task-lock"


@app.task(trail=False)
def process_queues() -> None:
    cache.delete(SCHEDULED_CACHE_KEY)
    # The lock only avoids duplicate requests; concurrent tasks would store the same results.
    lock_expiry = 2 * get_batch_timeout()
    if not cache.add(LOCK_CACHE_KEY, True, lock_expiry):
        return
    queues = {
        score_unit_batch: UnitResult.objects.filter(is_pending=True),
        send_feedback_batch: UnitFeedback.objects.filter(queued_at__isnull=False),
    }
    processed_count = 0
    try:
        for process_batch, pending_rows in queues.items():
            # A key that lacks the scope for one queue must not block the other.
            with suppress(ServiceError):
                unit_ids = pending_rows.order_by("pk").values_list("pk", flat=True)
                unit_ids = list(unit_ids[: BATCH_UNIT_COUNT * MAX_BATCHES_PER_TASK])
                for start_index in range(0, len(unit_ids), BATCH_UNIT_COUNT):
                    cache.touch(LOCK_CACHE_KEY, lock_expiry)
                    end_index = start_index + BATCH_UNIT_COUNT
                    processed_count += process_batch(unit_ids[start_index:end_index])
    finally:
        cache.delete(LOCK_CACHE_KEY)
    if processed_count and any(pending_rows.exists() for pending_rows in queues.values()):
        schedule_queue_processing()


@app.on_after_finalize.connect
def register_periodic_task(sender: Any, **_: Any) -> None:
    sender.add_periodic_task(RETRY_INTERVAL_SECONDS, process_queues.s(), name="editcast-queues")
