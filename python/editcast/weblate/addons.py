"""The Weblate add-on that sends reviewed machine translations to editcast."""

from datetime import timedelta
from typing import Any, ClassVar

from django.db.models import Q, QuerySet
from django.utils import timezone
from weblate.addons.base import BaseAddon
from weblate.addons.events import AddonEvent
from weblate.trans.models import Change, Component, Unit

from .feedback import enqueue_feedback
from .history import FEEDBACK_ACTIONS
from .provenance import COPIED_FIELD
from .results import enqueue_units
from .scheduling import schedule_queue_processing

# Twice the interval of the daily event, which recovers the change events that Celery has lost.
DAILY_LOOKBACK = timedelta(days=2)


class EditcastAddon(BaseAddon):
    name = "editcast.feedback"
    verbose = "editcast feedback"
    description = (
        "Sends reviewed machine translations to editcast, which learns from them, "
        "and runs the editcast check on existing strings."
    )
    icon = "language.svg"
    events: ClassVar[set[AddonEvent]] = {
        AddonEvent.EVENT_CHANGE,
        AddonEvent.EVENT_DAILY,
        AddonEvent.EVENT_INSTALL,
        AddonEvent.EVENT_MANUAL,
    }

    @classmethod
    def can_install(cls, *, component: Component | None = None, **scope: Any) -> bool:
        is_glossary = component is not None and component.is_glossary
        return not is_glossary and super().can_install(component=component, **scope)

    def check_change_action(self, change: Change) -> bool:
        return change.action in FEEDBACK_ACTIONS and change.unit_id is not None

    def change_event(self, change: Change, **_: Any) -> None:
        enqueue_reviews(change.component, Change.objects.filter(pk=change.pk))

    def post_install(self, component: Component, *_: Any, **__: Any) -> None:
        self.manual_component(component)

    def manual_component(self, component: Component, *_: Any, **__: Any) -> None:
        """Scores every string again, and sends every review in the component's history."""
        enqueue_units(select_translated_units(component).values_list("pk", flat=True))
        enqueue_reviews(component, component.change_set.all())

    def daily_component(self, component: Component, *_: Any, **__: Any) -> None:
        unscored_units = select_translated_units(component).filter(editcast_result=None)
        enqueue_units(unscored_units.values_list("pk", flat=True))
        start_time = timezone.now() - DAILY_LOOKBACK
        enqueue_reviews(component, component.change_set.filter(timestamp__gte=start_time))


def select_translated_units(component: Component) -> QuerySet[Unit]:
    units = Unit.objects.filter(translation__component=component, state__gt=0)
    return units.exclude(translation__language=component.source_language)


def enqueue_reviews(component: Component, changes: QuerySet[Change]) -> None:
    """Queues the units that `changes` may have reviewed, and whose history has an MT."""
    reviewed_unit_ids = changes.filter(action__in=FEEDBACK_ACTIONS).values("unit_id")
    is_mt = Q(author__username__startswith="mt:") | Q(details__has_key=COPIED_FIELD)
    mt_changes = Change.objects.filter(is_mt, unit_id__in=reviewed_unit_ids)
    units = select_translated_units(component).filter(pk__in=mt_changes.values("unit_id"))
    enqueue_feedback(component, units.values_list("pk", flat=True))
    schedule_queue_processing()
