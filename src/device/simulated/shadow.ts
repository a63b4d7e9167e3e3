const WORD_BYTES = 4;

/** A copy of an array that may change at any time, used to find where the array has changed. */
export class Shadow {
  readonly bytes: Uint8Array;
  /** The offset of the array's first aligned word. The copy is placed so that its words start there too. */
  private readonly firstWord: number;
  private readonly arrayWords: Int32Array;
  private readonly ownWords: Int32Array;

  constructor(private readonly array: Uint8Array) {
    const skew = array.byteOffset % WORD_BYTES;
    this.bytes = new Uint8Array(skew + array.length).subarray(skew);
    this.bytes.set(array);
    this.firstWord = (WORD_BYTES - skew) % WORD_BYTES;
    const words = Math.floor((array.length - this.firstWord) / WORD_BYTES);
    [this.arrayWords, this.ownWords] = [array, this.bytes].map(({ buffer, byteOffset }) =>
      words > 0 ? new Int32Array(buffer, byteOffset + this.firstWord, words) : new Int32Array(0),
    );
  }

  /** The offset of the first changed byte in the range, or else `end`. */
  firstChange(start: number, end: number): number {
    const { array, bytes, firstWord, arrayWords, ownWords } = this;
    let at = start;
    for (; at < end && (at - firstWord) % WORD_BYTES !== 0; at++) if (array[at] !== bytes[at]) return at;
    if (at === end) return end;
    const endWord = Math.floor((end - firstWord) / WORD_BYTES);
    let word = Math.floor((at - firstWord) / WORD_BYTES);
    while (word < endWord && arrayWords[word] === ownWords[word]) word++;
    for (at = firstWord + word * WORD_BYTES; at < end && array[at] === bytes[at];) at++;
    return at;
  }

  /** The offset just past the last changed byte in the range, or else `start`. */
  endOfChanges(start: number, end: number): number {
    const { array, bytes, firstWord, arrayWords, ownWords } = this;
    let at = end;
    for (; at > start && (at - firstWord) % WORD_BYTES !== 0; at--) if (array[at - 1] !== bytes[at - 1]) return at;
    if (at === start) return start;
    const startWord = Math.ceil((start - firstWord) / WORD_BYTES);
    let word = Math.floor((at - firstWord) / WORD_BYTES);
    while (word > startWord && arrayWords[word - 1] === ownWords[word - 1]) word--;
    for (at = firstWord + word * WORD_BYTES; at > start && array[at - 1] === bytes[at - 1];) at--;
    return at;
  }

  /** The offset of the first unchanged byte in the range, or else `end`. */
  firstUnchanged(start: number, end: number): number {
    const { array, bytes } = this;
    let at = start;
    while (at < end && array[at] !== bytes[at]) at++;
    return at;
  }

  /** Updates the copy from the array in this range, and returns those bytes. */
  take(start: number, end: number): Uint8Array {
    this.bytes.set(this.array.subarray(start, end), start);
    return this.bytes.subarray(start, end);
  }
}
