#!/usr/bin/env node
import { createRequire } from "node:module";
import type * as Commander from "commander";
import { restartIfAddressesAreCapped } from "./address-cap.js";
import { EXIT, reportFailure } from "./exit.js";
import { printError, watchOutput } from "./terminal.js";

const require = createRequire(import.meta.url);
// Commander is CommonJS, and `require` loads it several milliseconds sooner than `import` does.
const { Command, CommanderError } = require("commander") as typeof Commander;

/** Each is a file in commands/. Only the one that is asked for is loaded, which keeps start-up short. */
const COMMANDS = [
  "check",
  "run",
  "diff",
  "fuzz",
  "shrink",
  "replay",
  "advise",
  "compare",
  "layout",
  "score",
  "pack",
  "view",
  "doctor",
];

interface CommandModule {
  /** The end of its help. */
  EXAMPLES: string;
  define(command: Commander.Command): void;
}

await restartIfAddressesAreCapped();
watchOutput();
const loaded = COMMANDS.includes(process.argv[2]) ? [process.argv[2]] : COMMANDS;
// Positional options keep a checked program's own --version or --help from being taken for memtwin's.
const program = new Command("memtwin")
  .description("A deterministic twin of CUDA memory.")
  .version((require("../../package.json") as { version: string }).version)
  .exitOverride()
  .enablePositionalOptions(loaded.includes("check"))
  .configureOutput({ outputError: (text) => printError(text.trimEnd()) })
  .addHelpText(
    "after",
    `
Examples:
  memtwin check -- python train.py    find the races in a CUDA program
  memtwin run plan.jsonl              check a plan, with no GPU
  memtwin diff plan.jsonl             compare the simulator with this machine's GPU
  memtwin replay snapshot.pickle      explain a PyTorch run's memory
  memtwin help run                    the options of one command

Exit codes: 0 clean; 1 findings, a divergence or a failed property; 2 bad input or usage; 3 no usable GPU;
4 the checked program failed.`,
  );

try {
  for (const name of loaded) {
    const { define, EXAMPLES } = (await import(`./commands/${name}.js`)) as CommandModule;
    define(program.command(name).addHelpText("after", `\nExamples:${EXAMPLES}`));
  }
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.clean : EXIT.badInput;
  else process.exitCode = reportFailure(error);
}
