"""Determines which machine translation (MT), if any, a change in Weblate introduced.

Weblate attributes automatic translations and suggestions to the engine's bot user. It does not
record that a translator copied an automatic suggestion in the editor, so `editor.js` adds that to
the form, and this module stores it in the details of the resulting change.
"""

import json
from dataclasses import dataclass
from typing import Any

from celery import current_task
from django.http import HttpRequest
from django.utils.deprecation import MiddlewareMixin
from weblate.machinery.base import InternalMachineTranslation
from weblate.machinery.models import MACHINERY
from weblate.trans.actions import ActionEvents
from weblate.trans.models import Change
from weblate.trans.util import split_plural

from .client import LOGGER

COPIED_FIELD = "editcast_copied"
BULK_ACCEPT_FIELD = "editcast_bulk_accept"
EDITOR_ACTIONS = frozenset(
    {ActionEvents.NEW, ActionEvents.CHANGE, ActionEvents.APPROVE, ActionEvents.MARKED_EDIT}
)
# External services that return human translations.
MEMORY_SERVICES = frozenset({"glosbe", "mymemory", "tmserver"})


@dataclass(frozen=True)
class MachineTranslation:
    engine: str
    text: str


def list_engines() -> dict[str, str]:
    """Returns the identifiers of Weblate's MT services by their display names."""
    return {
        str(service.name): identifier
        for identifier, service in MACHINERY.items()
        if identifier not in MEMORY_SERVICES and not issubclass(service, InternalMachineTranslation)
    }


def read_generated_forms(change: Change) -> dict[int, MachineTranslation]:
    """Returns the plural forms of an engine's automatic translation or accepted suggestion."""
    if change.author is None or not change.author.is_bot:
        return {}
    scope, _, engine = change.author.username.partition(":")
    if scope != "mt" or engine not in list_engines().values():
        return {}
    texts = split_plural(change.target)
    return {index: MachineTranslation(engine, text) for index, text in enumerate(texts) if text}


def read_copied_forms(change: Change) -> dict[int, MachineTranslation | None]:
    """Returns the plural forms that were copied in the editor. `None` denotes a memory match."""
    return {
        int(index): MachineTranslation(**copied) if copied else None
        for index, copied in change.details.get(COPIED_FIELD, {}).items()
    }


def parse_copied_field(value: str) -> dict[int, dict[str, str] | None]:
    """Parses the `{form index: {"service": display name, "text": MT}}` that `editor.js` submits."""
    engines = list_engines()
    forms: dict[int, dict[str, str] | None] = {}
    for index, copied in json.loads(value).items():
        text = copied["text"]
        # PostgreSQL's jsonb rejects NUL, and `encode` rejects unpaired surrogates as jsonb does.
        if b"\0" in text.encode():
            raise ValueError("text contains NUL")
        engine = engines.get(copied["service"])
        forms[int(index)] = {"engine": engine, "text": text} if engine and text else None
    return forms


class CopiedSuggestionMiddleware(MiddlewareMixin):
    def process_view(self, request: HttpRequest, *_: Any) -> None:
        if request.resolver_match.url_name != "translate" or COPIED_FIELD not in request.POST:
            return
        try:
            unit_id = int(request.POST["unit_id"])
            forms = parse_copied_field(request.POST[COPIED_FIELD])
            # The user is the only object that the request shares with the change that it creates.
            setattr(request.user, COPIED_FIELD, {unit_id: forms})
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
            LOGGER.warning("ignored a malformed %s field: %s", COPIED_FIELD, type(error).__name__)


def record_provenance(instance: Change, raw: bool, **_: Any) -> None:
    """Handles `pre_save`, to add to a new change what cannot be derived from it later."""
    if raw or instance.pk is not None:
        return
    if instance.action == ActionEvents.ACCEPT and current_task:
        instance.details[BULK_ACCEPT_FIELD] = True
    forms = getattr(instance.user, COPIED_FIELD, {}).get(instance.unit_id)
    if forms and instance.action in EDITOR_ACTIONS:
        instance.details[COPIED_FIELD] = forms
