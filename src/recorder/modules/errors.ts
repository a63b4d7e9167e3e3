/** The driver's codes for a load that fails. */
export const LOAD_STATUS = { invalidImage: 200, noBinary: 209, invalidPtx: 218 } as const;

/** An image cannot be read. The message is a clause that says why. */
export class ImageError extends Error {
  constructor(
    message: string,
    readonly status: number = LOAD_STATUS.invalidImage,
  ) {
    super(message);
  }
}
