import { InputError } from "memtwin";

const VIEW_OF_COMMAND: Record<string, string> = { run: "Plans", replay: "Traces", layout: "Layouts" };

/** A reader that is given another reader's file names that one's command, as in "use `memtwin replay`". */
const withViewsForCommands = (message: string): string =>
  message.replace(
    /(?<=(?:use|for|to|with) )`?memtwin (run|replay|layout)`?(?=[.)]|$)/g,
    (_, command: string) => `the ${VIEW_OF_COMMAND[command]} view`,
  );

/** Runs `work`, and words a complaint about the file as the command line does, but for the names of commands. */
export async function aboutFile<Result>(name: string, work: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const place = error.line === undefined ? name : `${name}:${error.line}`;
    throw new InputError(`${place}: ${withViewsForCommands(error.message)}`, { cause: error });
  }
}
