// The entries of work on a stream, and of the host's own.
import type { Entry } from "../../log/reader.js";
import type { Parts } from "../parts.js";
import { accessesByNode } from "../work/accesses.js";
import type { Transfer } from "../work/transfers.js";
import { queue } from "../work/work.js";
import type { Handlers } from "./handlers.js";

export function workHandlers(parts: Parts): Handlers {
  const { contexts, streams, events, kernels, transfers, host, footprints, counts, failures } = parts;

  function transfer(fields: Entry["fields"], work: Transfer): void {
    const stream = streams.of(fields);
    const peers = work.peers && contexts.all.filter(({ name }) => work.peers!.includes(name));
    if (work.waits === "before") streams.sync(stream);
    peers?.forEach(({ legacy }) => events.order(legacy, stream));
    queue(parts, work, stream);
    peers?.forEach(({ legacy }) => events.order(stream, legacy));
    if (work.waits === "after") streams.sync(stream);
  }

  return {
    kernel(fields, entry) {
      const footprint = footprints.ofLaunch(fields.footprint);
      const measured = footprint && (accessesByNode(footprint).get(0) ?? []);
      const work = kernels.workOf({ entry, footprint, measured, declared: kernels.takeOperands(entry) });
      queue(parts, work, streams.of(fields));
      counts.launches++;
      if (fields.isResting) counts.restingLaunches++;
      if (fields.footprint && !footprint) failures.noteUnfinished(work.name);
    },
    copy: (fields, entry) => transfer(fields, transfers.copy(entry, streams.of(fields).name)),
    fill: (fields, entry) => transfer(fields, transfers.fill(entry)),
    callback(fields) {
      const [run, stream] = [host.nextRun(fields.id, false), streams.of(fields)];
      queue(parts, host.workOf(footprints.ofCallback(run)), stream);
      host.noteQueued(run, events.record(stream));
    },
    "callback-ran": ({ id }) => host.noteBegun(id),
    "host-access": (_, entry) => host.access(entry),
    "host-crash": ({ address }) => host.crash(address),
    "library-call": (_, entry) => kernels.noteOperands(entry),
    "library-return": (_, entry) => kernels.takeOperands(entry),
  };
}
