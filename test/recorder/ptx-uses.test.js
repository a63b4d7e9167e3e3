import { describe, expect, test } from "vitest";
import { USE } from "../../src/recorder/modules/module.js";
import { readPtx } from "../../src/recorder/modules/ptx/index.js";
import { HEAD, kernelWith, usesOf } from "./ptx/uses.js";

const follow = (...texts) => usesOf(readPtx(texts).kernels[0]);
const check = (cases) =>
  test.each(cases)("%s", (_, expected, body, before) => expect(follow(kernelWith(body, before))).toBe(expected));
const SHARED = ".shared .align 16 .b8 s[256];";

// prettier-ignore
describe("kinds of access", () => check([
  ["loads", "0:r 8:r", "ld.global.nc.L1::evict_last.v2.f32 {%f1,%f2}, [%a+-8]; ldu.global.u32 %r1, [%b];"],
  ["prefetches", "", "prefetch.global.L2 [%a]; cp.async.bulk.prefetch.L2.global [%b], 16;"],
  ["atomics", "0:a 8:a", "atom.global.cas.b32 %r1, [%a], 0, 1; red.add.f32 [%b], %f1;"],
  ["signals", "0:rs 8:ws 16:ws", "ld.acquire.gpu.u32 %r1, [%a]; st.volatile.u32 [%b], 1; st.async.release.sys.global.u32 [%c], 1;"],
  ["asynchronous copies", "0:r", "cp.async.cg.shared.global [s], [%a], 16; cp.async.wait_all;", SHARED],
  ["bulk copies", "0:r 8:w 16:a", `
    cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [s], [%a], 16, [s+64];
    cp.async.bulk.global.shared::cta.bulk_group [%b], [s], 16;
    cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%c], [s], 16;`, SHARED],
  ["tensor maps in memory", "0:rR 8:rW", `
    cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [s], [%a, {%t}], [s+64];
    cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%b, {%t}], [s];`, SHARED],
  ["a tensor map among the parameters", "8:?",
    "cvta.param.u64 %x1, b; cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%x1, {%t}], [s];", SHARED],
  ["matrices", "0:r 8:w", `
    wmma.load.a.sync.aligned.row.m8n8k32.global.s4 {%r1}, [%a], %n;
    wmma.store.d.sync.aligned.row.m8n8k32.s32 [%b], {%r1, %r2}, %n;`],
  ["multimem", "0:r 8:w 16:a",
    "multimem.ld_reduce.global.add.u32 %r1, [%a]; multimem.st.global.u32 [%b], %r1; multimem.red.relaxed.sys.add.u32 [%c], 1;"],
  ["an unknown access", "0:? 8:?", "teleport.global.b64 [%a], %b;"],
  ["an unknown calculation", "0:? 8:w", "twist.b64 %x1, %a; add.s64 %x2, %x1, %b; st.u32 [%x2], 1;"],
  ["a pointer that is compared or stored", "0:w", "setp.eq.u64 %p, %b, %c; @%p st.global.u64 [%a], %b;"],
  ["a pointer that is stored and fetched again", "0:rwW 8:?", "st.u64 [%a], %b; ld.u64 %x1, [%a]; st.u32 [%x1], 1;"],
]));

test.each([
  ["ld.u32 %r1, [%a+-4];", true],
  ["sub.s64 %x1, %a, %i; ld.u32 %r1, [%x1];", true],
  ["add.s64 %x1, %a, -8; add.s64 %x2, %x1, %i; ld.u32 %r1, [%x2+4];", true],
  ["add.s64 %x1, %a, 8; add.s64 %x2, %x1, %i; ld.u32 %r1, [%x2+-4];", false],
])("whether %s may lie below its pointer: %s", (body, isBelow) => {
  const [{ use }] = readPtx([kernelWith(body)]).kernels[0].pointers;
  expect(use).toBe(USE.reads | (isBelow ? USE.below : 0));
});

// prettier-ignore
describe("arithmetic", () => check([
  ["a selection", "0:w 8:w", "selp.b64 %x1, %a, %b, %p; st.u32 [%x1], 1;"],
  ["alignment by a mask", "0:w", "add.s64 %x1, %a, 15; and.b64 %x2, %x1, -16; or.b64 %x3, %x2, 4; st.u32 [%x3], 1;"],
  ["alignment by shifts", "0:w", "shr.u64 %x1, %a, 4; shl.b64 %x2, %x1, 4; st.u32 [%x2], 1;"],
  ["another pointer's low bits", "0:w", "and.b64 %x1, %b, 15; add.s64 %x2, %a, %x1; st.u8 [%x2], 1;"],
  ["halves", "0:w", `
    add.s64 %x1, %a, %i; mov.b64 {%r1, %r2}, %x1; shfl.sync.idx.b32 %r3|%p, %r1, 0, 31, -1;
    mov.b64 %x2, {%r3, %r2}; st.u32 [%x2], 1;`],
  ["halves of a parameter", "8:w", "ld.param.v2.u32 {%r1, %r2}, [b]; mov.b64 %x1, {%r1, %r2}; st.u32 [%x1], 1;"],
  ["a scaled index from memory", "0:w 8:r", "ld.u64 %x1, [%b]; mad.lo.s64 %x2, %x1, 4, %a; st.u32 [%x2], 1;"],
  ["an index into bytes", "0:w 8:r",
    "cvta.to.global.u64 %a, %a; ld.u64 %x1, [%b]; add.s64 %x2, %x1, %a; st.global.u8 [%x2], 1;"],
  ["a distance as an index", "0:w",
    "cvta.to.global.u64 %a, %a; sub.s64 %x1, %c, %b; add.s64 %x2, %a, %x1; sub.s64 %x2, %x2, %i; st.global.u8 [%x2], 1;"],
  ["how far a pointer has moved", "0:w", `
    mov.b64 %x1, %b; L: sub.s64 %x1, %x1, %i; @%p bra L;
    sub.s64 %x2, %x1, %b; add.s64 %x3, %a, %x2; st.u8 [%x3], 1;`],
  ["p + (q - p)", "8:w", "sub.s64 %x1, %b, %a; add.s64 %x2, %a, %x1; st.u8 [%x2], 1;"],
  ["a pointer that was multiplied", "0:?", "mul.lo.s64 %x1, %a, 3; st.u32 [%x1], 1;"],
  ["a list", "0:rRW", "L: ld.u64 %a, [%a]; @%p bra L; ld.u64 %x1, [%a+8]; st.u32 [%x1], 1;"],
]));

// prettier-ignore
describe("shifts", () => check([
  ["p[n + tid]", "0:w+24*4", "add.s32 %r1, %n, %t; mad.wide.s32 %x1, %r1, 4, %a; st.u32 [%x1], 1;"],
  ["p[n - tid]", "0:w", "sub.s32 %r1, %n, %t; mad.wide.s32 %x1, %r1, 4, %a; st.u32 [%x1], 1;"],
  ["p[n * tid]", "0:w", "mul.lo.s32 %r1, %n, %t; mad.wide.s32 %x1, %r1, 4, %a; st.u32 [%x1], 1;"],
  ["p[n] and p[0]", "0:w", "mad.wide.s32 %x1, %n, 4, %a; st.u32 [%x1], 1; st.u32 [%a], 1;"],
  ["a stride of n", "0:w", "L: mad.wide.s32 %x1, %t, 4, %a; st.u32 [%x1], 1; add.s32 %t, %t, %n; @%p bra L;"],
  ["counting down from n", "0:w", "L: mad.wide.s32 %x1, %n, 4, %a; st.u32 [%x1], 1; add.s32 %n, %n, -1; @%p bra L;"],
]));

// prettier-ignore
describe("registers", () => check([
  ["one that is used again", "0:r 8:w", "ld.u32 %r1, [%a]; @%p bra L; mov.b64 %a, %b; @%p bra L; st.u32 [%a], 1; L:"],
  ["one that is set under a predicate", "0:w 8:w", "@!%p mov.b64 %a, %b; st.u32 [%a], 1;"],
  ["a loop that rotates them", "0:w 8:w 16:w", "L: st.u32 [%a], 1; mov.b64 %a, %b; mov.b64 %b, %c; @%p bra L;"],
  ["scopes with the same names and labels", "0:w 8:r 16:a", `
    { .reg .b64 %a; mov.b64 %a, %b; L: ld.u32 %r1, [%a]; @%p bra L; }
    { .reg .b64 %a; mov.b64 %a, %c; L: red.add.u32 [%a], 1; @%p bra L; }
    st.u32 [%a], 1;`],
  ["a table of branches", "0:w 8:w", "T: .branchtargets A, B; brx.idx %t, T; A: mov.b64 %a, %b; B: st.u32 [%a], 1;"],
  ["a branch to nowhere", "0:? 8:? 16:?", "bra MISSING;"],
]));

// prettier-ignore
describe("memory that holds pointers", () => check([
  ["slots of the stack", "0:r 8:w", `
    .local .align 8 .b8 d[16]; cvta.local.u64 %x1, d; st.v2.u64 [%x1], {%a, %b};
    ld.u64 %x2, [%x1]; ld.local.u64 %x3, [d+8]; ld.u32 %r1, [%x2]; st.u32 [%x3], %r1;`],
  ["an array on the stack", "0:w 16:w", `
    .local .align 8 .b8 d[16]; mov.u64 %x1, d; st.local.v2.u64 [d], {%a, %c};
    mad.wide.u32 %x2, %t, 8, %x1; ld.local.u64 %x3, [%x2]; st.u32 [%x3], 1;`],
  ["shared memory, read before it is written", "0:w",
    "@%p bra L; ld.shared.u64 %x1, [s+8]; st.u32 [%x1], 1; ret; L: st.shared.u64 [s+8], %a; st.shared.u64 [s], %b;", SHARED],
  ["shared memory without a name", "0:w", "st.shared.u64 [%t], %a; ld.shared.u64 %x1, [%r1]; st.u32 [%x1], 1;"],
  ["a table in a variable", "data:w table:rW", "ld.const.u64 %x1, [table]; st.u32 [%x1], 1;",
    ".global .u32 data; .global .u32 other; .const .u64 table[1] = {generic(data)};"],
]));

const SAME = ".func (.param .b64 r) same(.param .b64 p) { .reg .b64 %x; ld.param.b64 %x, [p]; st.param.b64 [r], %x; }";
const FILL = ".func fill(.reg .b64 %to) { st.u32 [%to], 1; st.global.u32 [flag], 1; }";

// prettier-ignore
describe("calls", () => check([
  ["two calls of one function", "0:r 8:w", `
    .param .b64 in; .param .b64 out;
    st.param.b64 [in], %a; call (out), same, (in); ld.param.b64 %x1, [out];
    st.param.b64 [in], %b; call (out), same, (in); ld.param.b64 %x2, [out];
    ld.u32 %r1, [%x1]; st.u32 [%x2], %r1;`, SAME],
  ["recursion that swaps", "0:w 8:w", "call swap, (%a, %b);",
    ".func swap(.reg .b64 %p, .reg .b64 %q) { st.u32 [%p], 1; call swap, (%q, %p); }"],
  ["a known pointer to a function", "0:w flag:w", "mov.u64 %x1, fill; call %x1, (%a), shape;", `.global .u32 flag; ${FILL}`],
  ["an unknown one", "0:? 8:r flag:?", `
    shape: .callprototype _ (.reg .b64 _); ld.u64 %x1, [%b]; call %x1, (%a), shape;`,
    `.global .u32 flag; ${FILL} .global .u64 table = fill;`],
  ["an external function that is given the stack", "0:?",
    ".local .b64 d; st.local.u64 [d], %a; cvta.local.u64 %x1, d; call outside, (%x1);", ".extern .func outside(.reg .b64 p);"],
  ["a launch from the device", "0:?", "call (%x1), cudaGetParameterBuffer, (8, 8); st.u64 [%x1], %a;"],
  ["malloc", "", "call (%x1), malloc, (%b); st.u64 [%x1], %a; call free, (%x1);"],
  ["printing an address", "", ".local .b64 d; st.local.u64 [d], %a; call (%r1), vprintf, ($f, d);", ".global .b8 $f[3] = {37, 112};"],
  ["printing a text", "0:r", ".local .b64 d; st.local.u64 [d], %a; call (%r1), vprintf, ($f, d);", ".global .b8 $f[3] = {37, 115};"],
]));

test("links units, each with names of its own", () => {
  const own = (access) => `.func own(.reg .b64 %p) { .reg .b32 %v; ${access} }`;
  const first = kernelWith(
    "call own, (%a); call other, (%b); red.add.u32 [count], 1;",
    `.extern .global .u32 count; .extern .func other(.reg .b64 %p); ${own("ld.u32 %v, [%p];")}`,
  );
  const second = `${HEAD}.visible .global .u32 count; ${own("st.u32 [%p], 1;")}
    .visible .func other(.reg .b64 %p) { call own, (%p); }`;
  expect(follow(first, second)).toBe("0:r 8:w count:a");
  expect(readPtx([first, second]).variables.map(({ name }) => name)).toEqual(["count"]);
});

test("indexes an array of structs among the parameters by its stride", () => {
  const text = `${HEAD}.entry k(.param .align 8 .b8 all[32], .param .u64 next) { .reg .b64 %x<5>; .reg .b32 %r;
    mov.b64 %x1, all; mad.wide.u32 %x2, %tid.x, 16, %x1; ld.param.v2.u64 {%x3, %x4}, [%x2];
    ld.u32 %r, [%x3]; st.u32 [%x4], %r; }`;
  expect(follow(text)).toBe("0:r 8:w 16:r 24:w");
});

test("takes what comes second in a debug build's sum for an index, if bytes are accessed", () => {
  const debug = (type) =>
    kernelWith(`ld.u64 %x1, [%b]; add.s64 %x2, %a, %x1; st.${type} [%x2], 1;`).replace("sm_90", "sm_90, debug");
  expect([follow(debug("u8")), follow(debug("u32"))]).toEqual(["0:w 8:r", "0:w 8:rW"]);
});
