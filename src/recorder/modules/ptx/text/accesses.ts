// Turns an instruction that touches memory into steps.
import { USE } from "../../module.js";
import type { Builder } from "./builder.js";
import { ANY, type Op, type StateSpace, type Step } from "./code.js";
import type { Opcode } from "./opcodes.js";
import type { Operand } from "./operands.js";

/**
 * The `USE` of each instruction that has one address and whose data cannot be a pointer, by the start of its opcode.
 */
const TOUCHES = new Map<string, number>([
  ["wmma.load", USE.reads],
  ["wmma.store", USE.writes],
  ["multimem.ld_reduce", USE.reads],
  ["multimem.st", USE.writes],
  ["multimem.red", USE.atomics],
  ["st.bulk", USE.writes],
  ["discard", USE.writes],
  ["tensormap.replace", USE.writes],
  ["tex", USE.reads],
  ["tld4", USE.reads],
  ["suld", USE.reads],
  ["sust", USE.writes],
  ["sured", USE.atomics],
  // These reach only shared memory, tensor memory, or a texture's description.
  ...["mbarrier", "ldmatrix", "stmatrix", "tcgen05", "clusterlaunchcontrol", "txq", "suq", "createpolicy"].map(
    (name): [string, number] => [name, 0],
  ),
]);

/** Says whether the instruction has an address. */
export function lowerAccess(builder: Builder, opcode: Opcode, operands: readonly Operand[]): boolean {
  const address = operands.find(isAddress);
  const { name, text } = opcode;
  if (!address || name === "mov" || name === "cvta") return name === "cp";
  const result = address === operands[0] ? undefined : operands[0];

  if (name === "ld" || name === "ldu") lowerLoad(builder, opcode, address, result, USE.reads | opcode.signals);
  else if (name === "st" && !opcode.modifiers.has("bulk")) {
    lowerStore(builder, opcode, address, operands[1], USE.writes | opcode.signals);
  } else if (name === "atom" || name === "red") {
    lowerStore(builder, opcode, address, operands[result ? (opcode.modifiers.has("cas") ? 3 : 2) : 1], USE.atomics);
    if (result) lowerLoad(builder, opcode, address, result, USE.atomics);
  } else if (name === "cp" || text.startsWith("tensormap.cp")) lowerCopy(builder, opcode, operands);
  else {
    const use = TOUCHES.get(name) ?? TOUCHES.get(text.split(".", 2).join("."));
    if (use === undefined) builder.emit("escape", builder.readAll(operands.slice(result ? 1 : 0)));
    else if (use !== 0) {
      const signals = use === USE.atomics ? 0 : opcode.signals;
      access(builder, "touch", [builder.read(address)], use | signals, opcode.spaces[0]);
    }
    builder.write(result, use === undefined ? "obscure" : "move", [use === undefined ? builder.read(result) : ANY]);
  }
  return true;
}

const isAddress = (operand: Operand): boolean => operand.bracket === "[";

function access(builder: Builder, op: Op, from: number[], use: number, space?: StateSpace, bytes = 8, at = 0): Step {
  const made = builder.emit(op, from, bytes, at);
  made.use = use;
  made.space = space ?? "generic";
  return made;
}

/** The register that holds an address, and what is added to that. */
function split(builder: Builder, address: Operand): [number, number] {
  return Number.isNaN(address.offset) ? [builder.read(address), 0] : [builder.named(address.name), address.offset];
}

/** Each lane's operand. A register of more than 8 bytes stands for each of its lanes. */
function lanesOf({ lanes, bytes }: Opcode, data: Operand): readonly Operand[] {
  const items = data.bracket === "{" ? data.items : lanes === 1 ? [data] : new Array<Operand>(lanes).fill(data);
  return bytes > 8 ? items.flatMap((item) => [item, item]) : items;
}

function lowerLoad(builder: Builder, opcode: Opcode, address: Operand, target: Operand | undefined, use: number): void {
  const binding = builder.find(address.name);
  const bytes = Math.min(opcode.bytes, 8);
  if (!target) return;
  if (binding?.kind === "scalar") {
    return builder.write(target, bytes < binding.bytes ? "slice" : "move", [binding.register], bytes, address.offset);
  }
  const [base, offset] = split(builder, address);
  if (opcode.isFloat && bytes < 8 && opcode.spaces[0] === "global") {
    access(builder, "touch", [base], use, "global");
    return builder.write(target, "move", [ANY]);
  }
  const loaded = lanesOf(opcode, target).map(
    (_, lane) =>
      (access(builder, "load", [base], use, opcode.spaces[0], bytes, offset + lane * bytes).to = builder.register()),
  );
  if (loaded.length === target.items.length)
    target.items.forEach((item, at) => builder.write(item, "move", [loaded[at]]));
  else builder.write(target, loaded.length > 1 ? "merge" : "move", loaded);
}

function lowerStore(builder: Builder, opcode: Opcode, address: Operand, data: Operand | undefined, use: number): void {
  const binding = builder.find(address.name);
  const bytes = Math.min(opcode.bytes, 8);
  if (binding?.kind === "scalar") {
    const value = builder.read(data);
    if (bytes >= binding.bytes) return builder.write(address, "move", [value]);
    return builder.write(address, "or", [binding.register, value], binding.bytes);
  }
  const [base, offset] = split(builder, address);
  if (!data || (bytes < 8 && opcode.spaces[0] === "global")) {
    access(builder, "touch", [base], use, opcode.spaces[0]);
    return;
  }
  lanesOf(opcode, data).forEach((item, lane) => {
    // What an atomic leaves behind is its operand combined with the old value.
    const value = use === USE.atomics ? builder.compute("bound", [builder.read(item), ANY]) : builder.read(item);
    access(builder, "store", [base, value], use, opcode.spaces[0], bytes, offset + lane * bytes);
  });
}

/** `cp.async` and its kin name the target first, in the opcode as among the operands. */
function lowerCopy(builder: Builder, { modifiers, spaces }: Opcode, operands: readonly Operand[]): void {
  if (modifiers.has("prefetch") || (modifiers.has("mbarrier") && !spaces[1])) return;
  const [target, source] = builder.readAll(operands.slice(0, 2));
  const written = modifiers.has("reduce") ? USE.atomics : USE.writes;
  if (source === undefined) builder.emit("escape", [target]);
  else if (!modifiers.has("tensor")) access(builder, "copy", [target, source], written, "generic", Infinity);
  else if (spaces[0] === "global") access(builder, "tensor", [target], written);
  else access(builder, "tensor", [source], USE.reads);
}
