"""The Django app, and the validation of its settings."""

from typing import Any

from django.apps import AppConfig
from django.conf import settings
from django.core import checks
from django.db.models.signals import pre_save

MIDDLEWARE_PATH = "editcast.weblate.provenance.CopiedSuggestionMiddleware"


class EditcastConfig(AppConfig):
    name = "editcast.weblate"
    label = "editcast"
    verbose_name = "editcast"

    def ready(self) -> None:
        from .provenance import record_provenance

        pre_save.connect(record_provenance, sender="trans.Change")
        checks.register(validate_settings)


def validate_settings(**_: Any) -> list[checks.CheckMessage]:
    from .client import ServiceError, parse_service_url

    messages = []
    try:
        parse_service_url()
    except ServiceError as error:
        messages.append(checks.Error(str(error), id="editcast.E001"))
    app_names = list(settings.INSTALLED_APPS)
    overrides_template = EditcastConfig.name in app_names[: app_names.index("weblate")]
    if not overrides_template or MIDDLEWARE_PATH not in settings.MIDDLEWARE:
        messages.append(
            checks.Warning(
                "Automatic suggestions that are copied in the editor are not sent as feedback.",
                hint=f"Put {EditcastConfig.name} first in INSTALLED_APPS, "
                f"and add {MIDDLEWARE_PATH} to MIDDLEWARE.",
                id="editcast.W001",
            )
        )
    return messages
