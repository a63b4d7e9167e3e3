import { SequenceTable } from "../pickle/sequence-table.js";
import { CLOSE_DICT, CLOSE_LIST, COLON, COMMA, INCOMPLETE, OPEN_DICT, OPEN_LIST, QUOTE, SPACE } from "./tokens.js";
import { endOfString, endOfWord, numberBetween, skipSpace, textBetween } from "./tokens.js";

const OWN_KEYS = ["ph", "cat", "name", "pid", "tid", "ts", "dur", "args"] as const;
const MEMORY_KEYS = ["Device Type", "Device Id", "Addr", "Bytes", "Total Allocated", "Total Reserved"] as const;
const KEYS = [...OWN_KEYS, ...MEMORY_KEYS, "External id", "external id", "stream"] as const;

/** The fields that are read: an event's own, and then those of its `args`. */
export const Field = Object.fromEntries(KEYS.map((key, id) => [key, id])) as Record<(typeof KEYS)[number], number>;

const NO_FIELD = -1;
const SPELLINGS = KEYS.map((key) => new TextEncoder().encode(key));
const FIELDS_BY_LENGTH: number[][] = [];
SPELLINGS.forEach(({ length }, field) => (FIELDS_BY_LENGTH[length] ??= []).push(field));

function fieldNamed(bytes: Uint8Array, from: number, to: number): number {
  const fields = to - from < FIELDS_BY_LENGTH.length ? FIELDS_BY_LENGTH[to - from] : undefined;
  for (let index = 0; fields !== undefined && index < fields.length; index++) {
    const spelling = SPELLINGS[fields[index]];
    let same = 0;
    while (same < spelling.length && spelling[same] === bytes[from + same]) same++;
    if (same === spelling.length) return fields[index];
  }
  return NO_FIELD;
}

/** Where the fields of the latest event lie in the input. Most events are dropped before any field is decoded. */
export class EventFields {
  private bytes: Uint8Array = new Uint8Array(0);
  private readonly starts = new Int32Array(KEYS.length);
  private readonly ends = new Int32Array(KEYS.length);
  private readonly strings = new SequenceTable<Uint8Array>(new Uint8Array(2 ** 16), "name", 2 ** 22, 2 ** 29);

  /** Reads the event that opens at `at`, and gives the position after it. */
  read(bytes: Uint8Array, at: number): number {
    const { starts, ends } = this;
    this.bytes = bytes;
    for (let field = 0; field < ends.length; field++) starts[field] = ends[field] = 0;
    let depth = 0;
    let field = NO_FIELD;
    let inArgs = false;
    while (at < bytes.length) {
      const byte = bytes[at];
      if (byte <= SPACE || byte === COLON) {
        at++;
      } else if (byte === COMMA) {
        field = NO_FIELD;
        at++;
      } else if (byte === OPEN_DICT || byte === OPEN_LIST) {
        if (++depth === 2) inArgs = field === Field.args;
        field = NO_FIELD;
        at++;
      } else if (byte === CLOSE_DICT || byte === CLOSE_LIST) {
        at++;
        if (--depth === 0) return at;
      } else {
        const quotes = byte === QUOTE ? 1 : 0;
        const end = quotes ? endOfString(bytes, at) : endOfWord(bytes, at);
        if (end === INCOMPLETE) return INCOMPLETE;
        if (field !== NO_FIELD) {
          starts[field] = at + quotes;
          ends[field] = end - quotes;
          field = NO_FIELD;
        } else if ((depth === 1 || (depth === 2 && inArgs)) && bytes[skipSpace(bytes, end)] === COLON) {
          const named = fieldNamed(bytes, at + quotes, end - quotes);
          if (named < OWN_KEYS.length === (depth === 1)) field = named;
        }
        at = end;
      }
    }
    return INCOMPLETE;
  }

  has(field: number): boolean {
    return this.ends[field] > 0;
  }

  number(field: number): number {
    return numberBetween(this.bytes, this.starts[field], this.ends[field]);
  }

  text(field: number): string {
    return textBetween(this.bytes, this.starts[field], this.ends[field]);
  }

  /** `prefix` is ASCII. */
  startsWith(field: number, prefix: string): boolean {
    let same = 0;
    while (same < prefix.length && this.bytes[this.starts[field] + same] === prefix.charCodeAt(same)) same++;
    return same === prefix.length;
  }

  /** A small number that is the same for the same text, whether or not that stands in quotes. */
  idOf(field: number): number {
    return this.strings.idOf(this.bytes, this.starts[field], this.ends[field]);
  }
}
