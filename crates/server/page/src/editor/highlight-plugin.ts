// Draws error spans in the editor.

import type { Node } from "prosemirror-model";
import { Plugin, PluginKey } from "prosemirror-state";
import { Decoration, DecorationSet, type EditorView } from "prosemirror-view";
import type { Highlight } from "../text/highlights.ts";
import { convertOffset, serializeContent } from "./document.ts";

const pluginKey = new PluginKey<DecorationSet>("highlights");

export function createHighlightPlugin(getHighlights: (text: string) => Highlight[]): Plugin {
  const createDecorations = (doc: Node) => {
    const decorations = getHighlights(serializeContent(doc.content)).map(({ start, end, kind, title }) => {
      const from = convertOffset(doc.content, start, "start");
      const to = convertOffset(doc.content, end, "end");
      return Decoration.inline(from, to, { nodeName: "mark", class: kind, title });
    });
    return DecorationSet.create(doc, decorations);
  };
  return new Plugin({
    key: pluginKey,
    state: {
      init: (_, { doc }) => createDecorations(doc),
      apply(transaction, decorations) {
        // Replacing the DOM around an IME composition would end it.
        if (transaction.getMeta("composition")) return decorations.map(transaction.mapping, transaction.doc);
        const isStale = transaction.docChanged || transaction.getMeta(pluginKey) === true;
        return isStale ? createDecorations(transaction.doc) : decorations;
      },
    },
    props: { decorations: (state) => pluginKey.getState(state) },
  });
}

export function refreshHighlights(editorView: EditorView): void {
  if (!editorView.composing) editorView.dispatch(editorView.state.tr.setMeta(pluginKey, true));
}
