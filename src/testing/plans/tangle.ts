// Tangles: plans whose streams wait for one another at random, and touch a few bytes carelessly. About half of the
// conflicts happen to be ordered, so each op tests the ordering rules both ways. A valid plan has only ordered
// conflicts, and would never reveal a race that the simulator misses.
import type { Op } from "../../core/plan/op-table.js";
import type { Choices } from "./choices.js";

export function tangle(choices: Choices): Op[] {
  const own = choices
    .list(choices.between(2, 4), () => choices.oneIn(2))
    .map((blocking, at) => ({ id: `s${at}`, blocking }));
  const everyStream = ["main", ...own.map(({ id }) => id), ...(choices.oneIn(2) ? ["legacy"] : [])];
  const everyEvent = ["e0", "e1", "e2", "e3"].slice(choices.below(3));
  const bytes = choices.pick([2, 6, 16, 80]);
  const ops: Op[] = [
    { op: "alloc", id: "a", bytes, kind: choices.pick(["managed", "pinned", "device"] as const) },
    { op: "alloc", id: "b", bytes },
    { op: "alloc", id: "pageable", bytes, kind: "host" },
    ...["a", "b", "pageable"].map((to): Op => ({ op: "write", to, seed: 1 })),
    ...everyEvent.filter(() => choices.oneIn(2)).map((id): Op => ({ op: "event", id })),
    ...own.map((stream): Op => ({ op: "stream", ...stream })),
  ];
  let [streams, events] = [everyStream, everyEvent];
  const stream = (): string => choices.pick(streams);
  const part = (): { offset: number; bytes: number } => {
    const offset = choices.below(bytes);
    return { offset, bytes: choices.oneIn(4) ? choices.between(1, bytes - offset) : 1 };
  };
  const handOver = (from: string, to: string): Op[] => [
    { op: "record", event: events[0], stream: from },
    { op: "wait", event: events[0], stream: to },
  ];

  const queued: (() => Op | Op[])[] = [
    () => ({ op: "record", event: choices.pick(events), stream: stream() }),
    () => ({ op: "wait", event: choices.pick(events), stream: stream() }),
    () => ({ op: "wait", event: choices.pick(events), stream: stream() }),
    () => handOver(stream(), stream()),
    () => ({ op: "fill", to: "a", value: 1, ...part(), stream: stream() }),
    () => {
      const { offset, bytes } = part();
      return { op: "copy", from: "a", to: "b", fromOffset: offset, toOffset: offset, bytes, stream: stream() };
    },
  ];
  const sometimesQueued: (() => Op | Op[])[] = [
    () => ({ op: "call", [choices.pick(["atomics", "atomics", "reads"])]: [{ of: "a", ...part() }], stream: stream() }),
    () => ({
      op: "callback",
      [choices.pick(["reads", "writes"])]: [{ of: choices.pick(["a", "pageable"]), ...part() }],
      stream: stream(),
    }),
    () => ({
      op: "fill",
      to: "a",
      value: 1,
      offset: choices.below(2),
      bytes: 1,
      rows: Math.min(3, bytes / 2),
      pitch: 2,
      stream: stream(),
    }),
    () => ({ op: "fill", to: "a", value: 1, bytes: 0, stream: stream() }),
    () => ({ op: "kernel", stream: stream() }),
    () => ({ op: "copy", from: "pageable", to: "b", bytes: 1, stream: stream() }),
    () => ({ op: "fill", to: "b", value: 1, ...part(), stream: stream() }),
    () => [
      { op: "alloc", id: "scratch", bytes, kind: "async", stream: stream() },
      { op: "fill", to: "scratch", value: 1, stream: stream() },
      { op: "free", id: "scratch", stream: stream() },
    ],
  ];
  const external = (): Op => ({
    op: choices.pick(["record", "wait"] as const),
    event: choices.pick(everyEvent),
    external: true,
    stream: stream(),
  });
  const extras = sometimesQueued.filter(() => choices.oneIn(3));
  const onHost: (() => Op | Op[])[] = [
    () =>
      choices.pick<Op>([
        { op: "sync", stream: stream() },
        { op: "sync", event: choices.pick(events) },
      ]),
    () =>
      choices.pick<Op>([
        { op: "read", from: "a", ...part(), stream: stream() },
        { op: "write", to: "a", seed: 2, ...part() },
      ]),
    () => (choices.oneIn(2) ? { op: "kernel", reads: ["a"], stream: stream() } : { op: "sync" }),
    () =>
      choices.pick<Op>([
        { op: "write", to: choices.pick(["a", "b"]), seed: 3, ...part(), staged: true, stream: stream() },
        { op: "copy", from: "pageable", to: "b", bytes: choices.below(2), staged: true, stream: stream() },
        { op: "read", from: "b", bytes: 0, stream: stream() },
      ]),
    () => ({ op: "launch", graph: choices.pick(["g0", "g1"]), stream: stream() }),
    () => {
      const { id } = choices.pick(own);
      return [
        { op: "destroy", stream: id },
        { op: "stream", id, blocking: choices.oneIn(2) },
      ];
    },
  ];
  const play = (moves: readonly (() => Op | Op[])[], count: number): void => {
    for (let left = count; left > 0; left--) ops.push(...[choices.pick(moves)()].flat());
  };

  for (const graph of ["g0", "g1"].slice(choices.below(3))) {
    const forks = own.slice(choices.below(own.length)).map(({ id }) => id);
    [streams, events] = [
      ["main", ...forks],
      ["c0", "c1"],
    ];
    ops.push({ op: "capture" }, ...forks.flatMap((fork) => handOver("main", fork)), { op: "record", event: "c1" });
    play([...queued, ...extras, ...(choices.oneIn(2) ? [external, external] : [])], choices.below(13));
    ops.push(...forks.flatMap((fork) => handOver(fork, "main")), { op: "end-capture", graph });
    // Launch it now, since later a race with other work would hide a race among its own branches.
    ops.push({ op: "launch", graph });
  }
  [streams, events] = [everyStream, everyEvent];
  play(
    [...queued, ...queued, ...queued, ...extras, ...onHost.filter(() => choices.oneIn(2))],
    choices.between(30, 120),
  );
  return ops;
}
