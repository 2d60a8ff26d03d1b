#ifndef JFRW_RECORDER_BUFFERS_MISTAKES_H_
#define JFRW_RECORDER_BUFFERS_MISTAKES_H_

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "recorder/options.h"

namespace jfrw::internal {

// A misuse of the API. All but `field` must live as long as the recorder.
struct Mistake {
  std::string Describe() const;

  const char* problem = "";
  std::string_view subject;  // A type's name, or a call's.
  const char* field = nullptr;
};

inline constexpr char kWrongType[] = "the value is of another type";
inline constexpr char kWrongCount[] =
    "the number of values is not that of its fields";

// Counts the caller's mistakes, and logs each kind once.
class Mistakes {
 public:
  // `log` is set, and never throws.
  Mistakes(const LogFunction& log, bool is_callers_log)
      : log_(log), is_callers_log_(is_callers_log) {}

  // Returns whether there is something new to log. Any thread;
  // async-signal-safe.
  bool Note(const Mistake& mistake) noexcept;

  // Any thread; not async-signal-safe.
  void LogNew() noexcept;

  uint64_t count() const { return count_.load(std::memory_order_relaxed); }

 private:
  struct Kind {
    std::atomic<uint64_t> key{0};          // Whoever sets it fills in the rest.
    std::atomic<bool> is_unlogged{false};  // Publishes the rest.
    Mistake first;
    char field[64] = {};
  };

  const LogFunction& log_;
  const bool is_callers_log_;
  std::atomic<uint64_t> count_{0};
  std::atomic<bool> has_unlogged_{false};
  std::array<Kind, 64> kinds_;  // Further kinds are only counted.
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_BUFFERS_MISTAKES_H_
