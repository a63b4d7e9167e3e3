import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { InputError } from "../../src/core/support/index.js";
import { readPtx } from "../../src/recorder/modules/ptx/index.js";
import { HEAD, kernelWith, usesOf } from "./ptx/uses.js";

const COPY = kernelWith("ld.u32 %r1, [%a]; st.u32 [%b], %r1;");
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).join("\n");

test("lays out parameters, shared memory and the bound on threads", () => {
  const [kernel] = readPtx([
    `${HEAD}.extern .shared .align 16 .b8 dynamic[]; .shared .align 8 .b8 used[16]; .shared .b8 unused[99];
    .entry k(.param .u8 a, .param .u64 .ptr .global .align 1 b, .param .f32 c, .param .align 16 .b8 d[20], .param.u16 e)
    .maxntid 32, 4, 2 .minnctapersm 1 .pragma "nounroll";
    { .shared .f32 own[2][4]; st.shared.u8 [used], 1; st.shared.u8 [dynamic], 1; }`,
  ]).kernels;
  expect(kernel).toMatchObject({ name: "k", basis: "ptx", sharedBytes: 48, mostThreads: 256 });
  expect(kernel.parameters.map(({ offset, bytes }) => `${offset}+${bytes}`).join(" ")).toBe("0+1 8+8 16+4 32+20 52+2");
});

test("gives variables with their first bytes", () => {
  const { variables } = readPtx([
    `${HEAD}.global .attribute(.managed) .align 16 .f32 a[3] = {0f3F800000, -2.5e-1};
    .const .s16 b[][2] = {{-2}, {0x102, 010}}, c; .global .u64 d = 18446744073709551615;
    .global .b8 large[80000000000]; .extern .global .u32 elsewhere;`,
  ]);
  const rows = variables.map((one) => [
    one.name,
    one.bytes,
    one.align,
    one.isManaged,
    Buffer.from(one.initial).toString("hex"),
  ]);
  expect(rows).toEqual([
    ["a", 12, 16, true, "0000803f000080be"],
    ["b", 8, 2, false, "feff000002010800"],
    ["c", 2, 2, false, ""],
    ["d", 8, 8, false, "ffffffffffffffff"],
    ["large", 80e9, 1, false, ""],
  ]);
});

test.each([
  ["CRLF, a byte order mark and a NUL", `\ufeff${COPY.replaceAll("\n", "\r\n")}\0`],
  ["one line", COPY.replaceAll("\n", " ")],
  ["tabs and tight commas", COPY.replaceAll(", ", ",").replaceAll(" ", "\t")],
  ["comments", `// }\n${COPY.replaceAll(";", "; /* { st.u32 [%a], 1; */ // }\n")}`],
  ["places", COPY.replace("st.u32", ".loc 1 2 3, function_name $L__info+4, inlined_at 1 5 6 st.u32")],
  ["debug sections", `${COPY}\n.file 1 "a{.cu"\n.section .debug_str { $L: .b8 1 // }\n }`],
  ["unknown directives", COPY.replace("st.u32", ".novel 1; st.u32").replace(".visible", ".novel 2\n.visible")],
])("reads %s", (_, text) => expect(usesOf(readPtx([text]).kernels[0])).toBe("0:r 8:w"));

test.each([
  ["", "PTX, line 1: it must begin with .version, but is empty"],
  ["\n~ELF", 'PTX, line 2: it must begin with .version, but has "~"'],
  [`${HEAD}\n.entry k() {\n ret;`, 'PTX, line 5: "k" is cut short: its { is never closed'],
  [`${HEAD}.entry k() { {\n}\n.entry l() {}`, 'line 4: "k" is cut short'],
  [`${HEAD}.entry k(.param .u64 a,`, "line 4: a list of parameters is cut short"],
  [`${HEAD}.entry k()`, 'line 4: "k" is cut short before its body'],
  [`${HEAD}.entry k() {}\n}`, "line 5: a } closes nothing"],
  [`${HEAD}/* open`, "line 4: a comment is never closed"],
  [`${HEAD}.global .b8 v[2] = {1,`, "line 4: a variable's first value is cut short"],
])("refuses %j", (text, message) => {
  expect(() => readPtx([text])).toThrow(InputError);
  expect(() => readPtx([text])).toThrow(message);
});

test("reads or refuses a text with a piece cut out or moved", () => {
  const text = kernelWith(
    `.local .b8 d[16]; st.local.v2.u64 [d], {%a, %b}; L: call (%x1), f, (%a); mov.b64 {%r1, %r2}, %x1;
    mov.b64 %x2, {%r1, %r2}; and.b64 %x3, %x2, -16; atom.cas.b64 %x4, [%x3+8], 0, %c; cp.async.ca.shared.global [%t], [v], 4;
    setp.lt.u32 %p, %t, 4; @%p bra L;`,
    ".global .u32 v[2][2] = {{1}, {2}}; .func (.reg .b64 %r) f(.reg .b64 %p) { ld.u64 %r, [%p]; }",
  );
  const at = fc.nat(text.length);
  const property = fc.property(at, fc.nat(12), at, fc.nat(12), (start, cut, from, moved) => {
    try {
      readPtx([text.slice(0, start) + text.slice(from, from + moved) + text.slice(start + cut)]);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
  });
  fc.assert(property, { numRuns: 1500, seed: 1 });
});

describe("gives up, and says unknown, on", () => {
  const call = (to) => `call f${to}, (%p);`;
  const chain = (count, calls) =>
    times(
      count,
      (at) => `.func f${at}(.reg .b64 %p) { ${at + 1 < count ? call(at + 1).repeat(calls) : "st.u8 [%p], 1;"} }`,
    );
  test.each([
    ["calls that double at each level", kernelWith("call f0, (%a);", chain(60, 2))],
    ["very deep calls", kernelWith("call f0, (%a);", chain(5000, 1))],
    ["very deep scopes", kernelWith(`${"{".repeat(50000)} st.u8 [%a], 1; ${"}".repeat(50000)}`)],
  ])("%s", (_, text) => expect(usesOf(readPtx([text]).kernels[0])).toBe("0:? 8:? 16:?"));
});
