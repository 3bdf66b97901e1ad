// Creates a job from a file.

import { useEffect, useRef, useState } from "preact/hooks";
import { createJob } from "../../api/routes.ts";
import { getErrorMessage } from "../../state/notices.ts";
import { getJobUrl, route } from "../../state/route.ts";

const CONTEXT_FIELDS = [
  { name: "langs", label: "Languages", placeholder: "en-de" },
  { name: "engine", label: "MT engine", placeholder: "" },
  { name: "domain", label: "Domain", placeholder: "" },
];

export function UploadForm() {
  const formRef = useRef<HTMLFormElement>(null);
  const [upload, setUpload] = useState<{ file: File; error?: string }>();
  const isUploading = upload !== undefined && upload.error === undefined;

  const uploadFile = async (file: File | undefined) => {
    if (!file || isUploading) return;
    const parameters = Array.from(
      new FormData(formRef.current!),
      ([name, value]) => [name, (value as string).trim()] as const,
    );
    setUpload({ file });
    try {
      const job = await createJob(file, Object.fromEntries(parameters));
      if (route.value.view === "jobs") location.hash = getJobUrl(job.id);
    } catch (error) {
      setUpload({ file, error: getErrorMessage(error) });
    }
  };

  useEffect(() => {
    const handleDrop = (event: DragEvent) => void uploadFile(event.dataTransfer?.files[0]);
    addEventListener("drop", handleDrop);
    return () => removeEventListener("drop", handleDrop);
  });

  const retryUpload = (event: Event) => {
    event.preventDefault();
    void uploadFile(upload?.file);
  };

  return (
    <form ref={formRef} class="card upload-form" aria-label="New job" onSubmit={retryUpload}>
      <label class="drop-zone">
        <strong>
          Drop a file here, or <u>choose one</u>
        </strong>
        <span class="muted">XLIFF (Trados, memoQ, Phrase), TMX, PO, XLSX, CSV, TSV or JSON Lines</span>
        <input
          type="file"
          class="visually-hidden"
          disabled={isUploading}
          onChange={({ currentTarget: input }) => {
            void uploadFile(input.files?.[0]);
            input.value = "";
          }}
        />
      </label>
      <fieldset>
        <legend>If the file does not say</legend>
        {CONTEXT_FIELDS.map(({ name, label, placeholder }) => (
          <label key={name} class="field">
            {label}
            <input name={name} placeholder={placeholder} autocomplete="off" autocapitalize="off" />
          </label>
        ))}
        <label class="checkbox">
          <input type="checkbox" name="mt_origin" value="any" /> Treat every translation as MT
        </label>
      </fieldset>
      {isUploading && (
        <p class="loading" role="status">
          Reading {upload.file.name}… <progress aria-label="Upload" />
        </p>
      )}
      {upload?.error && (
        <div class="callout error" role="alert">
          <p>
            <bdi>{upload.file.name}</bdi> was not opened: {upload.error}
          </p>
          <button>Try again</button>
        </div>
      )}
    </form>
  );
}
