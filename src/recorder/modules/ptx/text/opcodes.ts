// Takes an opcode such as `ld.volatile.global.v2.u64` apart.
import { USE } from "../../module.js";
import type { StateSpace } from "./code.js";
import { bytesOfType } from "./declarations.js";

export interface Opcode {
  readonly text: string;
  readonly name: string;
  readonly modifiers: ReadonlySet<string>;
  readonly types: readonly string[];
  /** Of its last type, or of one lane of a vector. */
  readonly bytes: number;
  readonly lanes: number;
  /** Whether one of its types is a floating-point number or a predicate. */
  readonly isFloat: boolean;
  readonly spaces: readonly StateSpace[];
  /** `USE.signals` or 0. */
  readonly signals: number;
}

const SPACES = new Map<string, StateSpace>([
  ["global", "global"],
  ["const", "global"],
  ["shared", "shared"],
  ["local", "private"],
  ["param", "private"],
]);
const SIGNALLING = ["volatile", "relaxed", "acquire", "release", "mmio"];
const MOST_REMEMBERED = 4096;

/** Caches parsed opcodes: a module has millions of instructions, but only a few hundred different opcodes. */
export class Opcodes {
  private readonly known = new Map<string, Opcode>();

  read(text: string): Opcode {
    let opcode = this.known.get(text);
    if (!opcode) {
      if (this.known.size >= MOST_REMEMBERED) this.known.clear();
      // A slice of the module's text would keep all of that text alive.
      opcode = takeApart([...text].join(""));
      this.known.set(opcode.text, opcode);
    }
    return opcode;
  }
}

function takeApart(text: string): Opcode {
  const [name, ...parts] = text.split(".").map((part) => part.split("::")[0]);
  const types = parts.filter((part) => bytesOfType(part) > 0);
  return {
    text,
    name,
    modifiers: new Set(parts),
    types,
    bytes: bytesOfType(types.at(-1) ?? "b64"),
    lanes: Number(parts.find((part) => /^v\d$/.test(part))?.[1] ?? 1),
    isFloat: parts.includes("pred") || types.some((type) => type.includes("f")),
    spaces: parts.flatMap((part) => SPACES.get(part) ?? []),
    signals: SIGNALLING.some((part) => parts.includes(part)) ? USE.signals : 0,
  };
}
