// Buttons for the editor's commands.

import { type Command, COMMANDS, runInEditor } from "../../editor/commands.ts";
import type { JobSession } from "../../state/job-session.ts";
import type { SegmentView } from "../../state/segment-view.ts";

interface CommandButtonProps {
  command: Command;
  view: SegmentView | undefined;
  label?: string;
  isPrimary?: boolean;
}

export function CommandButton({ command, view, label = command.label, isPrimary }: CommandButtonProps) {
  const shortcut = command.shortcuts[0]!;
  return (
    <button
      type="button"
      class={isPrimary ? "primary" : undefined}
      disabled={!view || command.isEnabled?.(view) === false}
      title={shortcut}
      aria-keyshortcuts={shortcut.replace("Ctrl", "Control")}
      // Keeps the editor's focus, and with it a tablet's keyboard.
      onMouseDown={(event) => event.preventDefault()}
      onClick={() => runInEditor(command.run)}
    >
      {label} <kbd aria-hidden="true">{shortcut}</kbd>
    </button>
  );
}

export function CommandBar({ session, onShowHelp }: { session: JobSession; onShowHelp: () => void }) {
  const view = session.cursor.activeView.value;
  const restoreLabel = !view || view.segment.origin === "mt" ? undefined : "Restore original";
  return (
    <div class="command-bar" role="group" aria-label="Segment commands">
      <CommandButton command={COMMANDS.confirm} view={view} isPrimary />
      <CommandButton command={COMMANDS.unconfirm} view={view} />
      <CommandButton command={COMMANDS.undo} view={view} />
      <CommandButton command={COMMANDS.restoreInitial} view={view} label={restoreLabel} />
      <CommandButton command={COMMANDS.copySource} view={view} />
      <CommandButton command={COMMANDS.insertCode} view={view} />
      <button type="button" class="help-button" aria-keyshortcuts="F1" onClick={onShowHelp}>
        Shortcuts <kbd aria-hidden="true">F1</kbd>
      </button>
    </div>
  );
}
