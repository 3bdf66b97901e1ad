import pytest
from django.core.management import call_command
from django.test import override_settings
from editcast.weblate import scoring, tasks
from editcast.weblate.addons import EditcastAddon
from editcast.weblate.apps import validate_settings
from editcast.weblate.checks import OUTDATED_NOTE
from editcast.weblate.models import UnitResult
from editcast.weblate.segments import pair_plural_form, to_language_tag
from editcast.weblate.tasks import process_queues
from factories import (
    MT,
    PLURAL_SOURCES,
    SOURCE,
    format_entry,
    get_page,
    has_failing_check,
    import_catalog,
    import_files,
    import_unit,
    reload_unit,
    save_in_editor,
    select_units,
)
from weblate.trans.models import Project
from weblate.trans.tasks import project_removal
from weblate.utils.state import STATE_NEEDS_REWRITING, STATE_TRANSLATED

DOSE_SOURCE = "Take 2 tablets every day."
WRONG_DOSE = "Nehmen Sie jeden Tag 14 Tabletten."
CORRECT_DOSE = "Nehmen Sie jeden Tag 2 Tabletten."


def get_description(unit):
    return reload_unit(unit).check_set.get(name="editcast").get_description()


def test_import_scores_in_batches(sent_requests, monkeypatch):
    monkeypatch.setattr(tasks, "BATCH_UNIT_COUNT", 10)
    monkeypatch.setattr(tasks, "MAX_BATCHES_PER_TASK", 2)
    entries = [
        format_entry(f"Wait {count} minutes.", f"Warten Sie {count} Minuten.")
        for count in range(100, 120)
    ]
    component = import_catalog(
        *entries, format_entry(DOSE_SOURCE, WRONG_DOSE), format_entry(SOURCE, "")
    )
    assert [len(segments) for segments in sent_requests] == [10, 10, 1]
    [failing_unit] = select_units(component).filter(check__name="editcast")
    assert failing_unit.source == DOSE_SOURCE
    assert getattr(failing_unit.translation.stats, "check:editcast") == 1

    sent_requests.clear()
    component.schedule_update_checks()
    assert sent_requests == []
    assert has_failing_check(failing_unit)


def test_save_updates_check_with_one_request(sent_requests):
    unit = import_unit(DOSE_SOURCE, "")
    save_in_editor(unit, WRONG_DOSE)
    assert len(sent_requests) == 1
    assert "14" in get_description(unit)
    assert get_description(unit) in get_page(unit)
    save_in_editor(unit, CORRECT_DOSE)
    assert not has_failing_check(unit)


def test_description_escapes_markup():
    unit = import_unit(SOURCE, f"{MT}<script>alert(1)</script>")
    assert "&lt;script&gt;" in get_description(unit)
    assert "<script>alert" not in get_page(unit)


def test_warning_is_displayed_without_failing():
    unit = import_unit("Save the file to disk.", "Speichern Sie die  Datei auf der Festplatte")
    findings = unit.editcast_result.findings
    assert {finding["severity"] for finding in findings} == {"warning"}
    assert not has_failing_check(unit)
    assert "<strong>Warning:</strong>" in get_page(unit)


def test_each_plural_form_is_checked_against_its_source_form(sent_requests):
    targets = ["Удалён %d файл.", "Удалено %d файла.", "Удалены файлы."]
    unit = import_unit(PLURAL_SOURCES, targets, "c-format", language="ru")
    [segments] = sent_requests
    assert [segment["source"] for segment in segments] == [*PLURAL_SOURCES, PLURAL_SOURCES[1]]
    assert {finding["form_index"] for finding in unit.editcast_result.findings} == {2}
    assert "Error (Many):" in get_description(unit)


@pytest.mark.parametrize(
    ("formula", "form_index", "source_index", "plural_form"),
    [
        ("n != 1", 0, 0, "single_number"),
        ("n != 1", 1, 1, "several_numbers"),
        ("n > 1", 0, 0, "single_number"),
        ("0", 0, 1, "several_numbers"),
        ("n==0 ? 0 : n==1 ? 1 : 2", 0, 1, "single_number"),
        ("n % 10 != 1", 0, 0, "several_numbers"),
        ("n != 1", 2, -1, "several_numbers"),
    ],
)
def test_plural_pairing_with_english(formula, form_index, source_index, plural_form):
    pairing = pair_plural_form(PLURAL_SOURCES, "n != 1", formula, form_index)
    assert pairing == {"source": PLURAL_SOURCES[source_index], "plural_form": plural_form}


def test_singular_for_several_numbers_is_paired_with_source_that_shows_count():
    sources = ["One file", "%d files"]
    assert pair_plural_form(sources, "n != 1", "n % 10 != 1", 0)["source"] == "%d files"
    assert pair_plural_form(sources, "n != 1", "n > 1", 0)["source"] == "One file"


@pytest.mark.parametrize(
    ("code", "expected_tag"),
    [
        ("pt_BR", "pt-BR"),
        ("zh_Hant_HK", "zh-Hant-HK"),
        ("es_419", "es-419"),
        ("sr@latin", "sr-Latn"),
        ("de@formal", "de"),
        ("en_devel", "en"),
        ("klingon", None),
    ],
)
def test_language_code_becomes_bcp47_tag(code, expected_tag):
    assert to_language_tag(code) == expected_tag


def test_syntax_follows_flags(sent_requests):
    syntax_by_flags = {
        "python-brace-format": "python_brace",
        "qt-format, qt-plural-format": "qt",
        "c-format, python-brace-format": None,
        "no-wrap": None,
    }
    import_catalog(*(format_entry(flags, MT, flags) for flags in syntax_by_flags))
    [segments] = sent_requests
    assert {segment["source"]: segment.get("syntax") for segment in segments} == syntax_by_flags


@pytest.mark.parametrize(
    ("file_format", "text", "check_flags", "expected_syntax"),
    [
        ("webextension", '{"key": {"message": "Text"}}', "", "chrome"),
        ("i18nextv4", '{"key": "Text"}', "", "i18next"),
        ("i18nextv4", '{"key": "Text"}', "icu-message-format", "icu"),
    ],
)
def test_syntax_follows_file_format(sent_requests, file_format, text, check_flags, expected_syntax):
    import_files(
        {"en.json": text, "de.json": text},
        file_format=file_format,
        filemask="*.json",
        template="en.json",
        check_flags=check_flags,
    )
    [[segment]] = sent_requests
    assert segment["syntax"] == expected_syntax


def test_ignored_unit_is_not_sent(sent_requests):
    unit = import_unit(DOSE_SOURCE, WRONG_DOSE, "ignore-editcast")
    EditcastAddon.create(component=unit.translation.component)
    assert sent_requests == []
    assert not has_failing_check(unit)


def test_oversized_text_does_not_block_its_batch():
    component = import_catalog(
        format_entry("word " * 3100, "Wort " * 3100), format_entry(DOSE_SOURCE, WRONG_DOSE)
    )
    oversized_unit, failing_unit = select_units(component)
    assert oversized_unit.editcast_result.findings[0]["message"].startswith("not checked: ")
    assert has_failing_check(failing_unit)


def test_outage_keeps_findings_and_defers_checks(simulate_outage, sent_requests):
    component = import_catalog(format_entry(DOSE_SOURCE, WRONG_DOSE), format_entry(SOURCE, MT))
    corrected_unit, broken_unit = select_units(component)
    sent_requests.clear()
    with simulate_outage():
        component.schedule_update_checks()
        save_in_editor(corrected_unit, CORRECT_DOSE)
        save_in_editor(broken_unit, "Halten Sie 7 Sockel %s trocken.")
        imported_unit = import_unit(DOSE_SOURCE, WRONG_DOSE)
        assert len(sent_requests) == 1
        process_queues()
        assert "14" in get_description(corrected_unit)
        assert OUTDATED_NOTE in get_page(corrected_unit)
    process_queues()
    assert not has_failing_check(corrected_unit)
    assert has_failing_check(broken_unit)
    assert has_failing_check(imported_unit)


def test_edit_during_request_is_not_overwritten(monkeypatch):
    unit = import_unit(DOSE_SOURCE, WRONG_DOSE)
    request_results = scoring.request_results

    def request_and_edit(*arguments):
        results = request_results(*arguments)
        save_in_editor(unit, CORRECT_DOSE)
        return results

    monkeypatch.setattr(scoring, "request_results", request_and_edit)
    assert scoring.score_unit_batch([unit.pk]) == 0
    assert not has_failing_check(unit)


def test_enforced_check_applies_to_import_but_not_to_outdated_finding():
    unit = import_unit(
        DOSE_SOURCE, WRONG_DOSE, enforced_checks=["editcast"], inherit_enforced_checks=False
    )
    assert unit.state == STATE_NEEDS_REWRITING
    with override_settings(EDITCAST_API_KEY="revoked"):
        save_in_editor(unit, CORRECT_DOSE)
    assert reload_unit(unit).state == STATE_TRANSLATED


def test_addon_scores_units_that_predate_the_check():
    unit = import_unit(DOSE_SOURCE, WRONG_DOSE)
    UnitResult.objects.all().delete()
    unit.check_set.all().delete()
    EditcastAddon.create(component=unit.translation.component)
    assert has_failing_check(unit)


def test_project_removal_deletes_findings():
    project = import_unit(DOSE_SOURCE, WRONG_DOSE).translation.component.project
    project_removal(project.pk, None, backup=False)
    assert not Project.objects.filter(pk=project.pk).exists()
    assert not UnitResult.objects.exists()


def test_settings_are_validated():
    assert validate_settings() == []
    with override_settings(EDITCAST_URL="localhost:8471", MIDDLEWARE=[]):
        assert [message.id for message in validate_settings()] == ["editcast.E001", "editcast.W001"]


def test_migration_matches_models(capsys):
    call_command("makemigrations", "editcast", "--dry-run")
    assert "No changes detected" in capsys.readouterr().out
