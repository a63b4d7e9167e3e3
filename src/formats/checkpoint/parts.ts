// A large model comes in numbered files, such as `model-00002-of-00005.safetensors`.

const NUMBERED = /^(.*?[-_.])(\d{1,6})([-_]of[-_]\d{1,6}\.(?:safetensors|gguf))$/i;

export interface Part {
  /** The same for every part of one model, and for no other file. */
  readonly set: string;
  readonly model: string;
  readonly number: number;
  readonly total: number;
  nameOf(number: number): string;
}

export function partNamed(name: string): Part | undefined {
  const match = NUMBERED.exec(name);
  if (!match) return undefined;
  const [, before, digits, after] = match;
  return {
    set: `${before}/${after}`,
    model: before.slice(0, -1),
    number: Number(digits),
    total: Number(/\d+/.exec(after)),
    nameOf: (number) => before + String(number).padStart(digits.startsWith("0") ? digits.length : 0, "0") + after,
  };
}
