/** As they were typed. `time` is in milliseconds. */
export const DEFAULT_SETTINGS = { capacity: "", time: "10000", align: "", device: "" };

export type PackSettings = Readonly<typeof DEFAULT_SETTINGS>;

export function timeName(time: string): string {
  const seconds = Number(time) / 1000;
  return seconds % 60 === 0 ? `${seconds / 60} min` : `${seconds} s`;
}
