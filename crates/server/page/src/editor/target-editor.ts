// The editor of the active segment's target.

import { untracked } from "@preact/signals";
import { closeHistory, history, redo, undo, undoDepth } from "prosemirror-history";
import { Slice } from "prosemirror-model";
import { EditorState, TextSelection, type Transaction } from "prosemirror-state";
import { EditorView } from "prosemirror-view";
import type { Code } from "../api/types.ts";
import type { JobSession } from "../state/job-session.ts";
import type { FocusRequest } from "../state/segment-cursor.ts";
import type { SegmentView } from "../state/segment-view.ts";
import { getTargetHighlights } from "../state/target-highlights.ts";
import { type CodeToken, findCodes, findMissingCodes } from "../text/codes.ts";
import { getLanguageAttributes } from "../text/direction.ts";
import { createCodeNode, parseContent, schema, serializeContent } from "./document.ts";
import { createHighlightPlugin, refreshHighlights } from "./highlight-plugin.ts";

/** Marks a transaction that displays a text from the server, and so is not an edit. */
const REMOTE_CHANGE = "remoteChange";

/** The states of the segments that were edited, so that each keeps its undo history. */
const savedStates = new WeakMap<JobSession, Map<number, EditorState>>();

export interface EditorOptions {
  session: JobSession;
  index: number;
  /** Returns true if it has handled the event. */
  handleKeyDown: (event: KeyboardEvent) => boolean;
}

/**
 * Inserts typed text by a transaction. In place of a highlight, Chromium itself would insert an
 * inline style, which the Content Security Policy forbids.
 */
function insertTypedText(editorView: EditorView, event: InputEvent): void {
  const [range] = event.getTargetRanges();
  if (event.inputType !== "insertText" || !event.data || !range || !event.cancelable || editorView.composing)
    return;
  event.preventDefault();
  const from = editorView.posAtDOM(range.startContainer, range.startOffset);
  const to = editorView.posAtDOM(range.endContainer, range.endOffset);
  const { tr: transaction, doc } = editorView.state;
  transaction.setSelection(TextSelection.create(doc, from, to)).insertText(event.data);
  editorView.dispatch(transaction.scrollIntoView());
}

export class TargetEditor {
  readonly session: JobSession;
  readonly #index: number;
  readonly #editorView: EditorView;

  constructor(element: HTMLElement, { session, index, handleKeyDown }: EditorOptions) {
    this.session = session;
    this.#index = index;
    const { segment, status } = this.segmentView;
    const isLocked = status === "locked";
    this.#editorView = new EditorView(element, {
      state: savedStates.get(session)?.get(index) ?? this.#createState(),
      editable: () => !isLocked,
      attributes: {
        ...getLanguageAttributes(segment.target_lang),
        class: "segment-text",
        role: "textbox",
        tabindex: "0",
        "aria-multiline": "true",
        "aria-readonly": String(isLocked),
        "aria-label": `Translation of segment ${index + 1}`,
        "aria-describedby": "active-source active-status active-remarks",
      },
      dispatchTransaction: (transaction) => this.#applyTransaction(transaction),
      // Enter also ends an IME composition.
      handleKeyDown: (_, event) => !event.isComposing && handleKeyDown(event),
      handleDOMEvents: {
        keydown(_, event) {
          session.timer.recordActivity();
          // ProseMirror calls handleKeyDown only if the view is editable.
          if (isLocked && handleKeyDown(event)) event.preventDefault();
        },
        beforeinput: insertTypedText,
        focus: () => session.timer.recordActivity(),
        blur: () => session.timer.pause(),
      },
      // The clipboard holds the serialized text, so codes survive copying, and foreign HTML is dropped.
      clipboardTextSerializer: (slice) => serializeContent(slice.content),
      handlePaste: (_, event) => {
        this.insertText(event.clipboardData?.getData("text/plain") ?? "");
        return true;
      },
      handleDrop: (editorView) => !editorView.dragging,
    });
  }

  get segmentView(): SegmentView {
    return untracked(() => this.session.store.getView(this.#index)!);
  }

  destroy(): void {
    const states = savedStates.get(this.session) ?? new Map<number, EditorState>();
    savedStates.set(this.session, states);
    if (undoDepth(this.#editorView.state) > 0) states.set(this.#index, this.#editorView.state);
    else states.delete(this.#index);
    this.#editorView.destroy();
  }

  focus({ clickPoint }: FocusRequest = {}): void {
    const { state } = this.#editorView;
    const position = clickPoint && this.#editorView.posAtCoords(clickPoint)?.pos;
    if (position !== undefined) {
      this.#editorView.dispatch(state.tr.setSelection(TextSelection.create(state.doc, position)));
    }
    if (this.#editorView.editable) this.#editorView.focus();
    else this.#editorView.dom.focus({ preventScroll: true });
  }

  /** Displays the store's target and error spans. Returns whether someone else has changed the target. */
  syncWithStore(): boolean {
    const { target } = this.segmentView;
    const hasChanged = target !== serializeContent(this.#editorView.state.doc.content);
    if (hasChanged) this.#editorView.dispatch(this.#createReplacement(target).setMeta(REMOTE_CHANGE, true));
    else refreshHighlights(this.#editorView);
    return hasChanged;
  }

  /** Returns whether there was an edit to undo. */
  undoEdit(): boolean {
    return undo(this.#editorView.state, this.#editorView.dispatch);
  }

  redoEdit(): void {
    redo(this.#editorView.state, this.#editorView.dispatch);
  }

  replaceTarget(text: string, codes?: Code[]): void {
    this.#dispatchUndoStep(this.#createReplacement(text, codes));
  }

  /** Replaces the selection. Control characters, which XML cannot hold, become spaces. */
  insertText(text: string): void {
    const cleanText = text.replace(/\r\n?/g, "\n").replace(/[^\P{Cc}\t\n]/gu, " ");
    if (cleanText === "") return;
    const content = parseContent(cleanText, findCodes(this.segmentView.segment, cleanText));
    this.#dispatchUndoStep(this.#editorView.state.tr.replaceSelection(new Slice(content, 0, 0)));
  }

  /** Inserts `token`, by default the first missing code. A missing pair encloses the selection. */
  insertMissingCode(token?: CodeToken): void {
    const { segment, target } = this.segmentView;
    const missingTokens = findMissingCodes(segment, target);
    const insertedToken = token ?? missingTokens[0];
    if (!insertedToken) return;
    const { tr: transaction, selection } = this.#editorView.state;
    const closingToken = missingTokens.find(
      ({ kind, label }) => kind === "close" && label === insertedToken.label,
    );
    if (insertedToken.kind === "open" && closingToken && !selection.empty) {
      transaction.insert(selection.to, createCodeNode(closingToken));
      transaction.insert(selection.from, createCodeNode(insertedToken));
      transaction.setSelection(TextSelection.create(transaction.doc, selection.to + 2));
    } else {
      transaction.replaceSelectionWith(createCodeNode(insertedToken));
    }
    this.#dispatchUndoStep(transaction);
  }

  #createState(): EditorState {
    const { segment, target } = this.segmentView;
    const getHighlights = (text: string) => getTargetHighlights(this.session, this.segmentView, text);
    return EditorState.create({
      doc: schema.node("doc", null, parseContent(target, findCodes(segment, target))),
      plugins: [history(), createHighlightPlugin(getHighlights)],
    });
  }

  #createReplacement(text: string, codes = findCodes(this.segmentView.segment, text)): Transaction {
    const { tr: transaction, doc } = this.#editorView.state;
    transaction.replaceWith(0, doc.content.size, parseContent(text, codes));
    return transaction.setSelection(TextSelection.atEnd(transaction.doc));
  }

  /** Applies `transaction` as an undo step of its own, separate from the typing around it. */
  #dispatchUndoStep(transaction: Transaction): void {
    if (!this.#editorView.editable) return;
    this.#editorView.dispatch(closeHistory(transaction));
    this.#editorView.dispatch(closeHistory(this.#editorView.state.tr));
  }

  #applyTransaction(transaction: Transaction): void {
    this.#editorView.updateState(this.#editorView.state.apply(transaction));
    if (!transaction.docChanged || transaction.getMeta(REMOTE_CHANGE)) return;
    const target = serializeContent(transaction.doc.content).toWellFormed();
    if (target !== this.segmentView.target) this.session.saveDraft(this.segmentView, target);
  }
}
