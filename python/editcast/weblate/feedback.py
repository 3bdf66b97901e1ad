"""Queues reviewed machine translations, and sends them as feedback."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Q
from django.utils import timezone
from weblate.trans.models import Change, Component, Unit
from weblate.trans.util import split_plural

from .client import FEEDBACK_ROUTE, LOGGER, JsonObject, get_batch_timeout, post_segments
from .history import HISTORY_ACTIONS, Review, find_latest_review
from .models import UnitFeedback
from .segments import build_segments


def enqueue_feedback(component: Component, unit_ids: Iterable[int]) -> None:
    queued_at = timezone.now()
    job = component.full_slug
    UnitFeedback.objects.bulk_create(
        [UnitFeedback(unit_id=unit_id, job=job, queued_at=queued_at) for unit_id in unit_ids],
        batch_size=1000,
        update_conflicts=True,
        unique_fields=["unit"],
        update_fields=["queued_at"],
    )


def build_feedback(unit: Unit, job: str, review: Review) -> list[JsonObject]:
    """Returns a segment for each plural form that is a machine translation."""
    change = review.change
    post_edits = split_plural(change.target)
    segments = build_segments(unit, split_plural(change.details["source"]), post_edits)
    return [
        segment
        | {
            "id": f"{unit.pk}[{form_index}]",
            "job": job,
            "mt": mt.text,
            "engine": mt.engine,
            "post_edit": post_edits[form_index],
            "translator": change.user.username,
            "confirmed_at": change.timestamp.isoformat(),
            # A reviewer's correction replaces the translator's post-edit.
            "is_revision": True,
        }
        for form_index, segment in enumerate(segments)
        if (mt := review.forms.get(form_index)) and post_edits[form_index]
    ]


def send_feedback_batch(unit_ids: list[int]) -> int:
    """Returns the number of units that left the queue. Sending a unit again is idempotent."""
    entries = UnitFeedback.objects.filter(queued_at__isnull=False).in_bulk(unit_ids)
    changes = Change.objects.filter(unit_id__in=entries, action__in=HISTORY_ACTIONS)
    changes_by_unit_id = defaultdict(list)
    for change in changes.select_related("user", "author").order_by("timestamp", "pk"):
        changes_by_unit_id[change.unit_id].append(change)
    segments = []
    for unit in Unit.objects.filter(pk__in=entries).prefetch().prefetch_source():
        if review := find_latest_review(changes_by_unit_id[unit.pk]):
            segments += build_feedback(unit, entries[unit.pk].job, review)
    results = post_segments(FEEDBACK_ROUTE, segments, get_batch_timeout())
    for segment, result in zip(segments, results, strict=True):
        if cause := result.get("error"):
            LOGGER.error("editcast rejected the feedback for unit %s: %s", segment["id"], cause)
    # A unit that was reviewed again during the request has another `queued_at`, and stays queued.
    is_sent = Q(pk__in=[])
    for entry in entries.values():
        is_sent |= Q(pk=entry.pk, queued_at=entry.queued_at)
    return int(UnitFeedback.objects.filter(is_sent).update(queued_at=None))
