// The entries of captures and graphs, but for those of single nodes.
import { GraphInstance } from "../graphs/instance.js";
import type { Parts } from "../parts.js";
import type { Handlers } from "./handlers.js";

const DEVICE_LAUNCH_FLAG = 4;

export function graphHandlers(parts: Parts, instances: Map<number, GraphInstance>): Handlers {
  const { plan, streams, nodes, failures } = parts;
  function destroy(id: number): void {
    instances.get(id)?.destroy();
    instances.delete(id);
  }

  return {
    "begin-capture"() {
      nodes.openCaptures++;
      failures.noteNewCapture();
    },
    "clone-node": ({ node, of }) => nodes.clone(node, of),
    "destroy-nodes": (_, { tail }) => nodes.forget(tail),
    "begin-graph": ({ thread }) => nodes.beginListing(thread),
    "end-graph": (_, entry) => nodes.endListing(entry),
    instantiate({ id, thread, flags }) {
      // An earlier graph with this handle may have ended with its context, which logs no destruction of it.
      destroy(id);
      instances.set(id, new GraphInstance(parts, nodes.take(thread)));
      if (!(flags & DEVICE_LAUNCH_FLAG)) return;
      plan.sayOnce({
        kind: "unmodelled-call",
        name: "cuGraphInstantiate",
        message: "a graph is made for kernels to launch, and such launches are not seen",
        fix: "Races that involve them may be missed.",
      });
    },
    update: ({ id, thread }) => instances.get(id)?.update(nodes.take(thread)),
    "replace-node": ({ id, node, thread }) => instances.get(id)?.changeNode(node, { content: nodes.take(thread) }),
    "enable-node": ({ id, node, isEnabled }) => instances.get(id)?.changeNode(node, { isEnabled: isEnabled === 1 }),
    launch: (fields, entry) => instances.get(fields.id)?.launch(entry, streams.of(fields)),
    "destroy-graph": ({ id }) => destroy(id),
  };
}
