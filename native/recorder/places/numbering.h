#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

namespace recorder {

// A 64-bit hash, which stands for the thing itself.
using Key = uint64_t;

inline Key keyOf(std::string_view bytes) { return std::hash<std::string_view>()(bytes); }

inline Key keyOf(const uint64_t* numbers, size_t count) {
  return keyOf({reinterpret_cast<const char*>(numbers), count * sizeof *numbers});
}

// Remembers a number for each key, with no lock and no heap. Once it is crowded it forgets, so the same thing may be
// logged again under a new number. Make it static: its pages then take no memory until they are used.
template <size_t kSlots>
class Numbering {
 public:
  // 0 if it is not known.
  uint32_t find(Key key) const {
    for (size_t step = 0; step < kNeighbours; step++) {
      const Slot& slot = slots_[(key + step) % kSlots];
      const uint32_t number = slot.number;
      if (!number || slot.seal == (key ^ number)) return number;
    }
    return 0;
  }

  void remember(Key key, uint32_t number) {
    size_t step = 0;
    while (step < kNeighbours && slots_[(key + step) % kSlots].number) step++;
    if (step == kNeighbours) step = (key >> 32) % kNeighbours;
    Slot& slot = slots_[(key + step) % kSlots];
    slot.seal = key ^ number;
    slot.number = number;
  }

 private:
  static constexpr size_t kNeighbours = 8;
  // `seal` is the key XOR the number, so a slot that two threads wrote at once matches neither key.
  struct Slot {
    std::atomic<uint64_t> seal;
    std::atomic<uint32_t> number;
  };
  Slot slots_[kSlots];
};

// Places, files and modules share one sequence of numbers, from 1.
inline uint32_t newNumber() {
  static std::atomic<uint32_t> last{0};
  return ++last;
}

}  // namespace recorder
