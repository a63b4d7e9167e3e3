import type { CsvError, Info } from "csv-parse/browser/esm";
import { count, InputError, LimitError, onLine, printable } from "../../core/support/index.js";

const MAX_ROW_BYTES = 2 ** 20;
/**
 * A spreadsheet's limit on columns. Later delimiters count as text, so MAX_ROW_BYTES also stops a row of nothing but
 * delimiters.
 */
const MAX_CELLS = 2 ** 14;
const LINE_END = /\r\n|\n|\r/g;

/** Where a table starts in a text. */
export interface TableStart {
  /** The header's line, counted from 1, and the index of its first character. */
  readonly line: number;
  readonly at: number;
  readonly delimiter: string;
}

/** Takes a table's rows, each with as many cells as the header. */
export interface RowReader<Result> {
  row(cells: readonly string[], line: number): void;
  end(): Result;
}

/** "Buffer ID" and "buffer_id" are one name. */
export function columnName(cell: string): string {
  return cell.trim().toLowerCase().replace(/[ -]/g, "_");
}

/** The first line with two of the `known` names is the header. So a title may stand above it. */
export function findTable(text: string, known: readonly string[]): TableStart | undefined {
  let line = 1;
  for (const { 0: withEnd, index: at } of text.matchAll(/[^\r\n]*(?:\r\n|\n|\r|$)/g)) {
    const isHeader = (delimiter: string): boolean =>
      withEnd.split(delimiter).filter((cell) => known.includes(columnName(cell.replaceAll('"', "")))).length >= 2;
    const delimiter = [",", ";", "\t", "|"].find(isHeader);
    if (delimiter) return { line, at, delimiter };
    line++;
  }
  return undefined;
}

function explained(error: CsvError): InputError {
  if (error.code === "CSV_QUOTE_NOT_CLOSED") return new InputError("A quote opens in this row, and never closes.");
  if (error.code === "CSV_MAX_RECORD_SIZE") {
    return new LimitError(`The row is over the limit of ${count(MAX_ROW_BYTES, "byte")}. Is a quote left open?`);
  }
  if (!error.code.includes("QUOTE")) return new InputError(`The row is not CSV (${printable(error.code)}).`);
  return new InputError("The row has a stray quote. Put quotes around the whole cell, and double those inside it.");
}

function requireWidth(cells: readonly string[], width: number): void {
  // A spreadsheet pads rows with empty cells.
  const filled = cells.findLastIndex((cell) => cell !== "") + 1;
  if (cells.length >= width && filled <= width) return;
  const cutOff = cells.length < width ? " It may be cut off." : "";
  throw new InputError(`The row has ${count(cells.length, "cell")}, but the header has ${width}.${cutOff}`);
}

/** Reads CSV text that begins with its header. Any complaint gets the line on which its row starts. */
export async function readTable<Result>(
  texts: AsyncIterable<string>,
  { line: headerLine, delimiter }: TableStart,
  readerFor: (header: readonly string[]) => RowReader<Result>,
): Promise<Result> {
  // csv-parse's Node build needs Buffer and streams. Its browser build runs anywhere but is large, so it is loaded only
  // when a table is read.
  const { CsvError, parse } = await import("csv-parse/browser/esm");
  let reader: RowReader<Result> | undefined;
  let width = 0;
  // Lines are counted here because the parser gives a row's last line, and counts a CRLF inside quotes as two.
  let linesInRows = 0;
  const nextLine = ({ empty_lines }: Info): number => headerLine + linesInRows + empty_lines;

  function take(cells: string[], info: Info): undefined {
    if (!reader) {
      width = cells.findLastIndex((cell) => cell !== "") + 1;
      reader = readerFor(cells.slice(0, width));
    } else if (cells.some((cell) => cell !== "")) {
      requireWidth(cells, width);
      reader.row(cells, nextLine(info));
    }
    linesInRows++;
    for (const cell of cells) linesInRows += cell.match(LINE_END)?.length ?? 0;
  }

  const parser = parse({
    delimiter,
    record_delimiter: ["\r\n", "\n", "\r"],
    trim: true,
    skip_empty_lines: true,
    relax_column_count: true,
    max_record_size: MAX_ROW_BYTES,
    ignore_last_delimiters: MAX_CELLS,
    on_record: take,
  });
  const failure = new Promise<never>((_resolve, reject) => {
    parser.on("error", (error) =>
      reject(onLine(error instanceof CsvError ? explained(error) : error, nextLine(parser.info))),
    );
  });
  const step = (act: (done: (error?: unknown) => void) => void): Promise<void> =>
    new Promise((resolve) => act((error) => resolve(error ? failure : undefined)));
  // If the source fails first, nothing awaits `failure`, and its rejection would be unhandled.
  failure.catch(() => undefined);
  for await (const text of texts) if (text !== "") await step((done) => parser.write(text, done));
  await Promise.race([failure, new Promise((resolve) => parser.on("end", resolve).resume().end())]);
  return reader!.end();
}
