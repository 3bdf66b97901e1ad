// A modal dialog. The browser traps the focus, closes it on Escape, and restores the focus.

import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";

interface DialogProps {
  title: string;
  /** Receives the `value` of the button that closed the dialog, or "". */
  onClose: (returnValue: string) => void;
  children: ComponentChildren;
}

export function Dialog({ title, onClose, children }: DialogProps) {
  const dialogRef = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => dialogRef.current?.showModal(), []);
  return (
    <dialog
      ref={dialogRef}
      aria-labelledby={titleId}
      onClose={(event) => onClose(event.currentTarget.returnValue)}
    >
      <form method="dialog">
        <h2 id={titleId}>{title}</h2>
        {children}
      </form>
    </dialog>
  );
}
