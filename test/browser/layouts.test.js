import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { ggufFile, safetensorsOfNames } from "../support/checkpoints.js";
import { runCli } from "../support/cli.js";
import * as ui from "./support/page.js";
import { expectAccessible, expectInWindow, TOUCH_PHONE } from "./support/reach.js";

const { fixture, MARKUP, openPage, textOf } = ui;
const MIXED = fixture("weights/mixed.safetensors");
const SHARDED = fixture("weights/mamba-tiny-sharded");
const grouped = (value) => value.toLocaleString("en-US");

async function expectLayoutOf(page, args) {
  const { totalBytes, tensors } = JSON.parse(runCli(["layout", ...args, "--json"]).stdout);
  await textOf(ui.figure(page, "Total").locator(".detail")).toBe(`${grouped(totalBytes)} bytes`);
  const cells = tensors.flatMap(({ name, paddingBytes, offset, bytes }) => [
    name,
    ...[paddingBytes, offset, bytes].map(grouped),
  ]);
  await textOf(page.locator(".tensors td code, .tensors td.number")).toBe(cells.join("\n"));
}

describe("the layout view", () => {
  it("shows a dropped checkpoint's tensors and padding as `memtwin layout` does", async () => {
    const page = await openPage();
    await ui.drop(page, MIXED);
    await expectLayoutOf(page, [MIXED]);
    expect(await page.locator(".heap .padding").count()).toBe(0);
    await page.getByLabel("Align").fill("64");
    await page.getByLabel("Cast floats to").selectOption("bf16");
    await expectLayoutOf(page, [MIXED, "--align", "64", "--dtype", "bf16"]);
    expect(await page.locator(".heap .padding").count()).toBeGreaterThan(5);
  });

  it("takes all the files of a sharded model at once, and filters by a group", async () => {
    const page = await openPage();
    await ui.choose(
      page,
      readdirSync(SHARDED).map((name) => join(SHARDED, name)),
    );
    await expectLayoutOf(page, [SHARDED]);
    await ui.button(page, "backbone.layers.*.mixer.A_log").click();
    await textOf(page.locator(".tensors td code")).toMatch(/^(backbone\.layers\.\d\.mixer\.A_log\n?){2,}$/);
  });

  it("takes a dropped folder, also where the page is a file", async () => {
    const page = await openPage();
    await ui.drop(page, SHARDED);
    await expectLayoutOf(page, [SHARDED]);
  });

  it("lays out a config", async () => {
    const config = fixture("weights/mamba-tiny/config.json");
    const page = await openPage();
    await ui.drop(page, config);
    await page.getByLabel("Input width").fill("7");
    await expectLayoutOf(page, [config, "--input-dim", "7"]);
  });

  it("gives the command line's message for a cut-off file, and goes on", async () => {
    const path = ui.saved("cut.safetensors", readFileSync(MIXED).subarray(0, -5));
    const page = await openPage();
    await ui.drop(page, path);
    await textOf(page.getByRole("alert")).toBe(ui.complaintOf("layout", path));
    await ui.button(page, "Open an example").click();
    await textOf(ui.figure(page, "Tensors")).toContain("43");
    await textOf(page.getByRole("alert")).toBe("");
  });

  it("has a tensor's name and offset in view together on a phone", async () => {
    const name = `model.${"a_long_part.".repeat(8)}weight`;
    const page = await openPage(ui.PAGE_URL, TOUCH_PHONE);
    await ui.choose(page, ui.saved("long.safetensors", safetensorsOfNames(["first", name])));
    const cells = page.locator(".tensors tbody tr").last().locator("td:visible");
    await textOf(cells).toBe(`${name}u8 [1], 1 byte\n1`);
    await cells.first().evaluate((cell) => cell.scrollIntoView({ block: "center" }));
    for (const cell of await cells.all()) await expectInWindow(cell);
    await expectAccessible(page);
  });

  it("keeps what was typed over a reload, for the example and for a file, even a bad setting", async () => {
    const page = await openPage();
    const fields = () =>
      Promise.all(["Align", "Cast floats to", "Filter"].map((label) => page.getByLabel(label).inputValue()));
    await ui.showView(page, "Layouts");
    await ui.button(page, "Open an example").click();
    await page.getByLabel("Cast floats to").selectOption("f16");
    await page.getByLabel("Filter").fill("a_log");
    await page.reload();
    await textOf(page.locator(".tensors h2")).toBe("4 of 43 tensors");
    expect(await fields()).toEqual(["256", "f16", "a_log"]);

    await ui.choose(page, MIXED);
    await expectLayoutOf(page, [MIXED]);
    await page.getByLabel("Align").fill("48");
    await page.reload();
    await textOf(ui.view(page).locator(".drop-zone .notice")).toContain("mixed.safetensors");
    await ui.choose(page, MIXED);
    await textOf(page.getByRole("alert")).toContain("power of two, not 48");
    expect(await fields()).toEqual(["48", "", ""]);
    await page.getByLabel("Align").fill("64");
    await expectLayoutOf(page, [MIXED, "--align", "64"]);
  });

  it("names the field at fault in an error that is in view, can be closed, and goes when it is mended", async () => {
    const page = await openPage(ui.PAGE_URL, TOUCH_PHONE);
    await ui.choose(page, fixture("weights/mamba-tiny/config.json"));
    const alert = page.getByRole("alert");
    await page.getByLabel("Input width").fill("0");
    await textOf(alert).toBe("Input width must be 1 or more, not 0.");
    await page.locator(".tensors tr").last().scrollIntoViewIfNeeded();
    await expectInWindow(alert);
    await alert.getByRole("button").tap();
    await textOf(alert).toBe("");
    await page.getByLabel("Align").fill("3");
    await textOf(alert).toMatch(/^Align: .* power of two, not 3\.$/);
    await page.getByLabel("Input width").fill("");
    await page.getByLabel("Align").fill("4");
    await textOf(ui.figure(page, "Padding")).toContain("to align on 4");
    await textOf(alert).toBe("");
  });
});

describe("the page that `memtwin view` writes", () => {
  it.each([
    ["a file", MIXED],
    ["a folder", fixture("weights/mamba-tiny")],
    ["an index", join(SHARDED, "model.safetensors.index.json")],
  ])("shows the layout of %s", async (_, path) => {
    const args = [path, "--align", "256", "--dtype", "f16"];
    await expectLayoutOf(await ui.openViewOf(args), args);
  });

  it("shows the layout of a GGUF file", async () => {
    const tensors = [0, 1].map((at) => ({ name: `blk.${at}.w`, shape: [3, 5], offset: 64 * at }));
    const path = ui.saved("model.gguf", ggufFile({ tensors, dataBytes: 128 }));
    await expectLayoutOf(await ui.openViewOf([path]), [path]);
  });

  it("keeps a tensor's name as text, also from a gzipped file", async () => {
    const path = ui.saved("odd.safetensors.gz", gzipSync(safetensorsOfNames([MARKUP])));
    const page = await ui.openViewOf([path]);
    await textOf(page.locator(".heap b, .groups button, .tensors code")).toBe([MARKUP, MARKUP, MARKUP].join("\n"));
  });

  it("gives the offset of the filter's first match on a phone's first screen", async () => {
    const path = ui.fixture("weights/mamba-tiny/model.safetensors");
    const page = await ui.openPage(ui.PAGE_URL, TOUCH_PHONE);
    await ui.choose(page, path);
    await page.getByLabel("Filter").fill("a_log");
    const { tensors } = JSON.parse(runCli(["layout", path, "--json"]).stdout);
    const [{ name, offset }, ...more] = tensors.filter((each) => each.name.includes("A_log"));
    const match = page.locator(".first-match");
    await ui.textOf(match).toContain(`${name} is at offset ${offset.toLocaleString("en-US")},`);
    await ui.textOf(match).toContain(`has ${more.length} more`);
    await expectInWindow(match);
  });
});
