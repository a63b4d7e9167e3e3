declare module "lz4js" {
  const lz4: {
    /** Gives the index in `to` after the last byte that the block holds. */
    decompressBlock(from: Uint8Array, to: Uint8Array, fromStart: number, fromBytes: number, toStart: number): number;
  };
  export default lz4;
}
