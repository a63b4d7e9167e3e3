import { describe, expect, it } from "vitest";
import { checkAllocator, describeAllocatorOp } from "../../src/testing/index.js";
import { STARTERS } from "../../web/properties/starters.js";
import { button, MARKUP, openPage, PAGE_URL, replaceCode, showView, textOf, view } from "./support/page.js";
import { expectInWindow, TOUCH_PHONE } from "./support/reach.js";

const code = (page) => page.getByRole("textbox", { name: "Allocator" });
const outcome = (page) => page.locator(".outcome");

async function openProperties() {
  const page = await openPage(`${PAGE_URL}#properties`);
  await page.locator(".counterexample").waitFor();
  return page;
}

async function run(page, code) {
  await replaceCode(page, "Allocator", code);
  await page.keyboard.press("ControlOrMeta+Enter");
}

describe("the property view", () => {
  it("draws the shrunk counterexample that Node finds with the same seed", async () => {
    const page = await openProperties();
    await page.getByLabel("Seed").fill("77");
    await textOf(outcome(page)).toContain("from before your last change");
    await button(page, "Run").click();
    await textOf(outcome(page)).toContain("Found with seed 77");

    const make = new Function(`${STARTERS[0].source}; return make;`)();
    const { failure } = await (async () => checkAllocator(make, { seed: 77, runs: 500, align: 4 }))().catch(
      (error) => error,
    );
    const calls = failure.ops.map((op, at) => `${at + 1}. ${describeAllocatorOp(op)}`);
    await textOf(page.locator(".counterexample code")).toBe(`${calls.join("\n")} fails here`);
    expect(await page.locator(".counterexample .heap").count()).toBe(calls.length);
    expect(await page.locator(".failing .heap .wrong").count()).toBe(1);
  });

  it("catches each buggy starter and passes each correct one", async () => {
    const page = await openProperties();
    await page.getByLabel("Runs").fill("150");
    // A correct one comes between the buggy ones, so that no verdict can be taken for the next one's.
    const correct = STARTERS.filter(({ fails }) => fails.length === 0);
    for (const [at, { id, fails }] of STARTERS.filter((each) => !correct.includes(each)).entries()) {
      await page.getByLabel("Start from").selectOption(correct[at % correct.length].id);
      await textOf(outcome(page)).toContain("No counterexample in 150 runs with seed 1");
      await page.getByLabel("Start from").selectOption(id);
      await textOf(page.getByRole("alert")).toMatch(new RegExp(`^The (${fails.join("|")}) check failed`));
    }
  });

  it("stops an endless loop, and runs again afterwards", async () => {
    const page = await openProperties();
    await run(page, "function make() { for (;;); }");
    await button(page, "Stop").click();
    await textOf(outcome(page)).toBe("Stopped, with no verdict.");
    await expect.poll(() => page.workers().length).toBe(0);
    expect(await page.evaluate(() => document.activeElement.ariaLabel)).toBe("Allocator");
    await page.getByLabel("Runs").fill("10");
    await run(page, "const make = (capacity, align) => new Extents(capacity, { align });");
    await textOf(outcome(page)).toContain("No counterexample in 10 runs");
  });

  it("draws a race between streams, with the driver's calls, and opens it as a plan", async () => {
    const page = await openProperties();
    await page.getByLabel("Start from").selectOption("no-wait");
    await textOf(page.getByRole("alert")).toContain("the write of a on stream 0 before the write of b on stream 1");
    await textOf(page.locator(".counterexample .lanes .op")).toBe(
      ["new segment 1", "allocate a", "write a", "free a", "record event 1", "allocate b", "write b"].join("\n"),
    );
    expect(await page.locator(".counterexample .link.race").count()).toBe(1);
    await textOf(page.locator(".driver-calls")).toMatch(/^allocateSegment\(1\) → 0x\w+\nrecord\(stream 0\) → event 1$/);
    await page.locator(".counterexample .lanes").press("ArrowUp");
    await textOf(page.locator(".race-step code")).toBe("allocate b");
    await button(page, "Open as a plan").click();
    await view(page).getByRole("heading", { name: "race.jsonl" }).waitFor();
    await textOf(view(page).locator(".verdict[aria-busy=false]")).toContain('"stream 1"');
  });

  it("keeps the user's code and options, and asks before a starter replaces the code", async () => {
    const page = await openProperties();
    const own = "const make = (capacity, align) => new Extents(capacity, { align }); // mine";
    const starter = page.getByLabel("Start from");
    await page.getByLabel("Runs").fill("7");
    await button(page, "More options").click();
    await page.getByLabel("maxCapacity").fill("1MiB");
    await replaceCode(page, "Allocator", own);
    await page.reload();
    await textOf(code(page)).toBe(own);
    await textOf(starter.locator("option:checked")).toBe("Your own code");
    await textOf(outcome(page)).toContain("No result yet");
    await button(page, "More options (1 set)").waitFor();
    await button(page, "Run").click();
    await textOf(outcome(page)).toContain("No counterexample in 7 runs");

    await starter.selectOption("extents");
    await button(page, "Keep mine").click();
    await showView(page, "Plans");
    await page.goBack();
    await textOf(code(page)).toBe(own);
    expect(await starter.inputValue()).toBe("");
    await starter.selectOption("extents");
    await button(page, "Replace").click();
    await textOf(code(page)).toContain("memtwin's own best fit");
    await expect.poll(() => starter.inputValue()).toBe("extents");
  });

  it("has each option that its advice names", async () => {
    const page = await openProperties();
    await page.getByLabel("Runs").fill("20");
    await run(
      page,
      `export async function make(capacity, align) {
        if (capacity !== 4096) throw new Error("Only one size.");
        return new Extents(capacity, { align });
      }`,
    );
    await textOf(page.getByRole("alert")).toMatch(
      /on line 2:.*Only one size.*set capacity, minCapacity or maxCapacity/s,
    );
    await button(page, "More options").click();
    await page.getByLabel("capacity", { exact: true }).fill("4KiB");
    await button(page, "Run").click();
    await textOf(outcome(page)).toContain("No counterexample in 20 runs");
  });

  it("says what is wrong with code or settings that cannot run, and where", async () => {
    const page = await openProperties();
    await run(page, "const a = 1;\n\nfunction make( {;\n}");
    await textOf(page.getByRole("alert")).toBe("allocator.js:3: SyntaxError: Unexpected token.");
    await textOf(page.locator(".cm-lintRange-error")).toBe("function make( {;");
    await page.keyboard.type(" ");
    await expect.poll(() => page.getByRole("alert").count()).toBe(0);
    await run(page, '// Pasted.\nimport { Extents } from "memtwin";');
    await textOf(page.getByRole("alert")).toMatch(/^allocator\.js:2: The page cannot import/);
    await run(page, "\n\n\nmissing();");
    await textOf(page.getByRole("alert")).toMatch(/^allocator\.js:4: ReferenceError/);
    await run(page, "const other = 1;");
    await textOf(page.getByRole("alert")).toContain("must define a function make");
    await run(page, `const make = () => ({ allocate() { throw new Error(${JSON.stringify(MARKUP)}); }, free() {} });`);
    await textOf(page.getByRole("alert")).toContain(MARKUP);
    await page.getByLabel("Seed").fill("1.5");
    await button(page, "Run").click();
    await textOf(page.getByRole("alert")).toBe('Seed takes a whole number, not "1.5".');
    await page.getByLabel("Seed").fill("1");
    await expect.poll(() => page.getByRole("alert").count()).toBe(0);
  });

  it("runs from beside the code on a phone, and brings the answer into view", async () => {
    const page = await openPage(`${PAGE_URL}#properties`, TOUCH_PHONE);
    await page.locator(".counterexample").waitFor();
    await replaceCode(page, "Allocator", "const make = () => ({ allocate: () => null, free() {} });");
    await button(page, "Run this code").tap();
    await expectInWindow(page.getByText("The recovery check failed"));
  });
});
