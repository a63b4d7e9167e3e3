// What is left at the end.
import { Fault, findingOf } from "../../core/simulator/findings.js";
import type { Finding } from "../../core/simulator/report.js";
import { count, quote } from "../../core/support/text.js";
import { dispose } from "../memory/lifetime.js";
import type { Runtime } from "./runtime.js";
import type { Session } from "./session.js";

export function leaksOf({ live }: Session): Finding[] {
  return live
    .list()
    .filter(({ ownership }) => ownership === "own" || ownership === "adopted")
    .sort((one, other) => one.created.line - other.created.line || one.baseOffset - other.baseOffset)
    .map(({ whole, created }) => {
      const message = `${quote(whole.name)} (${count(whole.bytes, "byte")}) was not freed`;
      return findingOf(new Fault("leak", message, "Call its free(), or declare it with `using`."), created);
    });
}

export function close(runtime: Runtime): void {
  const { session, backend } = runtime;
  try {
    // Closing waits, so it is the last chance to see a racing write to a caller's own array.
    for (const mirror of session.mirrors) mirror.before({ op: "sync" }, []);
    // The Device's own memory goes by ops, so that a saved plan has the same leaks as the program.
    const isWorthSaying = session.recording && !session.simulator.capturing;
    for (const each of isWorthSaying ? session.live.list() : [])
      if (each.ownership === "internal") dispose(runtime, each);
  } finally {
    session.closed = true;
    for (const mirror of session.mirrors) mirror.showIfBehind();
    session.mirrors.clear();
    session.live.clear();
    session.simulator.dispose();
    backend.close();
  }
  session.log.throwAdded();
}
