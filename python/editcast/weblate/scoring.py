"""Scores queued units, and updates Weblate's checks and statistics to match."""

from django.db import transaction
from weblate.checks.models import CHECKS, Check
from weblate.trans.models import Unit

from .checks import EditcastCheck
from .client import JsonObject, get_batch_timeout
from .models import UnitResult
from .results import request_results, save_results
from .segments import build_current_segments, compute_fingerprint

CHECK = EditcastCheck()


def build_checked_segments(unit: Unit) -> list[JsonObject]:
    """Returns no segments if the check does not apply to `unit`, so that its text is not sent."""
    is_checked = (
        CHECK.check_id in CHECKS
        and CHECK.applies_to_propagated_unit(unit)
        and not CHECK.should_skip(unit)
    )
    return build_current_segments(unit) if is_checked else []


def score_unit_batch(unit_ids: list[int]) -> int:
    """Returns the number of units that left the queue. No lock is held during the request."""
    units = Unit.objects.filter(pk__in=unit_ids).prefetch().prefetch_source()
    segments_by_unit_id = {unit.pk: build_checked_segments(unit) for unit in units}
    results = request_results(segments_by_unit_id, get_batch_timeout())
    with transaction.atomic():
        # A unit that is being edited, or was edited during the request, stays queued.
        rows = UnitResult.objects.filter(pk__in=unit_ids).select_related("unit")
        locked_rows = rows.select_for_update(skip_locked=True, no_key=True)
        current_units = units.filter(pk__in=[row.pk for row in locked_rows])
        units_by_id = current_units.prefetch_all_checks().in_bulk()
        current_results = [
            result
            for result in results
            if (unit := units_by_id.get(result.pk))
            and result.fingerprint == compute_fingerprint(build_checked_segments(unit))
        ]
        save_results(current_results)
        update_checks({units_by_id[result.pk]: result.has_errors for result in current_results})
    return len(current_results)


def update_checks(has_errors_by_unit: dict[Unit, bool]) -> None:
    """Does what `Unit.run_checks` would, without running all other checks again."""
    changed_units = [
        unit
        for unit, has_errors in has_errors_by_unit.items()
        if has_errors != unit.has_check(CHECK.check_id)
    ]
    failing_units = [unit for unit in changed_units if has_errors_by_unit[unit]]
    passing_units = [unit for unit in changed_units if not has_errors_by_unit[unit]]
    new_checks = [Check(unit=unit, name=CHECK.check_id) for unit in failing_units]
    Check.objects.bulk_create(new_checks, ignore_conflicts=True)
    Check.objects.filter(name=CHECK.check_id, unit__in=passing_units).delete()
    # The source check "multiple failing checks" depends on the translations' checks.
    for source_unit in {unit.source_unit for unit in changed_units}:
        source_unit.run_checks(skip_propagate=True)
    for translation in {unit.translation for unit in changed_units}:
        translation.require_full_stats_rebuild()
        translation.invalidate_cache()
    for component in {unit.translation.component for unit in failing_units}:
        if CHECK.is_enforced(component):
            component.update_enforced_checks()
