import { expect, test } from "vitest";
import { expectBadInput, kindOf, kindsOf, opNamesOf, ramp, valuesOf } from "./support.js";

/** Each block takes one page of a table, and each thread one element of that page. */
const PAGED_PTX = `.version 6.0
.target sm_50
.address_size 64

// to[page * threads + thread] += amount, atomically
.visible .entry bump(.param .u64 table, .param .u64 to, .param .f32 amount)
{
  .reg .b32 %block, %threads, %thread, %page;
  .reg .b64 %table, %to;
  .reg .f32 %amount;
  mov.u32 %block, %ctaid.x;
  mov.u32 %threads, %ntid.x;
  mov.u32 %thread, %tid.x;
  ld.param.u64 %table, [table];
  ld.param.u64 %to, [to];
  ld.param.f32 %amount, [amount];
  mad.wide.u32 %table, %block, 4, %table;
  ld.global.u32 %page, [%table];
  mad.lo.u32 %page, %page, %threads, %thread;
  mad.wide.u32 %to, %page, 4, %to;
  red.global.add.f32 [%to], %amount;
  ret;
}

// to[block * threads + thread] = from[page * threads + thread]
.visible .entry gather(.param .u64 table, .param .u64 from, .param .u64 to)
{
  .reg .b32 %block, %threads, %thread, %page, %place;
  .reg .b64 %table, %from, %to;
  .reg .f32 %value;
  mov.u32 %block, %ctaid.x;
  mov.u32 %threads, %ntid.x;
  mov.u32 %thread, %tid.x;
  ld.param.u64 %table, [table];
  ld.param.u64 %from, [from];
  ld.param.u64 %to, [to];
  mad.wide.u32 %table, %block, 4, %table;
  ld.global.u32 %page, [%table];
  mad.lo.u32 %page, %page, %threads, %thread;
  mad.lo.u32 %place, %block, %threads, %thread;
  mad.wide.u32 %from, %page, 4, %from;
  mad.wide.u32 %to, %place, 4, %to;
  ld.global.f32 %value, [%from];
  st.global.f32 [%to], %value;
  ret;
}
`;

const pageLength = 2;

function bumpTwin(table, to, amount) {
  for (const page of table) for (let at = 0; at < pageLength; at++) to[page * pageLength + at] += amount;
}

function gatherTwin(table, from, to) {
  table.forEach((page, block) => to.set(from.subarray(page * pageLength, (page + 1) * pageLength), block * pageLength));
}

/**
 * Each gives a function that launches its kernel on these pages. The table is uploaded beforehand, since an upload
 * waits.
 */
function bumping(device, pages) {
  const [table, module] = [device.from("u32", pages), device.loadModule({ ptx: PAGED_PTX })];
  const parameters = (pool) => [{ read: table }, pool, { f32: 1 }];
  const bump = module.kernel("bump", { twin: bumpTwin });
  return (pool, options) => bump.launch({ grid: pages.length, block: pageLength, args: parameters(pool), ...options });
}

function gathering(device, pages) {
  const [table, to] = [device.from("u32", pages), device.empty("f32", pages.length * pageLength)];
  const gather = device.loadModule({ ptx: PAGED_PTX }).kernel("gather", { twin: gatherTwin });
  return (pool, options) => {
    gather.launch({ grid: pages.length, block: pageLength, args: [{ read: table }, pool, { write: to }], ...options });
    return to;
  };
}

export function kernelRanges({ open, computes }) {
  test.runIf(computes)("a kernel gets the start of a buffer whose ranges or pages are declared", () => {
    const device = open();
    const pool = device.from("f32", ramp(10)).view(2);
    const gather = gathering(device, [3, 1]);
    const range = (offset, length) => ({ offset, length });
    for (const parts of [
      { pages: [3, 1], pageLength },
      { pages: Int32Array.of(3, 1, 3), pageLength },
      { pages: [pool.view(6, 2), pool.view(2, 2).as("u8")] },
      { ranges: [range(6, 2), range(1, 2), range(2, 2), range(8, 0)] },
    ])
      expect(valuesOf(gather({ read: pool, ...parts }))).toEqual([8, 9, 4, 5]);

    const bump = bumping(device, [2, 0]);
    const unrelated = { reads: [device.zeros("u8", 1)], writes: [device.zeros("u8", 1)] };
    bump({ update: pool, pages: [2, 0, 2], pageLength }, unrelated);
    bump({ atomic: pool, pages: [0, 2], pageLength }, unrelated);
    device.capture(() => bump({ atomic: pool }, unrelated)).launch();
    expect(valuesOf(pool)).toEqual([5, 6, 4, 5, 9, 10, 8, 9]);
  });

  test.runIf(computes)("a launch takes thousands of pages, by number or as blocks", () => {
    const device = open();
    const pages = ramp(3000).map((index) => (index * 7) % 4001);
    const pool = device.empty("f32", 4001 * pageLength);
    const blocks = pages.map((page) => pool.block(page * pageLength, pageLength));
    for (const block of blocks) block.zero();
    const bump = bumping(device, pages);
    bump({ update: pool, pages, pageLength });
    bump({ update: pool, pages: blocks });
    expect(valuesOf(gathering(device, pages)({ read: pool, pages: blocks }))).toEqual(Array(6000).fill(2));
  });

  test("only the declared pages race, or must be defined", () => {
    const device = open();
    const [pool, side] = [device.empty("f32", 8), device.newStream()];
    const [first, second] = [pool.view(0, 2), pool.view(2, 2)];
    const [gather, gatherSecond] = [gathering(device, [0]), gathering(device, [1])];
    first.zero();
    expect(kindOf(() => gatherSecond({ read: pool, pages: [1], pageLength }))).toBe("uninitialized-read");
    device.synchronize();
    gather({ read: pool, pages: [0], pageLength });
    expect(kindOf(() => second.zero({ stream: side }))).toBeUndefined();
    expect(kindOf(() => first.zero({ stream: side }))).toBe("race");
  });

  test("a page that is a block has its own life", () => {
    const device = open();
    const pool = device.zeros("f32", 8);
    const page = pool.block(2, 2);
    const gather = () => launch({ read: pool, pages: [page] });
    const launch = gathering(device, [1]);
    expect(kindOf(gather)).toBe("uninitialized-read");
    page.zero();
    const graph = device.capture(gather);
    graph.launch();
    page.free();
    pool.block(2, 2).zero();
    expect([kindOf(gather), graph.isCurrent(), kindOf(() => graph.launch())]).toEqual([
      "use-after-free",
      false,
      "stale-graph",
    ]);
  });

  test("a range must lie in its buffer, which must be live and aligned even with no range", () => {
    const device = open();
    const pool = device.zeros("f32", 8);
    const table = device.from("u32", [0]);
    const bump = device.loadModule({ ptx: PAGED_PTX }).kernel("bump");
    const launch = (argument, options) => () =>
      bump.launch({ grid: 1, block: 1, args: [{ read: table }, argument, { f32: 0 }], ...options });
    expect(kindOf(launch({ update: pool, pages: [0, 4], pageLength }))).toBe("out-of-bounds");
    expect(kindOf(launch({ atomic: pool.view(0, 4), ranges: [{ offset: 3, length: 2 }] }))).toBe("out-of-bounds");
    expect(kindOf(launch({ update: pool, pages: [0, 1], pageLength: 1 }, { align: 16 }))).toBeUndefined();
    expect(kindOf(launch({ update: pool.view(1), pages: [3], pageLength: 1 }, { align: 16 }))).toBe("misaligned");
    expect(kindOf(launch({ write: pool, pages: [] }))).toBeUndefined();
    const graph = device.capture(launch({ write: pool, ranges: [] }));
    pool.free();
    expect([kindOf(launch({ write: pool, pages: [] })), graph.isCurrent()]).toEqual(["use-after-free", false]);
  });

  test("atomics race with all but atomics", () => {
    const device = open({ findings: "collect" });
    const [sums, other, side] = [device.zeros("f32", 2), device.zeros("f32", 2), device.newStream()];
    const bump = bumping(device, [0]);
    bump({ atomic: sums });
    bump({ atomic: sums, pages: [0], pageLength }, { stream: side });
    bump({ update: other }, { atomics: [sums] });
    device.synchronize();
    expect(device.findings).toEqual([]);
    if (computes) expect(valuesOf(sums)).toEqual([2, 2]);
    bump({ atomic: sums });
    bump({ update: sums }, { stream: side });
    bump({ atomic: device.empty("f32", 2) });
    expect(kindsOf(device.findings)).toEqual(["race", "uninitialized-read"]);
  });

  test("event tracking waits only for the declared pages, and not among atomics", () => {
    const device = open({ trackEvents: true, record: true });
    const [pool, side] = [device.zeros("f32", 4), device.newStream()];
    const [first, second] = [bumping(device, [0]), bumping(device, [1])];
    const opsOf = (launch, use, page, stream) =>
      opNamesOf(device, () => launch({ [use]: pool, pages: [page], pageLength }, { stream }));
    expect(opsOf(first, "atomic", 0)).toEqual(["call"]);
    expect(opsOf(second, "update", 1, side)).toEqual(["call"]);
    expect(opsOf(first, "atomic", 0, side)).toEqual(["call"]);
    expect(opsOf(second, "update", 1)).toEqual(["record", "wait", "call"]);
    expect(opsOf(first, "update", 0, side)).toEqual(["record", "wait", "call"]);
  });

  test("in a capture, a launch with no page does not make event tracking forget a pool's last writer", () => {
    const device = open({ trackEvents: true });
    const [pool, side] = [device.zeros("f32", 2), device.newStream()];
    const [table, bump] = [device.zeros("u32", 1), device.loadModule({ ptx: PAGED_PTX }).kernel("bump")];
    const args = [{ read: table }, { write: pool, pages: [] }, { f32: 0 }];
    const graph = device.capture(() => {
      side.wait(device.stream);
      pool.zero({ stream: side });
      bump.launch({ grid: 1, block: 1, args });
      pool.zero();
      device.stream.wait(side);
    });
    expect(kindOf(() => graph.launch())).toBeUndefined();
  });

  test("ranges and pages that make no sense are refused", () => {
    const device = open();
    const pool = device.zeros("f32", 8);
    const bump = bumping(device, [0]);
    for (const [parts, message] of [
      [{ pages: [0] }, /need a pageLength/],
      [{ pages: [-1], pageLength }, /a page must be a whole number/],
      [{ pages: [pool], pageLength }, /With pageLength, a page/],
      [{ pages: [0], pageLength: 0 }, /pageLength must be/],
      [{ pageLength }, /goes with pages/],
      [{ pages: [], ranges: [] }, /not both/],
      [{ pages: 1, pageLength }, /pages is a list/],
      [{ page: [0] }, /no option "page".*"pages"/],
      [{ ranges: [[0, 2]] }, /offset, length/],
      [{ ranges: [{ offset: 0, bytes: 8 }] }, /no option "bytes"/],
      [{ ranges: [{ offset: 0 }] }, /length must be/],
      [{ pages: [device.zeros("f32", 2)] }, /does not lie inside/],
      [{ pages: [pool.as("u8").view(1, 4)] }, /middle of one of the f32 elements/],
      [{ read: pool }, /Argument 2 must say what it is/],
    ])
      expectBadInput(() => bump({ update: pool, ...parts }), message);
    expectBadInput(() => bump({ update: pool.view(2), pages: [pool.view(0, 4)] }), /does not lie inside/);
  });

  test("each launch is held to its kernel's parameters", () => {
    const device = open();
    const module = device.loadModule({ ptx: PAGED_PTX });
    const bump = module.kernel("bump", { parameters: [{ read: "u32" }, { atomic: "f32" }, "f32"], twin: bumpTwin });
    const [table, pool] = [device.zeros("u32", 1), device.zeros("f32", 4)];
    const launch = (args) => () => bump.launch({ grid: 1, block: pageLength, args });
    launch([{ read: table }, { atomic: pool, pages: [0], pageLength }, { f32: 3 }])();
    expectBadInput(launch([{ read: table }, { atomic: pool }]), /"bump" takes 3 arguments, not 2/);
    expectBadInput(
      launch([{ read: pool }, { atomic: pool }, { f32: 3 }]),
      /1 .* \{ read: "u32" \}.* \{ read: "f32" \}/,
    );
    expectBadInput(
      launch([{ read: table }, { write: pool }, { f32: 3 }]),
      /2 .* \{ atomic: "f32" \}.* \{ write: "f32" \}/,
    );
    expectBadInput(launch([{ read: table }, { atomic: pool }, { u32: 3 }]), /3 .* "f32", and given as "u32"/);
    if (computes) expect(valuesOf(pool)).toEqual([3, 3, 0, 0]);
    expectBadInput(() => module.kernel("bump", { parameters: "f32" }), /parameters is a list/);
    expectBadInput(() => module.kernel("bump", { parameters: ["float32"] }), /unsupported dtype/);
    expectBadInput(() => module.kernel("bump", { parameters: [{ read: pool }] }), /unsupported dtype/);
    expectBadInput(() => module.kernel("bump", { parameters: ["f32", { reads: "f32" }] }), /Parameter 2 must be/);
  });
}
