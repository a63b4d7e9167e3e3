import { readdirSync, readlinkSync } from "node:fs";
import { orElse } from "../../core/support/index.js";

const FIRST_OTHER = 3;

/**
 * The file descriptors above 2 that this process inherited, as from `3<data` or an MPI launcher. Node neither passes
 * them to its children nor says which they are. They are told from Node's own by kind: those are devices, kernel
 * objects, and pipes of which it has both ends. So call this before opening any file.
 */
export function inheritedDescriptors(): number[] {
  const open = orElse(() => readdirSync("/proc/self/fd"), [])
    .map((name) => ({ descriptor: Number(name), target: orElse(() => readlinkSync(`/proc/self/fd/${name}`), "") }))
    .filter(({ descriptor }) => descriptor >= FIRST_OTHER);
  const isInherited = (target: string): boolean =>
    target.startsWith("pipe:")
      ? open.filter((other) => other.target === target).length === 1
      : /^(socket:|\/dev\/shm\/|\/(?!dev\/))/.test(target);
  return open.filter(({ target }) => isInherited(target)).map(({ descriptor }) => descriptor);
}

/** The `stdio` option of `spawn` that passes on the standard streams and `descriptors`, each under its own number. */
export function stdioWith(descriptors: readonly number[]): ("inherit" | "ignore")[] {
  return Array.from({ length: Math.max(FIRST_OTHER - 1, ...descriptors) + 1 }, (_, descriptor) =>
    descriptor < FIRST_OTHER || descriptors.includes(descriptor) ? "inherit" : "ignore",
  );
}
