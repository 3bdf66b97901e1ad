"""The settings of the Weblate under test. `conftest.py` sets the environment variables."""

import os
import re
from pathlib import Path

from weblate.settings_example import *  # noqa: F403

DATA_DIR = os.environ["WEBLATE_TEST_DATA_DIRECTORY"]
CACHE_DIR = f"{DATA_DIR}/cache"
MEDIA_ROOT = f"{DATA_DIR}/media"
STATIC_ROOT = f"{DATA_DIR}/static"
SECRET_KEY = "test"
SITE_DOMAIN = "localhost"
DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.postgresql",
        "HOST": "127.0.0.1",
        "PORT": os.environ["WEBLATE_TEST_DATABASE_PORT"],
        "NAME": "postgres",
        "USER": "postgres",
    }
}
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}
SESSION_ENGINE = "django.contrib.sessions.backends.db"
CELERY_TASK_ALWAYS_EAGER = True
CELERY_TASK_EAGER_PROPAGATES = True
CELERY_BROKER_URL = "memory://"
CELERY_RESULT_BACKEND = None
LOGGING = {"version": 1, "disable_existing_loggers": False}
CREATE_GLOSSARIES = False
RATELIMIT_TRANSLATE_ATTEMPTS = 10_000

# Nothing may contact another host.
BACKGROUND_ADMIN_CHECKS = False
ENABLE_AVATARS = False
WEBSITE_ALERTS_ENABLED = False
PROJECT_WEB_RESTRICT_PRIVATE = False
EMAIL_BACKEND = "django.core.mail.backends.locmem.EmailBackend"
WEBLATE_MACHINERY = ("example_engine.ExampleEngine", "weblate.memory.machine.WeblateMemory")

# The integration is configured by the snippet in its manual.
manual_text = (Path(__file__).parents[2] / "docs/weblate.md").read_text()
exec(re.findall(r"```py\n(.*?)```", manual_text, flags=re.DOTALL)[0])
