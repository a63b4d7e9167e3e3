export function isJsonObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * Shows `visit` each character of JSON text that is outside a string, until it gives false. `JSON.parse` cannot be
 * stopped once it has started, so a reader counts what it would build beforehand.
 */
export function scanJson(text: string, visit: (character: string, at: number) => false | void): void {
  for (let at = 0; at < text.length; at++) {
    if (text[at] === '"') {
      for (at++; at < text.length && text[at] !== '"'; at++) if (text[at] === "\\") at++;
    } else if (visit(text[at], at) === false) return;
  }
}
