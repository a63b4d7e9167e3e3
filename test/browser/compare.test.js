import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { formatSize } from "../../dist/index.js";
import { runCli } from "../support/cli.js";
import * as ui from "./support/page.js";
import { smallSnapshot } from "./support/small-snapshot.js";

const { button, textOf } = ui;
const COMPARE_URL = `${ui.PAGE_URL}#compare`;
const [BATCH_2, BATCH_4] = [2, 4].map((batch) => ui.fixture(`pytorch-batches/lstm.batch${batch}.pickle.gz`));
const PEAKS = ["peakRequestedBytes", "peakAllocatedBytes", "peakReservedBytes"];

const field = (page, name) => ui.view(page).getByLabel(name, { exact: true });
const verdict = (page) => textOf(page.locator(".comparison > .notice:has(.headline)"));
const names = (page) => textOf(page.locator(".slot h2"));
const notes = (page) => textOf(page.locator(".comparison > .notice:not(:has(.headline))"));
const errors = (page) => textOf(page.locator(".alerts .notice"));
const commandsAnswer = (...args) => JSON.parse(runCli(["compare", ...args, "--json"]).stdout);
const signed = (bytes) => `${bytes > 0 ? "+" : ""}${formatSize(bytes)}`;

async function predict(page, typed) {
  for (const [name, text] of Object.entries(typed)) await field(page, name).fill(text);
  await button(page, "Predict").click();
}

async function chooseFor(page, name, path) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, name).click()]);
  await chooser.setFiles(path);
}

describe("the Compare view", () => {
  it("gives the command's peaks, sites and prediction, and keeps what is typed", async () => {
    const page = await ui.openPage();
    await ui.drop(page, BATCH_4, BATCH_2);
    const { a, b, sites } = commandsAnswer(BATCH_2, BATCH_4);
    await verdict(page).toContain(`B requests ${formatSize(b.peakRequestedBytes - a.peakRequestedBytes)} more`);
    await textOf(page.locator(".compared-run .value")).toBe(
      [a, b].flatMap((run) => PEAKS.map((key) => formatSize(run[key]))).join("\n"),
    );
    const changes = () => textOf(page.locator(".site-changes td b"));
    const live = sites.filter(({ sizes }) => sizes.length > 0);
    await changes().toBe(live.map(({ changeBytes }) => signed(changeBytes)).join("\n"));
    await button(page, "The most at any moment").click();
    const most = sites.map((site) => (site.b?.mostBytes ?? 0) - (site.a?.mostBytes ?? 0)).filter(Boolean);
    await changes().toBe(
      most
        .sort((one, other) => Math.abs(other) - Math.abs(one))
        .map(signed)
        .join("\n"),
    );
    const { categoriesAtPeak } = JSON.parse(runCli(["replay", BATCH_4, "--json"]).stdout);
    await textOf(page.locator(".make-up").last()).toContain(
      `Activations${formatSize(categoriesAtPeak.activationBytes)}`,
    );

    await predict(page, { "Batch of A": "2", "Batch of B": "4", "Predict for batch": "300", Capacity: "8GiB" });
    const { predicted, largestBatch } = commandsAnswer(
      BATCH_2,
      BATCH_4,
      ..."--batches 2,4 --to 300 --capacity 8GiB".split(" "),
    );
    const largest = `The largest batch that fits in 8 GiB is ${largestBatch}`;
    await verdict(page).toContain(`${largest}Batch 300 runs out of memory.`);
    await verdict(page).toContain(`${formatSize(predicted.peakReservedBytes)} reserved`);

    await button(page, "Swap").click();
    await verdict(page).toContain("From batches 4 and 2");
    await field(page, "Predict for batch").fill("24");
    await page.reload();
    await textOf(page.locator(".drop-zone .notice")).toContain("lstm.batch2.pickle.gz and lstm.batch4.pickle.gz");
    await ui.drop(page, BATCH_2, BATCH_4);
    await verdict(page).toContain(`${largest}Batch 24 fits, with no retry.`);
  });

  it("takes one file at a time, and loses neither to a bad file or a refused prediction", async () => {
    const page = await ui.openPage(COMPARE_URL);
    await ui.drop(page, BATCH_2);
    await names(page).toBe("lstm.batch2.pickle.gz\nNo file yet");
    await ui.drop(page, BATCH_2);
    await verdict(page).toMatch(/^No difference/);
    await chooseFor(page, "Replace A", BATCH_4);
    await verdict(page).toContain("reserves 100 MiB less");

    const cutOff = ui.saved("cut.pickle", gunzipSync(readFileSync(BATCH_4)).subarray(0, 5000));
    await ui.drop(page, cutOff);
    await errors(page).toBe(ui.complaintOf("replay", cutOff));
    await names(page).toBe("lstm.batch4.pickle.gz\nlstm.batch2.pickle.gz");

    await predict(page, { "Batch of A": "2", "Batch of B": "4", "Predict for batch": "24" });
    await errors(page).toContain("The batches seem to be in the wrong order");
    await verdict(page).toContain("reserves 100 MiB less");
    await field(page, "Batch of A").fill("4");
    await errors(page).toBe("");
  });

  it("says first that a run ran out of memory, and sends a leak to the view that can follow it", async () => {
    const runs = ["tight.expandable", "tight"].map((name) => ui.fixture(`pytorch/${name}.pickle.gz`));
    const page = await ui.openViewOf(runs);
    await verdict(page).toBe(
      "A and B ran out of memory. At its peak, B requests 13.40 MiB less and reserves 8 MiB less",
    );
    expect(runCli(["compare", ...runs]).stdout).not.toContain("not what is requested");
    await chooseFor(page, "Replace B", ui.fixture("pytorch-steps/text-leak.pickle.gz"));
    await textOf(page.locator(".growth > p").last()).toContain("open this run in Traces and replay it with a capacity");
  });

  it("opens from `memtwin view A B`, and has the field that its note asks for", async () => {
    const run = ui.fixture("pytorch-batches/equal-blocks.json.gz");
    const args = [run, run, "--batches", "2,4", "--to", "4", "--config", "roundup_power2_divisions:4"];
    const page = await ui.openViewOf(args);
    await notes(page).toBe(
      commandsAnswer(...args)
        .warnings.map(({ message }) => message)
        .join("\n"),
    );
    await notes(page).toContain("Give PyTorch's version");
    await predict(page, { "PyTorch version": "2.11" });
    const { predicted } = commandsAnswer(...args, "--torch", "2.11");
    await verdict(page).toContain(`Batch 4 would reserve ${formatSize(predicted.peakReservedBytes)}`);
    await notes(page).not.toContain("Give PyTorch's version");
  });

  it("offers the devices, shows sites as text, and compares final states where there is no history", async () => {
    const snapshotOf = (second) => smallSnapshot({ first: "load", second, devices: 2 });
    const page = await ui.openPage(COMPARE_URL);
    await ui.drop(page, ui.saved("a.json", snapshotOf("step")), ui.saved("b.json", snapshotOf(ui.MARKUP)));
    await textOf(page.locator(".site-changes")).toContain(ui.MARKUP);
    await textOf(page.locator(".slot p")).toMatch(/^cuda:1.*\ncuda:1/);
    await page.getByRole("combobox", { name: "Device" }).selectOption("cuda:0");
    await textOf(page.locator(".slot p")).toMatch(/^cuda:0.*\ncuda:0/);

    const { segments } = JSON.parse(snapshotOf("step"));
    await ui.drop(page, ui.saved("still.json", JSON.stringify({ segments })));
    await notes(page).toContain("B has no history, so the final states are compared");
    await textOf(page.locator(".compared-run h2")).toBe("A at the end\nB at the end");
  });
});
