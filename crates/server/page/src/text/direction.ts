// The language and direction attributes of a text.

/** Intl.Locale.getTextInfo would replace this list, but Firefox lacks it. */
const RIGHT_TO_LEFT_SCRIPTS = [
  "Adlm",
  "Arab",
  "Aran",
  "Hebr",
  "Mand",
  "Nkoo",
  "Rohg",
  "Samr",
  "Syrc",
  "Thaa",
];

export interface LanguageAttributes {
  lang: string;
  dir: "ltr" | "rtl" | "auto";
}

const cachedAttributes = new Map<string, LanguageAttributes>();

function findScript(languageTag: string): string | undefined {
  try {
    const locale = new Intl.Locale(languageTag);
    return languageTag === "und" ? undefined : locale.maximize().script;
  } catch {
    return undefined;
  }
}

/** The direction follows the language, since a translation can start with a word in another script. */
export function getLanguageAttributes(languageTag = ""): LanguageAttributes {
  let attributes = cachedAttributes.get(languageTag);
  if (!attributes) {
    const lang = languageTag.replaceAll("_", "-");
    const script = findScript(lang);
    attributes = { lang, dir: !script ? "auto" : RIGHT_TO_LEFT_SCRIPTS.includes(script) ? "rtl" : "ltr" };
    cachedAttributes.set(languageTag, attributes);
  }
  return attributes;
}
