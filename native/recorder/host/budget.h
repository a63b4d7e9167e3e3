#pragma once

#include <algorithm>
#include <ctime>

namespace recorder::watch {

inline double secondsNow() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

// A token bucket: it may be spent in a burst, and then only as fast as it refills. Use it under the lock.
class Budget {
 public:
  constexpr Budget(double most, double backEachSecond) : most_(most), backEachSecond_(backEachSecond), left_(most) {}

  bool isLeft() {
    const double now = secondsNow();
    left_ = std::min(most_, left_ + (now - askedAt_) * backEachSecond_);
    askedAt_ = now;
    return left_ > 0;
  }

  void spend(double amount) { left_ -= amount; }

  bool trySpend(double amount) { return isLeft() && (spend(amount), true); }

 private:
  double most_, backEachSecond_, left_, askedAt_ = 0;
};

}  // namespace recorder::watch
