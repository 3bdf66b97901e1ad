// The active segment's target cell: the editor, and what prevents its confirmation.

import { useLayoutEffect, useRef } from "preact/hooks";
import { activeEditor, COMMANDS, handleEditorKey, runInEditor } from "../../editor/commands.ts";
import { TargetEditor } from "../../editor/target-editor.ts";
import type { JobSession } from "../../state/job-session.ts";
import { showNotice } from "../../state/notices.ts";
import type { SegmentView } from "../../state/segment-view.ts";
import { describeCode, findMissingCodes } from "../../text/codes.ts";
import { CommandButton } from "./command-bar.tsx";
import { MessageText } from "./message-text.tsx";
import { CodeChip, SegmentText } from "./segment-text.tsx";

export interface SegmentProps {
  session: JobSession;
  view: SegmentView;
}

export function EditorHost({ session, view }: SegmentProps) {
  const elementRef = useRef<HTMLDivElement>(null);
  const editorRef = useRef<TargetEditor>(null);
  const { index, translator } = view.segment;
  const focusRequest = session.cursor.focusRequest.value;
  const rejection = session.rejections.value.get(index);

  useLayoutEffect(() => {
    const editor = new TargetEditor(elementRef.current!, { session, index, handleKeyDown: handleEditorKey });
    editorRef.current = editor;
    activeEditor.value = editor;
    editor.syncWithStore();
    return () => {
      if (activeEditor.peek() === editor) activeEditor.value = undefined;
      editor.destroy();
    };
  }, [session, index]);

  useLayoutEffect(() => {
    if (!editorRef.current!.syncWithStore()) return;
    const message = `Segment ${index + 1} now has the text that ${translator ?? "someone"} entered elsewhere.`;
    showNotice({ severity: "warning", message });
  }, [view.segment, view.status, view.pendingEntry?.blocker, rejection]);

  useLayoutEffect(() => {
    if (!focusRequest) return;
    editorRef.current!.focus(focusRequest);
    session.cursor.focusRequest.value = undefined;
  }, [focusRequest]);

  return <div ref={elementRef} class="editor" />;
}

export function MissingCodes({ view }: { view: SegmentView }) {
  const tokens = view.status === "locked" ? [] : findMissingCodes(view.segment, view.target);
  if (tokens.length === 0) return null;
  return (
    <p class="remark missing-codes">
      Missing:
      {tokens.map((token) => (
        <button
          type="button"
          aria-label={`Insert ${describeCode(token).name}`}
          onClick={() => runInEditor((editor) => editor.insertMissingCode(token))}
        >
          <CodeChip code={token} text={token.text} />
        </button>
      ))}
      <kbd>{COMMANDS.insertCode.shortcuts[0]}</kbd>
    </p>
  );
}

function ConflictCallout({ session, view }: SegmentProps) {
  const { target, target_codes: codes, target_lang: languageTag, translator, status } = view.segment;
  return (
    <div class="callout warning conflict" role="alert">
      <p>
        Your edit is not saved: <bdi>{translator ?? "someone"}</bdi> has{" "}
        {status === "confirmed" ? "confirmed" : "changed"} this segment elsewhere. Their text:
      </p>
      <SegmentText text={target} codes={codes} languageTag={languageTag} />
      <button type="button" onClick={() => session.resolveConflict(view, "local")}>
        Keep mine
      </button>
      <button type="button" onClick={() => session.resolveConflict(view, "remote")}>
        Take theirs
      </button>
    </div>
  );
}

/** Explains why the server has not accepted the segment's last edit. */
export function EditProblem({ session, view }: SegmentProps) {
  const blocker = view.pendingEntry?.blocker;
  const rejection = session.rejections.value.get(view.segment.index);
  if (blocker?.kind === "conflict") return <ConflictCallout session={session} view={view} />;
  if (!blocker && !rejection) return null;
  return (
    <div class="callout error" role="alert">
      <p>
        <MessageText message={blocker ? `Not saved: ${blocker.message}` : (rejection?.message ?? "")} />
      </p>
      {rejection?.can_force && <CommandButton command={COMMANDS.confirmAnyway} view={view} />}
    </div>
  );
}
