// What the stand-in for the driver has to say. An entry's text is a topic, a space, and what it is about.
import { printable } from "../../../core/support/index.js";
import type { Parts } from "../parts.js";
import { plainName } from "../plan.js";
import type { Handlers } from "./handlers.js";

function splitAtSpace(text: string): [string, string] {
  const [first, ...rest] = text.split(" ");
  return [first, rest.join(" ")];
}

export function standInHandlers({ plan, counts, needsGpu, kernelNames }: Parts): Handlers {
  const warnOfKernel = (mangled: string, what: string, fix: string): void => {
    const name = kernelNames.readableOf(mangled);
    plan.sayOnce({ kind: "unmeasured-kernel", name, message: `the kernel ${printable(name)} ${what}`, fix });
  };
  const topics: Readonly<Record<string, (subject: string) => void>> = {
    allocating: () => counts.allocations++,
    "failed-on-purpose": () => (counts.allocations++, counts.failedOnPurpose++),
    "needs-gpu": (path) => needsGpu.add(path),
    unsupported(subject) {
      const [call, part] = splitAtSpace(subject);
      const name = plainName(call.replace(/_pt(sz|ds)$/, ""));
      plan.sayOnce({
        kind: "unsupported-call",
        name,
        message: `${name} is not supported without a GPU${part && ` (${part})`}, so it failed and did nothing`,
        fix: "Leave out what needs it here, and check that on a GPU.",
      });
    },
    "no-ptx": (kernel) =>
      warnOfKernel(
        kernel,
        "has no PTX, so what it touches is taken from its name: it reads through pointers to const, and writes through others",
        "Build with PTX too, as nvcc -arch=sm_90 does.",
      ),
    "unseen-pointers": (kernel) =>
      warnOfKernel(
        kernel,
        "loads pointers from memory, and not all of them could be found",
        "Races through those may be missed. Check it on a GPU.",
      ),
    "unread-module": (cause) =>
      plan.sayOnce({ kind: "recorder-trouble", message: `a module could not be loaded: ${printable(cause)}`, fix: "" }),
  };
  return {
    notice(_, { text }) {
      const [topic, subject] = splitAtSpace(text);
      topics[topic](subject);
    },
  };
}
