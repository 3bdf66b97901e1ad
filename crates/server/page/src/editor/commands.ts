// The editor's commands. Its key bindings, its buttons and the shortcut list all come from this table.

import { signal } from "@preact/signals";
import type { SegmentView } from "../state/segment-view.ts";
import { findMissingCodes } from "../text/codes.ts";
import { matchesShortcut } from "./shortcuts.ts";
import type { TargetEditor } from "./target-editor.ts";

export interface Command {
  label: string;
  shortcuts: string[];
  /** Whether a held key repeats the command. */
  isRepeatable?: boolean;
  isEnabled?: (view: SegmentView) => boolean;
  run: (editor: TargetEditor, event?: KeyboardEvent) => void;
}

/** The editor of the active segment. */
export const activeEditor = signal<TargetEditor>();

function isEditable(view: SegmentView): boolean {
  return view.status !== "locked";
}

function createMoveCommand(label: string, shortcuts: string[], rowOffset: number): Command {
  return { label, shortcuts, isRepeatable: true, run: ({ session }) => session.cursor.moveByRows(rowOffset) };
}

export const COMMANDS = {
  confirm: {
    label: "Confirm",
    shortcuts: ["Enter", "Ctrl+Enter"],
    run: ({ session, segmentView }) => session.confirmSegment(segmentView),
  },
  confirmAnyway: {
    label: "Confirm anyway",
    shortcuts: ["Ctrl+Shift+Enter"],
    run: ({ session, segmentView }) => session.confirmSegment(segmentView, true),
  },
  unconfirm: {
    label: "Unconfirm",
    shortcuts: ["Ctrl+U"],
    isEnabled: ({ status, segment }) => status === "confirmed" || segment.confirmed_target !== undefined,
    run: ({ session, segmentView }) => session.unconfirmSegment(segmentView),
  },
  insertCode: {
    label: "Insert tag",
    shortcuts: ["F8", "Ctrl+,"],
    isEnabled: (view) => isEditable(view) && findMissingCodes(view.segment, view.target).length > 0,
    run: (editor) => editor.insertMissingCode(),
  },
  takeMatch: {
    label: "Use earlier post-edit",
    shortcuts: ["Ctrl+M"],
    isEnabled: isEditable,
    run(editor) {
      const match = editor.session.assistant.getHints(editor.segmentView.segment.index)?.match;
      if (match) editor.replaceTarget(match.post_edit, match.post_edit_codes ?? []);
    },
  },
  restoreInitial: {
    label: "Restore MT",
    shortcuts: ["Ctrl+O"],
    isEnabled: ({ segment, target }) => target !== segment.initial,
    run: (editor) => editor.replaceTarget(editor.segmentView.segment.initial),
  },
  copySource: {
    label: "Copy source",
    shortcuts: ["Ctrl+I"],
    isEnabled: isEditable,
    run: (editor) => editor.replaceTarget(editor.segmentView.segment.source),
  },
  undo: {
    label: "Undo",
    shortcuts: ["Ctrl+Z"],
    isRepeatable: true,
    run(editor, event) {
      const hasUndoneConfirmation = !event?.repeat && editor.session.undoConfirmation();
      if (!hasUndoneConfirmation) editor.undoEdit();
    },
  },
  redo: {
    label: "Redo",
    shortcuts: ["Ctrl+Y", "Ctrl+Shift+Z"],
    isRepeatable: true,
    run: (editor) => editor.redoEdit(),
  },
  insertLineBreak: {
    label: "Line break",
    shortcuts: ["Shift+Enter"],
    isRepeatable: true,
    run: (editor) => editor.insertText("\n"),
  },
  moveDown: createMoveCommand("Next segment", ["Alt+ArrowDown", "Ctrl+ArrowDown"], 1),
  moveUp: createMoveCommand("Previous segment", ["Alt+ArrowUp", "Ctrl+ArrowUp"], -1),
  movePageDown: createMoveCommand("10 segments down", ["PageDown"], 10),
  movePageUp: createMoveCommand("10 segments up", ["PageUp"], -10),
  moveToFirst: createMoveCommand("First segment", ["Alt+PageUp"], -Infinity),
  moveToLast: createMoveCommand("Last segment", ["Alt+PageDown"], Infinity),
} satisfies Record<string, Command>;

/** Runs the command that `event` selects, and returns whether there is one. */
export function handleEditorKey(event: KeyboardEvent): boolean {
  const editor = activeEditor.peek();
  const command = Object.values<Command>(COMMANDS).find(({ shortcuts }) => matchesShortcut(event, shortcuts));
  if (!editor || !command) return false;
  // A held Enter would confirm segments that nobody has read.
  const isSuppressed = event.repeat && !command.isRepeatable;
  if (!isSuppressed && command.isEnabled?.(editor.segmentView) !== false) command.run(editor, event);
  return true;
}

/** Runs `action` for a button, and returns the focus to the editor. */
export function runInEditor(action: (editor: TargetEditor) => void): void {
  const editor = activeEditor.peek();
  if (!editor) return;
  editor.focus();
  action(editor);
}
