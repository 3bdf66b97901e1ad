// The list of keyboard shortcuts.

import { COMMANDS } from "../../editor/commands.ts";
import { formatShortcut, JOB_SHORTCUTS } from "../../editor/shortcuts.ts";
import { Dialog } from "../dialog.tsx";

export function HelpDialog({ onClose }: { onClose: () => void }) {
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <dl class="shortcut-list">
        {Object.values({ ...COMMANDS, ...JOB_SHORTCUTS }).map(({ label, shortcuts }) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>
              {shortcuts.map((shortcut) => (
                <kbd key={shortcut}>{formatShortcut(shortcut)}</kbd>
              ))}
            </dd>
          </div>
        ))}
      </dl>
      <div class="button-row">
        <button>Close</button>
      </div>
    </Dialog>
  );
}
