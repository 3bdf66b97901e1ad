"""Derives a unit's latest review of a machine translation from its changes."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from weblate.trans.actions import ActionEvents
from weblate.trans.models import Change
from weblate.utils.state import STATE_APPROVED, STATE_TRANSLATED

from .provenance import (
    BULK_ACCEPT_FIELD,
    EDITOR_ACTIONS,
    MachineTranslation,
    read_copied_forms,
    read_generated_forms,
)

# A user who makes one of these changes has read the string.
REVIEW_ACTIONS = EDITOR_ACTIONS | {ActionEvents.ACCEPT}
# These correct a review, but are no evidence that an unreviewed translation was read.
CORRECTION_ACTIONS = frozenset({ActionEvents.REPLACE, ActionEvents.REVERT})
FEEDBACK_ACTIONS = REVIEW_ACTIONS | CORRECTION_ACTIONS
# Any other change of the target is detected by the next change's `old`.
HISTORY_ACTIONS = FEEDBACK_ACTIONS | {ActionEvents.AUTO, ActionEvents.ENFORCED_CHECK}


@dataclass(frozen=True)
class Review:
    """The MT by plural form, and the change whose target is its post-edit."""

    forms: dict[int, MachineTranslation]
    change: Change


@dataclass
class Lineage:
    """A machine translation, and the successive versions of the target that derive from it."""

    source: str = ""
    forms: dict[int, MachineTranslation] = field(default_factory=dict)
    targets: list[str] = field(default_factory=list)
    is_reviewed: bool = False

    def is_continued_by(self, change: Change) -> bool:
        if self.targets[-1:] != [change.old] or change.details.get("source") != self.source:
            return False
        if change.action == ActionEvents.REVERT:
            return change.target in self.targets
        is_cleared = not change.details.get("state")
        return not is_cleared and (is_by_person(change) or change.target == change.old)


def is_by_person(change: Change) -> bool:
    return change.user is not None and not change.user.is_bot


def advance_lineage(lineage: Lineage, change: Change) -> Lineage:
    source = change.details.get("source", "")
    can_generate = change.action in (ActionEvents.AUTO, ActionEvents.ACCEPT)
    generated_forms = read_generated_forms(change) if can_generate else {}
    if generated_forms or change.action == ActionEvents.AUTO or not lineage.is_continued_by(change):
        lineage = Lineage(source, generated_forms)
    if copied_forms := read_copied_forms(change):
        forms = lineage.forms | copied_forms
        lineage = Lineage(source, {index: mt for index, mt in forms.items() if mt})
    lineage.targets.append(change.target)
    return lineage


def is_review(lineage: Lineage, change: Change) -> bool:
    return (
        bool(lineage.forms)
        and change.action in (FEEDBACK_ACTIONS if lineage.is_reviewed else REVIEW_ACTIONS)
        and change.details.get("state") in (STATE_TRANSLATED, STATE_APPROVED)
        and is_by_person(change)
        and BULK_ACCEPT_FIELD not in change.details
    )


def find_latest_review(changes: Iterable[Change]) -> Review | None:
    """`changes` are one unit's changes with `HISTORY_ACTIONS`, in chronological order."""
    lineage = Lineage()
    reviews: list[Review] = []
    previous_change = None
    for change in changes:
        if change.action == ActionEvents.ENFORCED_CHECK:
            # Weblate has rejected the state that the previous change set.
            if reviews and reviews[-1].change is previous_change:
                reviews.pop()
            continue
        lineage = advance_lineage(lineage, change)
        if is_review(lineage, change):
            lineage.is_reviewed = True
            reviews.append(Review(lineage.forms, change))
        previous_change = change
    return reviews[-1] if reviews else None
