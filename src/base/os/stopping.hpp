// What Ctrl-C and its relatives do. Everything on disk is replaced atomically, so gpubuild ends at
// once unless it has children, which need a careful stop.
#pragma once

#include <atomic>
#include <chrono>

namespace gpubuild::os {

inline constexpr std::chrono::milliseconds k_time_to_clean_up{3000};

inline std::atomic<int> g_stop_signal{0};
inline std::atomic<int> g_careful_stops{0};

// While one exists, a stop is noted in g_stop_signal.
struct CarefulStop {
  CarefulStop() { ++g_careful_stops; }
  CarefulStop(const CarefulStop&) = delete;
  ~CarefulStop() { --g_careful_stops; }
};

// Called by the signal handler. Returns false if gpubuild can end at once.
inline bool defer_stop(int signal) {
  if (g_careful_stops == 0) return false;
  int none = 0;
  g_stop_signal.compare_exchange_strong(none, signal);
  return true;
}

}  // namespace gpubuild::os
