// Wild plans: valid ones, damaged at random. They sit close to the edge of each rule, on both sides of it.
import type { BufferRange, Field, NameSpace } from "../../core/plan/fields.js";
import { fieldsOf, nameUsesOf } from "../../core/plan/name-uses.js";
import { type Op, OP_NAMES, type PlanHeader } from "../../core/plan/op-table.js";
import { InputError } from "../../core/support/index.js";
import { Model } from "../model/model.js";
import { PAGE_BYTES } from "../model/things.js";
import { isWellFormed, orRefusal } from "./bad-input.js";
import type { Choices } from "./choices.js";
import { THREADS } from "./mix.js";

/** A name that is used near this place, where it is likely to be alive and busy. */
function nearbyName(choices: Choices, ops: readonly Op[], at: number, space: NameSpace): string {
  const near = ops.slice(Math.max(0, at - choices.pick([4, 12, 200])), at + 2);
  const names = near.flatMap(nameUsesOf).flatMap((use) => (use.space === space ? [use.name] : []));
  return choices.pick([...names, ...(space === "stream" ? ["main", "legacy"] : ["main"])]);
}

const isAboutPages = ({ op }: Op): boolean => ["addresses", "pages", "map", "grant", "unmap"].includes(op);

function randomValue(choices: Choices, ops: readonly Op[], at: number, field: Field, old: unknown): unknown {
  const number = (): number => choices.pick([0, 1, 4, 8, choices.below(80)]);
  switch (field.type) {
    case "name":
      return nearbyName(choices, ops, at, field.space);
    case "names":
      return choices.list(choices.between(1, 2), () => nearbyName(choices, ops, at, field.space));
    case "ranges":
      return choices.list(choices.between(1, 2), (): BufferRange => {
        const of = nearbyName(choices, ops, at, field.space);
        return choices.oneIn(2) ? of : { of, offset: number(), ...(choices.oneIn(2) && { bytes: number() }) };
      });
    case "integer":
      if (isAboutPages(ops[at]) && !choices.oneIn(4)) return PAGE_BYTES * choices.below(4);
      return typeof old === "number" && choices.oneIn(2) ? old + choices.pick([1, -1, 4, -4]) : number();
    case "power-of-two":
      return 2 ** choices.below(9);
    case "choice":
      return choices.pick(field.choices);
    case "sizes":
      return choices.list(Array.isArray(old) ? old.length : 1, number);
    case "hex":
      return "a5".repeat(number());
    case "text":
      return "text";
    case "flag":
      return old !== true;
  }
}

const isOrdering = ({ op }: Op): boolean => op === "wait" || op === "sync";

function changeField(choices: Choices, ops: Op[], at: number, only?: string): void {
  const fields = fieldsOf(ops[at].op);
  const [key, field] = fields.find(([each]) => each === only) ?? choices.pick(fields);
  const { [key]: old, ...rest } = ops[at] as Record<string, unknown>;
  const value = field.optional && choices.oneIn(6) ? {} : { [key]: randomValue(choices, ops, at, field, old) };
  ops[at] = { ...rest, ...value } as Op;
}

const MUTATIONS: readonly ((choices: Choices, ops: Op[], at: number) => unknown)[] = [
  (_, ops, at) => ops.splice(at, 1),
  (_, ops, at) => {
    const next = ops.findIndex((op, index) => index >= at && isOrdering(op));
    return next >= 0 && ops.splice(next, 1);
  },
  changeField,
  changeField,
  (choices, ops, at) => changeField(choices, ops, at, "stream"),
  (choices, ops, at) => (ops[at] = { ...ops[at], thread: choices.pick(THREADS) }),
  (choices, ops, at) => ops.splice(Math.max(0, at + choices.between(-6, 6)), 0, ...ops.splice(at, 1)),
  (choices, ops, at) => ops.splice(at + choices.between(1, 20), 0, ops[at]),
  (choices, ops, at) => {
    const op = choices.pick(OP_NAMES);
    // Give the op few optional fields: with half of them, hardly any op would be well formed.
    const fields = fieldsOf(op).filter(([key, field]) => !field.optional || choices.oneIn(key === "stream" ? 2 : 4));
    const values = fields.map(([key, field]) => [key, randomValue(choices, ops, at, field, undefined)]);
    return ops.splice(at, 0, { op, ...Object.fromEntries(values) });
  },
];

export function mutate(ops: Op[], choices: Choices): void {
  if (ops.length > 0) choices.pick(MUTATIONS)(choices, ops, choices.below(ops.length));
}

/** Drops each op that is bad input. With `keepOne`, the plan ends at the first well-formed op that misuses a name. */
export function withoutBadInput(ops: readonly Op[], header: PlanHeader, keepOne = false): Op[] {
  const model = new Model({ ...header, values: false });
  const kept: Op[] = [];
  for (const op of ops.filter(isWellFormed)) {
    if (!(orRefusal(() => model.apply(op, kept.length + 2)) instanceof InputError)) kept.push(op);
    else if (keepOne) return [...kept, op];
  }
  return kept;
}
