// Runs the cases of test/programs/cuda on the stand-ins, and compares with the logs that they left on a GPU.
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { basename, join } from "node:path";
import { afterAll, beforeAll, describe, test, vi } from "vitest";
import { checkLog } from "../../dist/recorder/translate/check-log.js";
import { kindsOf } from "../support/no-gpu.js";
import { buildCudaProgram, commandOf, CUDA_CASES, formsOf, runChecked } from "../support/programs.js";
import { loadRuns, unpackProcess } from "../support/recorder/stored-logs.js";
import { nvcc } from "./support/tools.js";

/** In the next two lists, the buggy and fixed forms differ only in the bytes that a kernel really touches. */
const WARNED_OF = `
  one_byte_shared end_of_a_wide_store stripes_of_512_bytes pointers_in_structs footprint_follows_data
  footprint_in_a_graph_follows_data last_byte_of_a_float3 first_byte_of_a_half column_crosses_a_part_of_a_row
  managed_list_read_early pinned_buffer_behind_a_table one_of_64_streams_not_joined race_amid_5000_queued_launches
  race_at_the_end_of_6_gigabytes two_names_for_a_page`.split(/\s+/);
/** Overruns, and reads of a buffer that was written in part. */
const MISSED = ["block_overrun_into_free_bytes", "kernel_overruns", "half_never_written", "row_padding_never_written"];
/** False alarms: a kernel is assumed to touch a whole buffer, but avoids the part that other work touches. */
const TAKEN_FOR_WHOLE = [
  "pointers_in_structs",
  "footprint_follows_data",
  "footprint_in_a_graph_follows_data",
  "managed_halves",
];
/** Verdicts unlike a GPU's: PTX proves a read of a constant that a GPU run only guesses, and no kernel can crash. */
const OTHER_KINDS = { constant_uploaded_late: ["race"], ends_with_an_illegal_address: ["race"] };
const UNSUPPORTED = ["loop_in_a_graph", "textures_over_memory_and_arrays"];

vi.setConfig({ maxConcurrency: availableParallelism() });

const outlinesOf = (findings) =>
  [...new Set(findings.map(({ kind, sites }) => `${kind} ${sites.map((site) => basename(site))}`))].sort();

describe.skipIf(!nvcc())("with no GPU", () => {
  const onGpu = loadRuns("test/fixtures/logs/cuda.json.br");
  let folder, cudaProgram;
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "memtwin-"));
    cudaProgram = await buildCudaProgram(folder, { nvcc: nvcc(), flags: ["-cudart", "shared"] });
  });
  afterAll(() => rmSync(folder, { recursive: true }));

  const forms = CUDA_CASES.flatMap((one) =>
    formsOf(one).map((fixed) => [fixed ? `${one.name} fixed` : one.name, one, fixed]),
  );

  test.concurrent.for(forms)("%s", async ([key, one, fixed], { expect }) => {
    const own = mkdtempSync(join(folder, "run-"));
    const options = { reportPath: join(own, "report.json"), flags: ["--no-gpu"], env: { KERNELS_DO_NOT_RUN: "1" } };
    const { stdout, stderr, report } = await runChecked(commandOf(one, { fixed, cudaProgram }), options);
    const { findings, warnings, errors } = report;
    expect(errors).toEqual([]);
    if (UNSUPPORTED.includes(one.name))
      return expect(kindsOf([...findings, ...warnings])).toEqual(["unsupported-call"]);
    if (one.endsNormally) expect(stdout, stderr).toMatch(/^done$/m);

    if (fixed && TAKEN_FOR_WHOLE.includes(one.name)) {
      expect(findings.length).toBeGreaterThan(0);
      for (const { message } of findings) expect(message).toContain("taken to touch the whole");
    } else if (!fixed && [...WARNED_OF, ...MISSED].includes(one.name)) {
      expect([findings, warnings.length > 0]).toEqual([[], WARNED_OF.includes(one.name)]);
    } else if (key in OTHER_KINDS) {
      expect(kindsOf(findings)).toEqual(OTHER_KINDS[key]);
    } else {
      const measured = onGpu[key].flatMap((packed) => checkLog(unpackProcess(packed, own)).findings);
      expect(outlinesOf(findings)).toEqual(outlinesOf(measured));
    }
  });
});
