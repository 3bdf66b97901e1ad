// Adds the automatic suggestions that the translator copies to the editor's form, by plural form,
// because Weblate submits only the final text.
(() => {
  const COPY_BUTTONS =
    ".js-copy-machinery, .js-copy-save-machinery, .js-copy-approve-save-machinery";
  const copiedForms = {};
  const field = document.createElement("input");
  field.type = "hidden";
  field.name = "editcast_copied";

  const recordCopy = (event) => {
    const row = event.target.closest?.(COPY_BUTTONS)?.closest(".machinery-row");
    if (!row?.dataset.raw) return;
    const { service, text, plural_forms: formIndices, multivalue } = JSON.parse(row.dataset.raw);
    // An alternative is inserted at the cursor, so its index is unknown.
    if (multivalue) return;
    for (const formIndex of formIndices) copiedForms[formIndex] = { service, text };
    field.value = JSON.stringify(copiedForms);
    document.querySelector(".translation-form")?.append(field);
  };

  // The capture phase precedes Weblate's handler, which may submit the form.
  document.addEventListener("click", recordCopy, { capture: true });
})();
