// Keyboard shortcuts, written as "Ctrl+Shift+Z". Command counts as Ctrl.

/** The shortcuts that work anywhere in a job. */
export const JOB_SHORTCUTS = {
  search: { label: "Search", shortcuts: ["Ctrl+F"] },
  focusEditor: { label: "Return to the segment", shortcuts: ["Escape"] },
  download: { label: "Download", shortcuts: ["Ctrl+S"] },
  showHelp: { label: "Keyboard shortcuts", shortcuts: ["F1"] },
};

export function matchesShortcut(event: KeyboardEvent, shortcuts: string[]): boolean {
  // On a layout without Latin letters, such as Arabic or Russian, the physical key gives the letter.
  const isNonLatinLetter = /^\P{ASCII}+$/u.test(event.key) && event.code.startsWith("Key");
  const key = isNonLatinLetter ? event.code.slice("Key".length) : event.key;
  const parts = [
    (event.ctrlKey || event.metaKey) && "Ctrl",
    event.altKey && "Alt",
    event.shiftKey && "Shift",
    key.length === 1 ? key.toUpperCase() : key,
  ];
  return shortcuts.includes(parts.filter(Boolean).join("+"));
}

export function formatShortcut(shortcut: string): string {
  return shortcut.replace("ArrowDown", "↓").replace("ArrowUp", "↑");
}
