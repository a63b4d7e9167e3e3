import { bytesOf, decode, encode } from "../../core/dtypes/convert.js";
import { type Dtype, type HostArray, isDtype } from "../../core/dtypes/dtypes.js";
import { describeValue, InputError } from "../../core/support/index.js";
import type { LaunchParameter } from "../backend.js";
import { DeviceBuffer } from "../memory/buffer.js";
import type { Runtime } from "../session/runtime.js";

type OneOf<Keys extends string, Value> = { [Key in Keys]: Record<Key, Value> }[Keys];

/** `{ read: x }`, `{ write: y }` or `{ update: y }` for a buffer; `{ u32: n }` for a value; `{ bytes }` for a struct. */
export type KernelArgument =
  OneOf<"read" | "write" | "update", DeviceBuffer> | OneOf<Dtype | "u64", number | bigint> | { bytes: ArrayBufferView };

export type TwinArgument = number | bigint | HostArray;

/** The arguments of one launch, sorted into the op's lists and the driver's parameters. */
export class KernelArguments {
  readonly reads: DeviceBuffer[] = [];
  readonly writes: DeviceBuffer[] = [];
  readonly parameters: LaunchParameter[] = [];
  /** By parameter, the value as the kernel gets it. A buffer has none. */
  readonly values: TwinArgument[] = [];

  constructor(
    private readonly runtime: Runtime,
    list: readonly KernelArgument[],
  ) {
    for (const argument of list) {
      const isPlain = typeof argument === "object" && argument !== null && !(argument instanceof DeviceBuffer);
      const entries = isPlain ? Object.entries(argument) : [];
      if (entries.length !== 1 || !this.add(...entries[0])) {
        throw new InputError(
          `Argument ${this.parameters.length + 1} must say what it is, such as { read: buffer }, { write: buffer }, ` +
            `{ update: buffer }, { u32: 5 } or { bytes: array }. It is ${describeValue(argument)}.`,
        );
      }
    }
  }

  /** Enters a buffer in one of the lists, and gives its place. */
  declare(list: "reads" | "writes", buffer: unknown): LaunchParameter {
    return { list, index: this[list].push(this.runtime.own<DeviceBuffer>("a buffer", buffer, DeviceBuffer)) - 1 };
  }

  private add(key: string, value: unknown): boolean {
    if (key === "update") this.declare("reads", value);
    if (key === "read") this.parameters.push(this.declare("reads", value));
    else if (key === "write" || key === "update") this.parameters.push(this.declare("writes", value));
    else if (key === "bytes" && ArrayBuffer.isView(value) && value.byteLength > 0) {
      const bytes = new Uint8Array(bytesOf(value));
      this.addValue(bytes, bytes);
    } else if (key === "u64" && isUnsigned(value))
      this.addValue(bytesOf(BigUint64Array.of(BigInt(value))), BigInt(value));
    else if (isDtype(key)) {
      const bytes = encode([value as number], key);
      this.addValue(bytes, decode(bytes, key)[0]);
    } else return false;
    return true;
  }

  private addValue(bytes: Uint8Array, value: TwinArgument): void {
    this.values[this.parameters.push(bytes) - 1] = value;
  }
}

function isUnsigned(value: unknown): value is number | bigint {
  return (
    (typeof value === "bigint" || Number.isSafeInteger(value)) &&
    (value as bigint) >= 0n &&
    (value as bigint) < 2n ** 64n
  );
}
