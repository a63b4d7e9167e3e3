import type { Command } from "commander";
import { parseTorchVersion } from "../pytorch/model/versions.js";
import { integerOption, parsedOption, sizeOption } from "./options.js";

/** A typing mistake should not have to wait for a gigabyte to be read. */
const torchOption = parsedOption("--torch", (text) => {
  parseTorchVersion(text);
  return text;
});

/** The flags that say where a recorded run is to be replayed. */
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
