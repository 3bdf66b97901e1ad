"""Requests a unit's findings and stores them."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice

from .client import ESTIMATE_ROUTE, JsonObject, post_segments
from .models import UnitResult
from .segments import compute_fingerprint


def request_results(
    segments_by_unit_id: dict[int, list[JsonObject]], timeout: float
) -> list[UnitResult]:
    """Scores all segments in one request, and returns an unsaved result per unit."""
    all_segments = [segment for segments in segments_by_unit_id.values() for segment in segments]
    estimates = iter(post_segments(ESTIMATE_ROUTE, all_segments, timeout))
    return [
        UnitResult(
            unit_id=unit_id,
            fingerprint=compute_fingerprint(segments),
            findings=[
                finding
                for form_index, estimate in enumerate(islice(estimates, len(segments)))
                for finding in read_findings(estimate, form_index)
            ],
        )
        for unit_id, segments in segments_by_unit_id.items()
    ]


def read_findings(estimate: JsonObject, form_index: int) -> list[JsonObject]:
    if cause := estimate.get("error"):
        findings = [{"severity": "warning", "message": f"not checked: {cause}"}]
    else:
        findings = estimate["findings"]
    return [finding | {"form_index": form_index} for finding in findings]


def save_results(results: list[UnitResult]) -> None:
    _upsert_results(results, ["fingerprint", "findings", "is_pending"])


def enqueue_units(unit_ids: Iterable[int]) -> None:
    """Marks the units as pending, and keeps their stored findings."""
    results = [UnitResult(unit_id=unit_id, is_pending=True) for unit_id in unit_ids]
    _upsert_results(results, ["is_pending"])


def _upsert_results(results: list[UnitResult], update_fields: list[str]) -> None:
    UnitResult.objects.bulk_create(
        results,
        batch_size=1000,
        update_conflicts=True,
        unique_fields=["unit"],
        update_fields=update_fields,
    )
