"""Creates Weblate objects, and acts on them as users do. The texts are model-written."""

import json
from itertools import count

from django.test import Client
from editcast.weblate.addons import EditcastAddon
from weblate.auth.models import User
from weblate.trans.autotranslate import AutoTranslate
from weblate.trans.models import Component, Project, Unit
from weblate.utils.hash import hash_to_checksum
from weblate.utils.state import STATE_APPROVED, STATE_TRANSLATED
from weblate.vcs.git import LocalRepository

SOURCE = "Keep the base dry."
MT = "Halten Sie die Basis trocken."
POST_EDIT = "Halten Sie den Sockel trocken."
PLURAL_SOURCES = ["%d file was deleted.", "%d files were deleted."]
PLURAL_FORMS_BY_LANGUAGE = {
    "de": "nplurals=2; plural=n != 1;",
    "ru": "nplurals=3; plural=n%10==1 && n%100!=11 ? 0 : "
    "n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2;",
}
PROJECT_NUMBERS = count()


def format_entry(source, target, flags=""):
    """Returns a PO entry. `source` and `target` are lists for a plural."""
    if isinstance(source, str):
        fields = {"msgid": source, "msgstr": target}
    else:
        fields = {"msgid": source[0], "msgid_plural": source[1]}
        fields |= {f"msgstr[{index}]": text for index, text in enumerate(target)}
    lines = [f"{name} {json.dumps(text, ensure_ascii=False)}" for name, text in fields.items()]
    return "\n".join([f"#, {flags}", *lines] if flags else lines)


def import_files(texts_by_path, project=None, slug="app", **fields):
    project_slug = f"project-{next(PROJECT_NUMBERS)}"
    project = project or Project.objects.create(
        name=project_slug,
        slug=project_slug,
        web="http://localhost/",
        translation_review=True,
        machinery_settings={"example-engine": {}, "weblate-translation-memory": {}},
    )
    component = Component(
        project=project, name=slug, slug=slug, vcs="local", repo="local:", branch="main", **fields
    )
    component.new_lang = "none"
    files = {path: text.encode() for path, text in texts_by_path.items()}
    LocalRepository.from_files(component.full_path, files)
    component.save()
    return Component.objects.get(pk=component.pk)


def import_catalog(*entries, language="de", **fields):
    header = (
        "Content-Type: text/plain; charset=UTF-8\n"
        f"Plural-Forms: {PLURAL_FORMS_BY_LANGUAGE[language]}\n"
    )
    text = "\n\n".join([format_entry("", header), *entries]) + "\n"
    return import_files({f"{language}.po": text}, file_format="po", filemask="*.po", **fields)


def select_units(component):
    units = Unit.objects.filter(translation__component=component).order_by("position")
    return units.exclude(translation__language__code="en")


def import_unit(source, target, flags="", **fields):
    return select_units(import_catalog(format_entry(source, target, flags), **fields)).get()


def import_unit_with_addon(source=SOURCE, target="", flags="", **fields):
    unit = import_unit(source, target, flags, **fields)
    EditcastAddon.create(component=unit.translation.component)
    return reload_unit(unit)


def reload_unit(unit):
    return Unit.objects.get(pk=unit.pk)


def has_failing_check(unit):
    return reload_unit(unit).has_check("editcast")


def get_user(username="reviewer"):
    defaults = {"email": f"{username}@localhost", "full_name": username, "is_superuser": True}
    return User.objects.get_or_create(username=username, defaults=defaults)[0]


def log_in(username="reviewer"):
    client = Client(SERVER_NAME="localhost")
    client.force_login(get_user(username), backend="weblate.accounts.auth.WeblateUserBackend")
    return client


def get_page(unit):
    return log_in().get(unit.get_absolute_url()).content.decode()


def save_in_editor(unit, *targets, username="reviewer", state=STATE_TRANSLATED, **fields):
    unit = reload_unit(unit)
    form = {
        "unit_id": unit.pk,
        "checksum": unit.checksum,
        "contentsum": hash_to_checksum(unit.edit_content_hash),
        "translationsum": hash_to_checksum(unit.get_target_hash()),
        "review": int(state),
        **{f"target_{index}": target for index, target in enumerate(targets)},
        **fields,
    }
    assert log_in(username).post(unit.get_absolute_url(), form).status_code == 302
    assert reload_unit(unit).get_target_plurals() == list(targets)


def approve_in_editor(unit, *targets):
    save_in_editor(unit, *targets, username="approver", state=STATE_APPROVED)


def translate_automatically(unit, mode="fuzzy", source="mt", engine="example-engine"):
    translation = reload_unit(unit).translation
    operation = AutoTranslate(user=get_user(), translation=translation, q="state:empty", mode=mode)
    operation.perform(auto_source=source, engines=[engine], threshold=80, source_component_ids=None)
    assert operation.updated > 0
