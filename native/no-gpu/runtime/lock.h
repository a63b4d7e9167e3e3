#pragma once

#include <pthread.h>

namespace cudart {

class Held {
 public:
  explicit Held(pthread_mutex_t& lock) : lock_(lock) { pthread_mutex_lock(&lock_); }
  ~Held() { pthread_mutex_unlock(&lock_); }
  Held(const Held&) = delete;

 private:
  pthread_mutex_t& lock_;
};

}  // namespace cudart
