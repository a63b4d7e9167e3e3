import { bytesOf, decode, encode } from "../../core/dtypes/convert.js";
import { type Dtype, isDtype } from "../../core/dtypes/dtypes.js";
import { checkOptions, describeValue, InputError } from "../../core/support/index.js";
import type { LaunchParameter } from "../backend.js";
import { DeviceBuffer } from "../memory/buffer.js";
import type { Runtime } from "../session/runtime.js";
import { entryCount } from "./call.js";
import type { BufferUse } from "./kernel-types.js";
import { type Operand, operandOf, PART_KEYS } from "./operands.js";

const USES: readonly string[] = ["read", "write", "update", "atomic"] satisfies BufferUse[];

export const isUse = (key: string): key is BufferUse => USES.includes(key);

export interface BufferArgument {
  readonly use: BufferUse;
  readonly operand: Operand;
  /** The index of the buffer's first entry in the op's list for its use. An `update` is indexed in `writes`. */
  readonly index: number;
}

export interface ValueArgument {
  readonly type: Dtype | "bytes";
  readonly bytes: Uint8Array;
}

export type Argument = BufferArgument | ValueArgument;

/** The value that the kernel receives. A struct's bytes are copied, since a kernel takes them by value. */
export const valueOf = ({ type, bytes }: ValueArgument): number | bigint | Uint8Array =>
  type === "bytes" ? bytes.slice() : decode(bytes, type)[0];

/** The arguments of one launch, sorted into the op's lists and the driver's parameters. */
export class KernelArguments {
  readonly reads: Operand[] = [];
  readonly writes: Operand[] = [];
  readonly atomics: Operand[] = [];
  readonly inOrder: Argument[] = [];
  private readonly entries = { reads: 0, writes: 0, atomics: 0 };

  constructor(
    private readonly runtime: Runtime,
    list: readonly unknown[],
  ) {
    for (const given of list) {
      const isPlain = typeof given === "object" && given !== null && !(given instanceof DeviceBuffer);
      const argument = isPlain && this.argumentOf(given as Record<string, unknown>);
      if (!argument) {
        throw new InputError(
          `Argument ${this.inOrder.length + 1} must say what it is, such as { read: buffer }, { write: buffer }, ` +
            `{ update: buffer }, { atomic: buffer }, { u32: 5 } or { bytes: array }. It is ${describeValue(given)}.`,
        );
      }
      this.inOrder.push(argument);
    }
  }

  /** Enters a buffer in the op's lists. */
  declare(use: BufferUse, buffer: unknown, parts: Record<string, unknown> = {}): BufferArgument {
    const operand = operandOf(this.runtime.own<DeviceBuffer>("a buffer", buffer, DeviceBuffer), parts);
    if (use === "update") this.enter("reads", operand);
    return {
      use,
      operand,
      index: this.enter(use === "read" ? "reads" : use === "atomic" ? "atomics" : "writes", operand),
    };
  }

  /** Call this after declaring all buffers: a command lists atomics after its writes, which shifts their indices. */
  parameters(): LaunchParameter[] {
    return this.inOrder.map((argument) => {
      if ("bytes" in argument) return argument.bytes;
      const { use, index } = argument;
      return {
        list: use === "read" ? "reads" : "writes",
        index: use === "atomic" ? this.entries.writes + index : index,
      };
    });
  }

  private enter(list: "reads" | "writes" | "atomics", operand: Operand): number {
    const index = this.entries[list];
    this[list].push(operand);
    this.entries[list] += entryCount(operand);
    return index;
  }

  private argumentOf(given: Record<string, unknown>): Argument | undefined {
    const keys = Object.keys(given);
    const [use, secondUse] = keys.filter(isUse);
    if (use && !secondUse) {
      if (keys.length > 1) checkOptions(`Argument ${this.inOrder.length + 1}`, given, [use, ...PART_KEYS]);
      return this.declare(use, given[use], given);
    }
    if (keys.length !== 1) return undefined;
    const [type] = keys;
    const value = given[type];
    if (isDtype(type)) return { type, bytes: encode([value as number], type) };
    const isStruct = type === "bytes" && ArrayBuffer.isView(value) && value.byteLength > 0;
    return isStruct ? { type, bytes: new Uint8Array(bytesOf(value)) } : undefined;
  }
}
