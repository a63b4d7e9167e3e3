// The Plans view on a recorded plan of a million ops, with hundreds of streams and thousands of groups of findings.
import { statSync } from "node:fs";
import { join } from "node:path";
import { formatSize } from "memtwin";
import { compare } from "../harness/compare.js";
import { scratchFolder } from "../harness/machine.js";
import { describeGaps, frameGapsDuring, meterMessages } from "../harness/page-meters.js";
import { writeRecordedPlan } from "../workloads/recorded-plan.js";

const OPS = 1_000_000;
const SCROLL_STEPS = 60;
/** Long enough for a check to start after each key. */
const TYPING_DELAY_MS = 300;

const grouped = (value) => value.toLocaleString("en-US");

/** Runs in the page: the seconds from a click to the first frame in which the text at `selector` has changed. */
async function secondsToChange(button, selector) {
  const text = () => document.querySelector(selector)?.textContent;
  const [before, start] = [text(), performance.now()];
  button.click();
  do await new Promise(requestAnimationFrame);
  while (text() === before || document.querySelector(".verdict[aria-busy=true]"));
  return (performance.now() - start) / 1000;
}

export async function measurePlanView(page, url, rounds) {
  const path = join(scratchFolder(), "million.jsonl");
  const { races, warnings } = writeRecordedPlan(path, { ops: OPS });
  const title = `A page with a plan of ${grouped(OPS)} ops (${formatSize(statSync(path).size)})`;
  const verdict = `${grouped(races.length)} findings, ${grouped(warnings.length)} warnings in ${grouped(OPS)} ops`;
  const settled = () => page.locator(".verdict[aria-busy=false]", { hasText: verdict }).waitFor();
  const row = (work, subject) => compare({ work: `${title}: ${work}`, rounds, warmUps: 0, subject });
  const longestStall = { seconds: ({ high }) => high / 1000, note: describeGaps };
  let bytesCopied;

  await row("from choosing the file to the verdict", {
    name: "open",
    async prepare() {
      await page.goto("about:blank");
      await page.goto(`${url}#plans`);
      bytesCopied = await meterMessages(page);
    },
    async run() {
      const gaps = await frameGapsDuring(page, () => page.setInputFiles("input[type=file]", path).then(settled));
      return { gaps, bytes: await bytesCopied() };
    },
    check: () => page.locator(".step-detail", { hasText: `Line ${races[0]}:` }).waitFor(),
    note: ({ gaps, bytes }) => `${describeGaps(gaps)}; ${formatSize(bytes)} copied between threads`,
  });

  const buttons = (name) => page.getByRole("button", { name, pressed: false });
  await page.getByRole("slider", { name: "Step" }).fill(String(OPS / 2));
  for (const [name, work, button, changes] of [
    ["step", "from Next op to its arenas", page.getByLabel("Next op"), ".arenas h2"],
    ["finding", "from Next finding to its row", page.getByLabel("Next finding"), ".row.current"],
    ["filter", "from a kind to its groups", buttons(/^(race|unmodelled-call) /).last(), ".finding .badge"],
  ]) {
    const run = () => button.evaluate(secondsToChange, changes);
    await row(work, { name, run, check: settled, seconds: (seconds) => seconds });
  }

  const firstRow = () => page.locator(".lanes .row").first().textContent();
  await page.locator(".lanes").hover();
  await row("the longest stall while scrolling the lanes", {
    name: "scroll",
    prepare: firstRow,
    async run(before) {
      const gaps = await frameGapsDuring(page, async () => {
        for (let turn = 0; turn < SCROLL_STEPS; turn++) await page.mouse.wheel(0, 400);
      });
      return { ...gaps, before };
    },
    check: async ({ before }) => (await firstRow()) !== before,
    ...longestStall,
  });

  await page.getByRole("textbox", { name: "Plan", exact: true }).focus();
  await row("the longest stall from typing five keys to the new verdict", {
    name: "type",
    run: () => frameGapsDuring(page, () => page.keyboard.type("     ", { delay: TYPING_DELAY_MS }).then(settled)),
    check: () => page.getByRole("heading", { name: "million.jsonl (edited)" }).isVisible(),
    ...longestStall,
  });
}
