// The format is DWARF's "Call Frame Information", with the changes in the Linux Standard Base's "Exception Frames".
#include "frame-rules.h"

#include <cstring>

// The unwinder's own search. It gives the function's description, or null. The last of `bases` is the function's start.
extern "C" const uint8_t* _Unwind_Find_FDE(uintptr_t address, uintptr_t (*bases)[3]);

namespace recorder::stacks {
namespace {

constexpr FrameRule kUnusual{FrameRule::kUnusual, 0, 0}, kOutermost{FrameRule::kOutermost, 0, 0};
constexpr int64_t kFramePointer = 6, kStackPointer = 7, kReturnAddress = 16, kWordBytes = 8;
// Where a register was saved is a count of words below the top, or one of these.
constexpr int64_t kNotSaved = 0, kLost = -1, kElsewhere = -2;

struct Reader {
  const uint8_t *at, *end;

  // A record opens with its length.
  explicit Reader(const uint8_t* record) : at(record) { end = record + 4 + fixed<uint32_t>(); }

  template <class Value>
  Value fixed() {
    Value value;
    memcpy(&value, at, sizeof value);
    return at += sizeof value, value;
  }

  int64_t number(bool isSigned = false) {
    uint64_t value = 0, scale = 1;
    do value += (*at & 127) * scale, scale *= 128;
    while (*at++ & 128);
    return static_cast<int64_t>(isSigned && at[-1] & 64 ? value - scale : value);
  }

  void skipBlock() {
    const int64_t bytes = number();
    at += bytes;
  }
};

struct Row {
  int64_t base = kElsewhere, bytesToTop = 0, framePointer = kNotSaved, returnAddress = kNotSaved;
  bool hasOwnStackPointer = false;

  void save(int64_t which, int64_t where) {
    if (which == kFramePointer) framePointer = where;
    if (which == kReturnAddress) returnAddress = where;
    if (which == kStackPointer) hasOwnStackPointer = true;
  }
};

// A function's instructions fill in a table, with a row for each stretch of its code.
struct Table {
  static constexpr size_t kMostRemembered = 8;
  // The bytes of code from the current row to the return address.
  int64_t bytesLeft;
  Row row{}, remembered[kMostRemembered]{};
  size_t depth = 0;

  // Stops at the row of the call. False for an instruction that is not known here.
  bool run(Reader& code) {
    while (code.at < code.end && bytesLeft > 0)
      if (!step(code, code.fixed<uint8_t>())) return false;
    return true;
  }

  bool step(Reader& code, uint8_t instruction) {
    const auto saveAt = [&](int64_t which, bool isSigned) {
      const int64_t words = code.number(isSigned);
      row.save(which, words > 0 ? words : kElsewhere);
    };
    // Three instructions have their operand in the low bits.
    const int operand = instruction & 0x3f;
    switch (instruction < 0x40 ? instruction : instruction & 0xc0) {
      case 0x00: return true;                                                            // nop
      case 0x40: return bytesLeft -= operand, true;                                      // advance_loc
      case 0x02: return bytesLeft -= code.fixed<uint8_t>(), true;                        // advance_loc1
      case 0x03: return bytesLeft -= code.fixed<uint16_t>(), true;                       // advance_loc2
      case 0x04: return bytesLeft -= code.fixed<uint32_t>(), true;                       // advance_loc4
      case 0x80: return saveAt(operand, false), true;                                    // offset
      case 0x05: return saveAt(code.number(), false), true;                              // offset_extended
      case 0x11: return saveAt(code.number(), true), true;                               // offset_extended_sf
      case 0xc0: return row.save(operand, kNotSaved), true;                              // restore
      case 0x06:                                                                         // restore_extended
      case 0x08: return row.save(code.number(), kNotSaved), true;                        // same_value
      case 0x07: return row.save(code.number(), kLost), true;                            // undefined
      case 0x09: return row.save(code.number(), kElsewhere), code.number(), true;        // register
      case 0x10: return row.save(code.number(), kElsewhere), code.skipBlock(), true;     // expression
      case 0x0a: return depth < kMostRemembered && (remembered[depth++] = row, true);    // remember_state
      case 0x0b: return depth > 0 && (row = remembered[--depth], true);                  // restore_state
      case 0x0c: return row.base = code.number(), row.bytesToTop = code.number(), true;  // def_cfa
      case 0x0d: return row.base = code.number(), true;                                  // def_cfa_register
      case 0x0e: return row.bytesToTop = code.number(), true;                            // def_cfa_offset
      case 0x0f: return row.base = kElsewhere, code.skipBlock(), true;                   // def_cfa_expression
      case 0x2e: return code.number(), true;                                             // GNU_args_size
      default: return false;
    }
  }
};

// Moves past a CIE's header, to the instructions that several functions share. Gives false unless it has the form that
// compilers write, which a signal frame's does not.
bool skipCommonHeader(Reader& common) {
  common.at += 4;
  if (common.fixed<uint8_t>() != 1) return false;
  const char* const letters = reinterpret_cast<const char*>(common.at);
  if (strcmp(letters, "zR") != 0 && strcmp(letters, "zPLR") != 0) return false;
  common.at += strlen(letters) + 1;
  if (common.number() != 1 || common.number(true) != -kWordBytes || common.number() != kReturnAddress) return false;
  common.skipBlock();
  // The block ends with the form of the functions' addresses.
  constexpr uint8_t kFourBytesRelative = 0x1b;
  return common.at[-1] == kFourBytesRelative;
}

FrameRule ruleOf(const Row& row) {
  if (row.returnAddress == kLost) return kOutermost;
  if (row.base != kStackPointer && row.base != kFramePointer) return kUnusual;
  if (row.returnAddress != 1 || row.hasOwnStackPointer || row.bytesToTop <= 0) return kUnusual;
  const FrameRule rule{row.base == kStackPointer ? FrameRule::kFromStackPointer : FrameRule::kFromFramePointer,
                       static_cast<uint32_t>(row.bytesToTop / kWordBytes), static_cast<uint32_t>(row.framePointer)};
  const bool fits = rule.wordsToTop * kWordBytes == row.bytesToTop && rule.wordsToFramePointer == row.framePointer;
  return fits ? rule : kUnusual;
}

// The unwinder knows a signal's frame by these instructions, where nothing describes it.
bool returnsFromSignal(uintptr_t address) {
  return strncmp(reinterpret_cast<const char*>(address), "\x48\xc7\xc0\x0f", 4) == 0;
}

}  // namespace

FrameRule ruleAt(uintptr_t returnAddress) {
  uintptr_t bases[3];
  const uint8_t* const description = _Unwind_Find_FDE(returnAddress - 1, &bases);
  if (!description) return returnsFromSignal(returnAddress) ? kUnusual : kOutermost;
  Reader own(description);
  Reader common(description + 4 - own.fixed<int32_t>());
  if (!skipCommonHeader(common)) return kUnusual;
  // The function's start and length, and what exceptions need.
  own.at += 8;
  own.skipBlock();
  Table table{static_cast<int64_t>(returnAddress - bases[2])};
  return table.run(common) && table.run(own) ? ruleOf(table.row) : kUnusual;
}

}  // namespace recorder::stacks
