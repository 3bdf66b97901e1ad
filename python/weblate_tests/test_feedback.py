import json

import pytest
from django.test import override_settings
from django.urls import reverse
from editcast.weblate.addons import EditcastAddon
from editcast.weblate.client import is_circuit_open
from editcast.weblate.tasks import process_queues
from factories import (
    MT,
    PLURAL_SOURCES,
    POST_EDIT,
    SOURCE,
    approve_in_editor,
    get_user,
    import_unit,
    import_unit_with_addon,
    log_in,
    reload_unit,
    save_in_editor,
    translate_automatically,
)
from weblate.addons.tasks import daily_addons
from weblate.trans.actions import ActionEvents
from weblate.trans.tasks import bulk_accept_user_suggestions
from weblate.utils.state import STATE_APPROVED, STATE_FUZZY, STATE_TRANSLATED

CORRECTION = "Halten Sie den Sockel stets trocken."


@pytest.fixture
def unit():
    return import_unit_with_addon()


@pytest.fixture
def export_pairs(server):
    """Returns the MT and the post-edit of each row that the server stores for a unit."""

    def export_unit_pairs(unit):
        rows = server.export_post_edits(unit.translation.component.full_slug)
        return [(row["mt"], row["post_edit"]) for row in rows]

    return export_unit_pairs


def test_reviewers_correction_supersedes_post_edit(server, unit):
    component = unit.translation.component
    job = component.full_slug
    translate_automatically(unit)
    save_in_editor(unit, "Halten Sie den Fuß trocken.", state=STATE_FUZZY)
    assert server.export_post_edits(job) == []

    save_in_editor(unit, POST_EDIT)
    [row] = server.export_post_edits(job)
    expected_fields = {
        "id": f"{unit.pk}[0]",
        "source": SOURCE,
        "mt": MT,
        "post_edit": POST_EDIT,
        "engine": "example-engine",
        "translator": "reviewer",
        "target_lang": "de",
    }
    assert {name: row[name] for name in expected_fields} == expected_fields

    component.slug = "renamed"
    component.save()
    approve_in_editor(unit, CORRECTION)
    [row] = server.export_post_edits(job)
    expected_fields |= {"post_edit": CORRECTION, "translator": "approver"}
    assert {name: row[name] for name in expected_fields} == expected_fields


def test_unchanged_mt_is_sent_once_a_person_saves_it(unit, export_pairs):
    translate_automatically(unit, mode="translate")
    assert export_pairs(unit) == []
    save_in_editor(unit, MT)
    assert export_pairs(unit) == [(MT, MT)]


def test_each_plural_form_is_sent_with_its_source(server):
    unit = import_unit_with_addon(PLURAL_SOURCES, ["", ""], "c-format")
    translate_automatically(unit)
    post_edits = ["%d Datei wurde gelöscht.", "%d Dateien wurden gelöscht."]
    approve_in_editor(unit, *post_edits)
    rows = server.export_post_edits(unit.translation.component.full_slug)
    assert [row["source"] for row in rows] == PLURAL_SOURCES
    assert [row["mt"] for row in rows] == ["%d Akte wurde gelöscht.", "%d Akten wurden gelöscht."]
    assert [row["post_edit"] for row in rows] == post_edits


def test_accepted_engine_suggestion_is_sent(unit, export_pairs):
    translate_automatically(unit, mode="suggest")
    form = {"accept": unit.suggestion_set.get().pk, "checksum": unit.checksum}
    log_in().post(unit.get_absolute_url(), form)
    assert export_pairs(unit) == [(MT, MT)]
    approve_in_editor(unit, POST_EDIT)
    assert export_pairs(unit) == [(MT, POST_EDIT)]


def test_bulk_operations_are_not_reviews(unit, export_pairs):
    translate_automatically(unit, mode="suggest")
    engine_user = unit.suggestion_set.get().user
    bulk_accept_user_suggestions.delay(
        translation_id=unit.translation_id, target_user_id=engine_user.pk, user_id=get_user().pk
    )
    bulk_edit_url = reverse("bulk-edit", kwargs={"path": unit.translation.get_url_path()})
    log_in().post(bulk_edit_url, {"q": "state:translated", "state": int(STATE_APPROVED)})
    assert reload_unit(unit).approved
    assert export_pairs(unit) == []
    approve_in_editor(unit, POST_EDIT)
    assert export_pairs(unit) == [(MT, POST_EDIT)]


def test_human_translation_is_not_sent_even_if_it_equals_the_mt(unit, export_pairs):
    save_in_editor(unit, MT)
    approve_in_editor(unit, POST_EDIT)
    assert export_pairs(unit) == []


@pytest.mark.parametrize("source", ["others", "mt"])
def test_automatically_reused_human_translation_is_not_sent(unit, export_pairs, source):
    project = unit.translation.component.project
    import_unit(SOURCE, POST_EDIT, project=project, slug="other")
    translate_automatically(unit, source=source, engine="weblate-translation-memory")
    approve_in_editor(unit, CORRECTION)
    assert export_pairs(unit) == []


@pytest.mark.parametrize(
    ("replacement", "action"),
    [("", None), (POST_EDIT, ActionEvents.UPLOAD), (POST_EDIT, ActionEvents.REVERT)],
)
def test_discarded_mt_is_not_sent(unit, export_pairs, replacement, action):
    translate_automatically(unit)
    reload_unit(unit).translate(get_user(), replacement, STATE_TRANSLATED, change_action=action)
    approve_in_editor(unit, CORRECTION)
    assert export_pairs(unit) == []


def test_save_by_bot_is_not_a_review(unit, export_pairs):
    translate_automatically(unit)
    bot_user = get_user("script")
    bot_user.is_bot = True
    bot_user.save()
    reload_unit(unit).translate(bot_user, MT, STATE_APPROVED)
    assert export_pairs(unit) == []


def test_save_that_an_enforced_check_rejects_is_not_sent(export_pairs):
    unit = import_unit_with_addon(enforced_checks=["end_stop"], inherit_enforced_checks=False)
    translate_automatically(unit)
    save_in_editor(unit, POST_EDIT.rstrip("."))
    assert export_pairs(unit) == []


def test_copied_memory_match_and_malformed_field_are_ignored(unit, export_pairs):
    fields = [
        json.dumps({0: {"service": "Weblate Translation Memory", "text": MT}}),
        json.dumps({0: {"service": "Example Engine", "text": "\0"}}),
        json.dumps({0: {"service": "Example Engine", "text": "\ud800"}}),
        json.dumps({0: {"service": "Example Engine", "text": 1}}),
        "[]",
        "{",
    ]
    for index, field in enumerate(fields):
        save_in_editor(unit, f"{POST_EDIT} {index}", editcast_copied=field)
    assert export_pairs(unit) == []


def test_installation_sends_earlier_reviews(export_pairs):
    unit = import_unit(SOURCE, "")
    translate_automatically(unit)
    save_in_editor(unit, POST_EDIT)
    assert export_pairs(unit) == []
    EditcastAddon.create(project=unit.translation.component.project)
    assert export_pairs(unit) == [(MT, POST_EDIT)]


def test_daily_event_recovers_lost_change_event(unit, export_pairs, monkeypatch):
    translate_automatically(unit)
    monkeypatch.setattr(EditcastAddon, "check_change_action", lambda *_: False)
    save_in_editor(unit, POST_EDIT)
    assert export_pairs(unit) == []
    daily_addons(modulo=False)
    assert export_pairs(unit) == [(MT, POST_EDIT)]


def test_feedback_is_sent_after_outage(unit, export_pairs, simulate_outage):
    translate_automatically(unit)
    with simulate_outage():
        save_in_editor(unit, POST_EDIT)
        approve_in_editor(unit, CORRECTION)
        process_queues()
    process_queues()
    assert export_pairs(unit) == [(MT, CORRECTION)]


def test_key_without_feedback_scope_does_not_disable_the_check(server, unit, export_pairs):
    translate_automatically(unit)
    with override_settings(EDITCAST_API_KEY=server.keys_by_scope["estimate"]):
        save_in_editor(unit, POST_EDIT)
    assert not is_circuit_open()
    assert export_pairs(unit) == []
    process_queues()
    assert export_pairs(unit) == [(MT, POST_EDIT)]
