import { Region } from "../region";

/** A stack of records, with a fixed room. The owner asks `hasRoomFor` before it pushes. */
@unmanaged
export class Stack<Item> {
  length: i32;
  room: i32;
  items: usize;

  static create<Item>(region: Region, room: i32): Stack<Item> {
    const stack = region.record<Stack<Item>>();
    stack.room = room;
    stack.items = region.room(room * <u32>offsetof<Item>());
    return stack;
  }

  @inline hasRoomFor(count: i32): bool {
    return this.length + count <= this.room;
  }

  /** Adds an item and returns it, with its fields uninitialized. */
  @inline push(): Item {
    this.length++;
    return this.top;
  }

  /** The item stays readable until the next push. */
  @inline pop(): Item {
    return changetype<Item>(this.items + <usize>--this.length * offsetof<Item>());
  }

  @inline get top(): Item {
    return changetype<Item>(this.items + <usize>(this.length - 1) * offsetof<Item>());
  }
}
