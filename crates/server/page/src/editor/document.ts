// A target as a ProseMirror document: text, with an atomic node for each code.

import { Fragment, type Node, Schema } from "prosemirror-model";
import type { Code } from "../api/types.ts";
import { type CodeToken, describeCode } from "../text/codes.ts";
import { splitRuns } from "../text/highlights.ts";

export const schema = new Schema({
  nodes: {
    doc: { content: "inline*", whitespace: "pre" },
    text: { group: "inline" },
    code: {
      group: "inline",
      inline: true,
      atom: true,
      selectable: false,
      attrs: { text: {}, kind: {}, label: {} },
      leafText: (node) => (node.attrs as CodeToken).text,
      toDOM(node) {
        const token = node.attrs as CodeToken;
        const { caption, name } = describeCode(token);
        const attributes = {
          class: `code ${token.kind}`,
          role: "img",
          "aria-label": name,
          title: token.text,
        };
        return ["span", attributes, ["bdi", { dir: "ltr" }, caption]];
      },
    },
    // ProseMirror reads a carriage return in the DOM as a line feed, so it is not stored as text.
    carriageReturn: {
      group: "inline",
      inline: true,
      selectable: false,
      leafText: () => "\r",
      toDOM: () => ["span", { class: "carriage-return", title: "Carriage return" }],
    },
  },
});

export function createCodeNode(token: CodeToken): Node {
  return schema.nodes.code.create(token);
}

export function parseContent(text: string, codes: Code[]): Fragment {
  const nodes = splitRuns(text, codes, []).flatMap(({ text, code }) => {
    if (code) return createCodeNode({ ...code, text });
    const parts = text.split(/(\r)/).filter(Boolean);
    return parts.map((part) => (part === "\r" ? schema.nodes.carriageReturn.create() : schema.text(part)));
  });
  return Fragment.from(nodes);
}

export function serializeContent(content: Fragment): string {
  return content.textBetween(0, content.size);
}

/** Converts a text offset to a document position. An offset inside a code is rounded to its `side`. */
export function convertOffset(content: Fragment, offset: number, side: "start" | "end"): number {
  let position = 0;
  let remainingLength = offset;
  for (const node of content.content) {
    const { length } = node.textContent;
    if (remainingLength < length) {
      if (node.isText) return position + remainingLength;
      return position + Number(side === "end" && remainingLength > 0);
    }
    position += node.nodeSize;
    remainingLength -= length;
  }
  return position;
}
