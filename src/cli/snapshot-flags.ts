import type { Command } from "commander";
import { parseTorchVersion } from "../pytorch/model/versions.js";
import { integerOption, parsedOption, sizeOption } from "./options.js";

/** Checks the version at once, so that a typing mistake is reported before a large snapshot is read. */
const torchOption = parsedOption("--torch", (text) => {
  parseTorchVersion(text);
  return text;
});

/** The flags that describe the machine and the PyTorch version to replay a run on. */
export function addMachineFlags(command: Command): Command {
  return command
    .option(
      "--capacity <size>",
      "a limit on reserved memory (default: the one that the run met, if any)",
      sizeOption("--capacity"),
    )
    .option(
      "--card <size>",
      "the card's whole memory, for per_process_memory_fraction (default: the capacity)",
      sizeOption("--card"),
    )
    .option("--torch <version>", "PyTorch's version, such as 2.11 (default: what the file shows)", torchOption)
    .option(
      "--device <n>",
      "one device (default: one that runs out of memory, or else the busiest)",
      integerOption("--device"),
    );
}
