// Turns an instruction into steps.
import { lowerAccess } from "./accesses.js";
import type { Builder } from "./builder.js";
import { ANY, NONE, type Op } from "./code.js";
import { bytesOfType } from "./declarations.js";
import type { Opcode } from "./opcodes.js";
import type { Operand } from "./operands.js";

const words = (list: string): string[] => list.split(/\s+/);
const each = (list: string, op: Op): [string, Op][] => words(list).map((name) => [name, op]);

const SIMPLE = new Map<string, Op>([
  ...each("add addc", "add"),
  ...each("sub subc", "subtract"),
  ...each("min max", "bound"),
  ...each("rem abs bfe prmt shf lop3 brev sad szext dp2a dp4a redux", "scramble"),
  ["div", "divide"],
  ["shl", "shiftLeft"],
  ["shr", "shiftRight"],
  ["and", "and"],
  ["or", "or"],
  ["xor", "xor"],
]);

/** No address can be made of their results. */
const GIVE_NUMBERS = new Set(
  words(`set testp popc clz bfind fns bmsk cnot vote match activemask elect isspacep istypep getctarank createpolicy
    mma wgmma movmatrix txq suq stacksave`),
);

/** They set no register but a predicate or a count, and touch no data. */
const IDLE = new Set(
  words(`bar barrier membar fence prefetch prefetchu applypriority nanosleep trap brkpt pmevent griddepcontrol
    setmaxnreg stackrestore`),
);

export function lower(builder: Builder, opcode: Opcode, operands: readonly Operand[]): void {
  const { name, bytes, modifiers } = opcode;
  const [target, first, second, third] = operands;
  if (name === "setp") {
    const isLimit = modifiers.has("lt") && second?.name === "" && !opcode.isFloat;
    builder.block.limit = isLimit ? { register: builder.read(first), below: second.offset } : undefined;
    return;
  }
  if (IDLE.has(name)) return;
  if (name === "call") return lowerCall(builder, operands);
  if (lowerAccess(builder, opcode, operands)) return;
  if (name === "mov") return lowerMove(builder, opcode, target, first);
  if (name === "selp" || name === "slct") return builder.write(target, "merge", builder.readAll(operands.slice(1, 3)));
  if (opcode.isFloat || GIVE_NUMBERS.has(name)) return builder.write(target, "move", [ANY]);

  if (opcode.text === "add.u64" && (first?.name === "%SP" || first?.name === "%SPL") && second?.name === "") {
    // This is how LLVM takes the address of one of a function's variables, all of which lie in one array.
    return builder.write(target, "object", [builder.read(first)], bytes, second.offset);
  }
  const simple = SIMPLE.get(name);
  if (simple) return builder.write(target, simple, builder.readAll(operands.slice(1)), bytes);
  const a = builder.read(first);
  const product = modifiers.has("hi") ? "scramble" : "multiply";
  const wide = modifiers.has("wide") ? bytes * 2 : bytes;
  switch (name) {
    case "mul":
    case "mul24":
      return builder.write(target, product, [a, builder.read(second)], wide);
    case "mad":
    case "madc":
    case "mad24": {
      const scaled = builder.compute(product, [a, builder.read(second)], wide);
      return builder.write(target, "add", [builder.read(third), scaled], wide);
    }
    case "neg":
      return builder.write(target, "subtract", [builder.constant(0), a], bytes);
    case "not":
      return builder.write(target, "subtract", [builder.constant(-1), a], bytes);
    case "bfi": {
      const field = builder.compute("shiftLeft", [a, builder.read(third)], bytes);
      return builder.write(target, "or", [builder.read(second), field], bytes);
    }
    case "cvt": {
      const kept = Math.min(bytes, bytesOfType(opcode.types[0] ?? "b64"));
      return builder.write(target, kept < 8 ? "slice" : "move", [a], kept);
    }
    case "cvta":
      return builder.write(target, opcode.spaces[0] === "global" ? "toGlobal" : "move", [a]);
    case "shfl":
    case "mapa":
      return builder.write(target, "move", [a]);
    case "alloca":
      return builder.write(target, "move", [builder.fix({ kind: "private", bytes: Infinity })]);
    default:
      // An unknown instruction may not write its first operand, so that may keep its old value.
      return builder.write(target, "merge", [
        builder.read(target),
        builder.compute("obscure", builder.readAll(operands.slice(1))),
      ]);
  }
}

function lowerMove(builder: Builder, { bytes, lanes }: Opcode, target?: Operand, source?: Operand): void {
  if (!target || !source) return;
  // A register of 16 bytes, like a vector, stands for any of its parts.
  const isWhole = lanes > 1 || bytes > 8;
  if (source.bracket === "{" && !isWhole) {
    builder.write(target, "pack", builder.readAll(source.items), bytes / source.items.length);
  } else if (target.bracket === "{" && !isWhole) {
    const [whole, part] = [builder.compute("move", [builder.read(source)]), bytes / target.items.length];
    target.items.forEach((item, index) => builder.write(item, "slice", [whole], part, index * part));
  } else builder.write(target, "move", [builder.read(source)]);
}

function lowerCall(builder: Builder, operands: readonly Operand[]): void {
  const at = operands[0]?.bracket === "(" ? 1 : 0;
  const name = operands[at]?.name ?? "";
  const pointer = builder.find(name);
  if (!pointer) builder.code.called.add(name);
  const passed = (operands[at + 1]?.items ?? []).map((item) => builder.find(item.name)?.register ?? builder.read(item));
  const call = builder.emit("call", [pointer?.register ?? builder.constant(name), ...passed]);
  call.callee = name;
  for (const result of at === 1 ? operands[0].items : []) {
    if (call.to === NONE) call.to = builder.register();
    const binding = builder.find(result.name);
    if (binding?.kind === "memory") builder.emit("copy", [binding.register, call.to], binding.bytes);
    else builder.write(result, "move", [call.to]);
  }
}
