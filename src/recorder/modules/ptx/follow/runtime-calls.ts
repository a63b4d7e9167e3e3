// The functions that the driver gives to device code.
import { USE } from "../../module.js";
import type { Memory } from "./memory.js";
import type { Origins } from "./origins.js";
import { SOME_NUMBER, type Value, valueFrom } from "./values.js";

/** They touch nothing of the program's but the text of a message. */
const HARMLESS = new Set(["free", "__assertfail", "__assert_fail", "__cuda_syscall_free"]);
const ALLOCATING = new Set(["malloc", "__nv_aligned_device_malloc", "__cuda_syscall_aligned_malloc"]);

/** Gives the result, or nothing if the function is not one of these. */
export function callRuntime(
  name: string,
  passed: readonly Value[],
  memory: Memory,
  origins: Origins,
): Value | undefined {
  if (ALLOCATING.has(name)) return valueFrom(origins.heap);
  if (name === "vprintf" && passed.length === 2) {
    const [format, values] = passed;
    memory.useAllIn(format, USE.reads);
    if (mayPrintString(format)) memory.useAllIn(values, USE.reads);
    return SOME_NUMBER;
  }
  return HARMLESS.has(name) ? SOME_NUMBER : undefined;
}

const LONGEST_FORMAT = 1024;

/** Only `%s` reads through an address. */
function mayPrintString({ terms }: Value): boolean {
  return terms.some(({ origin }) => {
    const text = origin.kind === "variable" ? origin.datum.initial?.bytes : undefined;
    return !text || text.length > LONGEST_FORMAT || /%[-+ #\d.*]{0,16}l?s/.test(String.fromCharCode(...text));
  });
}
