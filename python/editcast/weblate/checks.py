"""The Weblate check that shows editcast's findings."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, cast

from django.utils.html import format_html, format_html_join
from django.utils.safestring import mark_safe
from weblate.checks.base import BatchCheckMixin, TargetCheck

from .client import JsonObject, ServiceError, get_save_timeout, is_circuit_open
from .models import UnitResult
from .results import enqueue_units, request_results, save_results
from .scheduling import schedule_queue_processing
from .segments import build_current_segments, build_segments, compute_fingerprint

if TYPE_CHECKING:
    from weblate.checks.models import Check
    from weblate.trans.models import Component, Unit

OUTDATED_NOTE = "These findings are for an earlier version. A new check is queued."
MAX_EXCERPT_LENGTH = 80


class EditcastCheck(TargetCheck, BatchCheckMixin):
    """Fails on errors. A unit that has only warnings displays them without failing."""

    check_id = "editcast"
    name = "editcast"
    description = "editcast found an error in this translation."
    # Weblate checks suggestions while it renders a page, on a copy of the unit with the same key.
    skip_suggestions = True

    def check_target_unit(self, sources: list[str], targets: list[str], unit: Unit) -> bool:
        component = unit.translation.component
        segments = build_segments(unit, sources, targets)
        result: UnitResult | None = UnitResult.objects.filter(unit=unit).first()
        if result and result.fingerprint == compute_fingerprint(segments):
            return result.has_errors
        if is_single_edit(unit) and not is_circuit_open():
            with suppress(ServiceError):
                [new_result] = request_results({unit.pk: segments}, get_save_timeout())
                save_results([new_result])
                return new_result.has_errors
        enqueue_units([unit.pk])
        if component.batch_checks:
            self.handle_batch(unit, component)
        else:
            schedule_queue_processing()
        # An outdated finding of an enforced check would mark its own correction as needing editing.
        return self.unit_has_check(unit) and not self.is_enforced(component)

    def is_enforced(self, component: Component) -> bool:
        return self.check_id in component.get_effective_setting("enforced_checks")

    def perform_batch(self, component: Component) -> None:
        """Scores after the commit: the base method would hold the import's locks meanwhile."""
        schedule_queue_processing()

    def should_display(self, unit: Unit) -> bool:
        if self.ignore_state(unit) or self.should_skip(unit) or self.unit_has_check(unit):
            return False
        result = UnitResult.objects.filter(unit=unit).first()
        return bool(result and result.findings and not result.has_errors)

    def get_description(self, check_obj: Check) -> str:
        unit = check_obj.unit
        result = UnitResult.objects.filter(unit=unit).first()
        if result is None or not result.findings:
            return self.description
        segments = build_current_segments(unit)
        is_current = result.fingerprint == compute_fingerprint(segments)
        findings = sorted(result.findings, key=lambda finding: finding["severity"] != "error")
        lines = [format_finding(unit, finding, is_current) for finding in findings]
        if not is_current:
            lines.append(format_html("<em>{}</em>", OUTDATED_NOTE))
        return cast(str, format_html_join(mark_safe("<br />"), "{}", zip(lines)))


def is_single_edit(unit: Unit) -> bool:
    """Whether a user is waiting for this unit's checks, as opposed to a bulk operation."""
    is_batch = unit.is_batch_update or unit.translation.component.batch_checks
    is_edited = unit.old_unit["target"] != unit.target or unit.old_unit["state"] != unit.state
    return bool(is_edited and not is_batch)


def format_finding(unit: Unit, finding: JsonObject, is_current: bool) -> str:
    """Returns escaped HTML, with an error's span of the target unless the message quotes it."""
    form_index = finding["form_index"]
    label = finding["severity"].capitalize()
    if unit.is_plural and not unit.is_multivalue:
        label += f" ({unit.translation.plural.get_plural_name(form_index)})"
    line: str = format_html("<strong>{}:</strong> {}", label, finding["message"])
    if is_current and finding["severity"] == "error" and (span := finding.get("mt_span")):
        excerpt = unit.get_target_plurals()[form_index][span["start"] : span["end"]]
        if len(excerpt) <= MAX_EXCERPT_LENGTH and excerpt.strip() not in finding["message"]:
            line = format_html('{} <code dir="auto">{}</code>', line, excerpt)
    return line
