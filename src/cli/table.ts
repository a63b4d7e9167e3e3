/** Pads a cell to its column. A longer one pushes the rest of its row along. */
export type Column = (cell: string) => string;

export function left(width: number): Column {
  return (cell) => cell.padEnd(width);
}

export function right(width: number): Column {
  return (cell) => cell.padStart(width);
}

/** Gives the writer of a table's rows. A cell after the last column stays as it is, so names and remarks go there. */
export function table(indent: string, ...columns: Column[]): (...cells: string[]) => string {
  return (...cells) => indent + cells.map((cell, at) => columns[at]?.(cell) ?? cell).join("  ");
}
