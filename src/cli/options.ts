import { InputError, parseSize, quote, requirePowerOfTwo } from "../core/support/index.js";

/** A Commander parser whose error names the flag. */
export function parsedOption<Value>(flag: string, parse: (text: string) => Value): (text: string) => Value {
  return (text) => {
    try {
      return parse(text);
    } catch (error) {
      throw error instanceof InputError ? new InputError(`${flag}: ${error.message}`) : error;
    }
  };
}

export function sizeOption(flag: string): (text: string) => number {
  return parsedOption(flag, parseSize);
}

export function alignOption(text: string): number {
  const align = sizeOption("--align")(text);
  requirePowerOfTwo("--align", align);
  return align;
}

/** A Commander parser for a whole number. */
export function integerOption(flag: string, min = 0, max = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    const value = /^-?\d+$/.test(text.trim()) ? Number(text) : NaN;
    if (value >= min && value <= max) return value;
    throw new InputError(`${flag} takes a whole number from ${min} to ${max}, not ${quote(text)}.`);
  };
}

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** Gives milliseconds. A bare number is seconds. */
export function parseTime(text: string): number {
  const [, amount, unit = "s"] = /^(\d+(?:\.\d+)?) ?(ms|s|m|h)?$/.exec(text.trim()) ?? [];
  const milliseconds = Math.ceil(Number(amount) * UNIT_MS[unit]);
  if (milliseconds > 0 && Number.isSafeInteger(milliseconds)) return milliseconds;
  throw new InputError(`--time takes a length of time, such as 30s, 10m or 2h, not ${quote(text)}.`);
}

/** People count shards from 1, as test runners do. The result counts from 0. */
export function parseShard(text: string): { index: number; count: number } {
  const [, place, count] = (/^(\d+)\/(\d+)$/.exec(text.trim()) ?? []).map(Number);
  if (place >= 1 && place <= count && Number.isSafeInteger(count)) return { index: place - 1, count };
  throw new InputError(`--shard takes I/N, with I from 1 to N, such as 1/4, not ${quote(text)}.`);
}

export function parseBatches(text: string): [number, number] {
  const [, first, second] = (/^(\d{1,9})\s*[,\s]\s*(\d{1,9})$/.exec(text.trim()) ?? []).map(Number);
  if (first >= 1 && second >= 1) return [first, second];
  throw new InputError(`--batches takes the batch of each run, such as 2,4, not ${quote(text)}.`);
}
