import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import * as ui from "./support/page.js";

const { button, choose, drop, fixture, openPage, saved, showView, textOf, view } = ui;

const PLAN = '{"memtwin":1}\n{"op":"alloc","id":"a","bytes":16}\n';
const WEIGHTS = fixture("weights/mixed.safetensors");

describe("opening files", () => {
  it("names the files that it does not show", async () => {
    const page = await openPage();
    const [plan, notes] = [saved("plan.jsonl", PLAN), saved("notes.txt", "to do")];
    await drop(page, plan, WEIGHTS, notes);
    await view(page).getByRole("heading", { name: "mixed.safetensors" }).waitFor();
    const notice = view(page).getByText("This shows mixed.safetensors. Not opened: notes.txt and plan.jsonl.");
    await notice.waitFor();
    await choose(page, WEIGHTS);
    await notice.waitFor({ state: "detached" });

    await drop(page, plan, notes);
    await textOf(page.getByRole("alert")).toMatch(/^notes\.txt and plan\.jsonl do not belong together/);
    await showView(page, "Plans");
    await expect.poll(() => page.getByRole("alert").count()).toBe(0);
  });

  it("leaves the plan alone for a stray file, and shows only the last file's error", async () => {
    const page = await openPage();
    const [notes, binary] = [saved("notes.txt", "to do"), saved("noise.jsonl", Buffer.from([255, 216, 255, 200]))];
    for (const path of [binary, notes]) {
      await choose(page, path);
      await textOf(page.getByRole("alert")).toBe(ui.complaintOf("run", path));
    }
    await view(page).getByRole("heading", { name: "pool-reuse.jsonl" }).waitFor();

    await showView(page, "Property tests");
    await choose(page, saved("mine.js", "function make() {}"));
    await textOf(page.locator(".alerts").getByRole("alert")).toMatch(/^mine\.js: .* paste its code into the editor\.$/);
    await page.getByRole("textbox", { name: "Allocator" }).waitFor();
  });

  it("names a view where the command line names another command", async () => {
    const page = await openPage();
    await choose(page, [
      fixture("weights/mamba-tiny/config.json"),
      saved("model.safetensors", Buffer.from("\x80\x04\x95 and so on", "latin1")),
    ]);
    await textOf(page.getByRole("alert")).toContain("For a PyTorch memory snapshot, use the Traces view.");
  });

  it.each([
    ["plan", "run", "plan.jsonl.gz", () => gzipSync(PLAN)],
    ["snapshot", "replay", "run.pickle.gz", () => readFileSync(fixture("pytorch/oom.pickle.gz"))],
  ])(
    "says of a cut-off gzipped %s what the command says, in view, until it is closed",
    async (_, command, name, bytes) => {
      const page = await openPage(ui.PAGE_URL, { viewport: { width: 360, height: 640 } });
      await page.locator(".verdict").waitFor();
      await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
      const path = saved(name, bytes().subarray(0, -12));
      await choose(page, path);
      await textOf(page.getByRole("alert")).toBe(ui.complaintOf(command, path));
      await textOf(page.getByRole("alert")).toBe(`${name}: The gzip data is cut off or damaged. Copy the file again.`);
      const { y, height } = await page.getByRole("alert").boundingBox();
      expect([y >= 0, y + height <= 640]).toEqual([true, true]);
      await button(page, "Close").press("Enter");
      await expect.poll(() => page.getByRole("alert").count()).toBe(0);
      expect(await page.evaluate(() => document.activeElement.closest("[role=tabpanel]") !== null)).toBe(true);
    },
  );
});
