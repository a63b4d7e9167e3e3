// A short way to write a kernel's uses: "0:r 8:w+16*4 counter:a".

/** In the order of the bits of USE. R and W are `readsBeyond` and `writesBeyond`. */
const LETTERS = [..."rwa?sRW"];
const spell = (use) => LETTERS.filter((_, bit) => use & (1 << bit)).join("");

/** Leaves out the variables that the compiler makes for texts and constants. */
export function usesOf({ pointers, variables }) {
  const shifted = (shift) => (shift ? `+${shift.offset}*${shift.scale}` : "");
  const own = [...variables].filter(([name]) => !name.includes("$") && !name.startsWith("__")).sort();
  return [
    ...pointers.map(({ offset, use, shift }) => `${offset}:${spell(use)}${shifted(shift)}`),
    ...own.map(([name, use]) => `${name}:${spell(use)}`),
  ].join(" ");
}

export const HEAD = ".version 8.0\n.target sm_90\n.address_size 64\n";

/** A kernel with three slots at 0, 8 and 16, loaded into %a, %b and %c, and an int at 24, loaded into %n. */
export function kernelWith(body, before = "") {
  return `${HEAD}${before}
.visible .entry k(.param .u64 a, .param .u64 b, .param .u64 c, .param .u32 n) {
  .reg .b64 %a, %b, %c, %i, %x<9>; .reg .b32 %n, %t, %r<9>; .reg .pred %p; .reg .f32 %f<9>;
  ld.param.u64 %a, [a]; ld.param.u64 %b, [b]; ld.param.u64 %c, [c]; ld.param.u32 %n, [n];
  mov.u32 %t, %tid.x; mul.wide.u32 %i, %t, 4;
  ${body}
  ret;
}`;
}
