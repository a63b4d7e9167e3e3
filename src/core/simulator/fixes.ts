// What to do about a finding, as data. Each kind of user hears it in the words that they write.
import { quote } from "../support/index.js";

/** Plain text is advice that is the same for everyone. */
export type Fix =
  | string
  | { readonly kind: "sync"; readonly lines: readonly [number, number]; readonly stream: string }
  | {
      readonly kind: "hand-over";
      readonly lines: readonly [number, number];
      readonly from: string;
      readonly to: string;
    }
  | { readonly kind: "join"; readonly from: string; readonly to: string }
  | { readonly kind: "free"; readonly name: string }
  | { readonly kind: "shorten" | "match-lengths" };

export interface Voice {
  sync(stream: string): string;
  record(event: string, stream: string): string;
  wait(event: string, stream: string): string;
  /** A whole sentence, as are the next two. */
  free(name: string): string;
  readonly shorten: string;
  readonly matchLengths: string;
  /** Follows the name of a leak. */
  readonly leaked: string;
}

export const PLAN_VOICE: Voice = {
  sync: (stream) => `{"op":"sync","stream":${quote(stream)}}`,
  record: (event, stream) => `{"op":"record","event":"${event}","stream":${quote(stream)}}`,
  wait: (event, stream) => `{"op":"wait","event":"${event}","stream":${quote(stream)}}`,
  free: (name) => `Add {"op":"free","id":${quote(name)}}.`,
  shorten: "Offsets and lengths count bytes, not elements. Shorten the range, or make the buffer larger.",
  matchLengths: `Give "bytes", or make both ends equally long.`,
  leaked: "is still live at the end",
};

const unordered = ([first, second]: readonly number[]): string => `Nothing orders line ${first} before line ${second}.`;

export function spell(fix: Fix, voice: Voice): string {
  if (typeof fix === "string") return fix;
  switch (fix.kind) {
    case "sync":
      return `${unordered(fix.lines)} Add ${voice.sync(fix.stream)} between them.`;
    case "hand-over":
      return `${unordered(fix.lines)} Between them, add ${voice.record("done", fix.from)} and ${voice.wait("done", fix.to)}.`;
    case "join":
      return `Before this line, add ${voice.record("join", fix.from)} and ${voice.wait("join", fix.to)}.`;
    case "free":
      return voice.free(fix.name);
    case "shorten":
      return voice.shorten;
    case "match-lengths":
      return voice.matchLengths;
  }
}
