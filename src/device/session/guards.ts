// The rules that a Device adds to those of a plan: open scopes, and leases that are not ready to be read.
import type { Op } from "../../core/plan/op-table.js";
import { Fault } from "../../core/simulator/findings.js";
import { quote } from "../../core/support/text.js";
import { type Access, type Allocation, isValid, type Target } from "../memory/allocation.js";
import type { Session } from "./session.js";

/** A plan's `read` and `write` take no time, but a scope does, and nothing may conflict with it meanwhile. */
export function isClearOfScopes(session: Session, op: Op, access: Access, isWrite: boolean): boolean {
  const { target } = access;
  const { allocation } = target;
  if (allocation.scopes === undefined) return true;
  const scopes = (allocation.scopes = allocation.scopes.filter((scope) => !scope.isOver?.()));
  const start = target.offset + access.offset;
  const end = start + access.bytes;
  const rival = scopes.find(
    (scope) =>
      op.op === "free" || ((isWrite || scope.isWrite) && Math.max(start, scope.start) < Math.min(end, scope.end)),
  );
  if (!rival) return true;
  const action = op.op === "free" ? "freed" : isWrite ? "written" : "read";
  const message = `${quote(target.name)} is ${action} while a scope is ${rival.isWrite ? "writing" : "reading"} it`;
  return session.refuse(op, new Fault("race", message, "Let that scope end first.", [rival.opened]));
}

function hasUndefinedBytes(session: Session, { whole }: Allocation): boolean {
  return session.simulator.contentsOf(whole.name)?.state === "undefined";
}

/** A lease holds whatever its last holder left, so no part of it is read or copied until all of it is written. */
export function isReadable(session: Session, op: Op, access: Access): boolean {
  const { allocation } = access.target;
  if (!(allocation.arena || allocation.spoiled) || !isValid(access)) return true;
  const { name } = allocation.whole;
  if (allocation.arena && hasUndefinedBytes(session, allocation)) {
    // The simulator finds this one itself, so the saved plan shows it too.
    session.apply({ op: "read", from: name }, [allocation.whole], { receive: () => undefined });
    return false;
  }
  if (!allocation.spoiled) return true;
  const message = `${quote(name)} is read, but it was never written, or the last write to it failed`;
  const fix = "Write or fill all of it first.";
  return session.refuse(op, new Fault("uninitialized-read", message, fix, [allocation.created]));
}

export function noteWritten({ target, bytes }: Access): void {
  const { allocation } = target;
  if (allocation.spoiled && bytes === allocation.whole.bytes) allocation.spoiled = false;
}

/** Runs a write. One that fails leaves a lease with any mix of old and new bytes, and so unreadable. */
export function spoilingOnFailure({ allocation }: Target, write: () => boolean): boolean {
  let ran = false;
  try {
    return (ran = write());
  } finally {
    if (!ran && allocation.arena) allocation.spoiled = true;
  }
}
