"""An offline MT service with model-written translations."""

from weblate.machinery.base import MachineTranslation

TRANSLATIONS = {
    "Keep the base dry.": "Halten Sie die Basis trocken.",
    "%d file was deleted.": "%d Akte wurde gelöscht.",
    "%d files were deleted.": "%d Akten wurden gelöscht.",
}


class ExampleEngine(MachineTranslation):
    name = "Example Engine"
    do_cleanup = False

    def download_languages(self):
        return ["en", "de"]

    def download_translations(self, source_language, target_language, text, *_, **__):
        if text in TRANSLATIONS:
            yield {"text": TRANSLATIONS[text], "quality": 100, "service": self.name, "source": text}
