import { count, LimitError } from "../../core/support/index.js";
import { type Column, grown } from "../pickle/sequence-table.js";

export const FIRST_ROWS = 1024;

/** Columns of numbers that grow together. */
export class Table<Columns extends Record<string, Column>> {
  length = 0;
  private room = FIRST_ROWS;

  /** Each column starts with `FIRST_ROWS` rows. */
  constructor(
    readonly columns: Columns,
    private readonly noun: string,
    private readonly maxRows: number,
  ) {}

  /** Gives the new row's number. It may replace the columns. */
  addRow(): number {
    if (this.length === this.maxRows) {
      throw new LimitError(`The trace is over the limit of ${count(this.maxRows, this.noun)}. Profile fewer steps.`);
    }
    if (this.length === this.room) {
      const columns: Record<string, Column> = this.columns;
      for (const name of Object.keys(columns)) this.room = (columns[name] = grown(columns[name])).length;
    }
    return this.length++;
  }

  rowsSortedBy(compare: (one: number, other: number) => number): Uint32Array {
    return new Uint32Array(this.length).map((_, row) => row).sort(compare);
  }
}
