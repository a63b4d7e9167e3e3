import { formatSize, InputError, LimitError, quote } from "../../core/support/index.js";
import type { ChunkParser } from "../pickle/feed.js";
import { EventFields } from "./event-fields.js";
import { CLOSE_DICT, CLOSE_LIST, COLON, COMMA, INCOMPLETE, OPEN_DICT, OPEN_LIST, QUOTE, SPACE } from "./tokens.js";
import { endOfString, endOfWord, textBetween } from "./tokens.js";

const MAX_EVENT_BYTES = 2 ** 24;
const EVENTS_KEY = '"traceEvents"';

/** Finds the events of a Chrome trace, in its `traceEvents` or in a bare list, and hands them over one by one. */
export class ChromeTraceParser implements ChunkParser {
  done = false;
  neededBytes = 0;
  private started = false;
  private depth = 0;
  private inEvents = false;
  private afterEventsKey = false;
  private readonly fields = new EventFields();

  constructor(private readonly take: (event: EventFields) => void) {}

  parse(bytes: Uint8Array, last: boolean): number {
    this.neededBytes = 0;
    for (let at = 0; at < bytes.length;) {
      const next = this.step(bytes, at);
      if (next === INCOMPLETE) {
        if (bytes.length - at > MAX_EVENT_BYTES)
          throw new LimitError(`An event or a string is over the limit of ${formatSize(MAX_EVENT_BYTES)}.`);
        // Waiting for twice as much keeps a long event from being scanned once for each chunk.
        this.neededBytes = 2 * (bytes.length - at);
        return at;
      }
      at = next;
    }
    this.done = last && this.started && this.depth === 0;
    return bytes.length;
  }

  private step(bytes: Uint8Array, at: number): number {
    const byte = bytes[at];
    if (byte <= SPACE || byte === COMMA) return at + 1;
    if (this.inEvents) return this.stepInEvents(bytes, at);
    if (this.started && this.depth === 0) throw damagedAt(bytes, at, "more follows its end");
    if (byte === OPEN_DICT || byte === OPEN_LIST) {
      this.inEvents = byte === OPEN_LIST && (this.afterEventsKey || !this.started);
      [this.started, this.afterEventsKey] = [true, false];
      this.depth++;
    } else if (byte === CLOSE_DICT || byte === CLOSE_LIST) {
      this.depth--;
    } else if (byte !== COLON) {
      const end = byte === QUOTE ? endOfString(bytes, at) : endOfWord(bytes, at);
      this.afterEventsKey =
        this.depth === 1 && end - at === EVENTS_KEY.length && textBetween(bytes, at, end) === EVENTS_KEY;
      return end;
    }
    return at + 1;
  }

  private stepInEvents(bytes: Uint8Array, at: number): number {
    if (bytes[at] === CLOSE_LIST) {
      this.inEvents = false;
      this.depth--;
      return at + 1;
    }
    if (bytes[at] !== OPEN_DICT) throw damagedAt(bytes, at, "an event should start");
    const end = this.fields.read(bytes, at);
    if (end !== INCOMPLETE) this.take(this.fields);
    return end;
  }
}

function damagedAt(bytes: Uint8Array, at: number, where: string): InputError {
  const text = quote(textBetween(bytes, at, at + 20));
  return new InputError(`The profiler trace is damaged at ${text}, where ${where}. Export it again.`);
}
