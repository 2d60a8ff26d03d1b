// What crosses the C ABI: handles, sized structs, text and errors.
#ifndef JFRW_JFRW_BOUNDARY_H_
#define JFRW_JFRW_BOUNDARY_H_

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/status.h"
#include "jfrw/jfrw.h"
#include "recorder/recorder.h"
#include "samplers/native/native_stacks.h"
#include "samplers/owned_thread.h"

namespace jfrw::c {
struct CallerClock {
  Clock::ReadFunction read = nullptr;
  void* context = nullptr;
};
}  // namespace jfrw::c

struct jfrw_recorder {
  jfrw::c::CallerClock clock;
  std::atomic<bool> has_stopped{false};
  std::shared_ptr<jfrw::NativeStacks> native;
  std::unique_ptr<jfrw::Recorder> recorder;
  // That of the clock or the output, without which nothing can be written.
  const void* vital_context = nullptr;
};

// Its address is also that of a Thread, as a jfrw_value needs.
struct jfrw_thread : jfrw::Thread {
  explicit jfrw_thread(const jfrw::Thread& given) : text(given) {
    static_cast<jfrw::Thread&>(*this) = text.get();
  }

  const jfrw::internal::OwnedThread text;
  // Its maker, and each OS thread whose current one it is.
  mutable std::atomic<size_t> holders{1};
};

namespace jfrw::c {

jfrw_result Report(const absl::Status& status, jfrw_error* error) noexcept;

// Runs `body`, which returns a Status, if none of `required` is null.
template <typename Body, typename... Pointers>
jfrw_result Call(jfrw_error* error, Body body, Pointers... required) noexcept {
  return Report(
      internal::NoThrow([&]() -> absl::Status {
        if ((... || (required == nullptr))) {
          return absl::InvalidArgumentError("a required argument is null");
        }
        return body();
      }),
      error);
}

// The caller's struct as this version knows it. An older caller's lacks
// members, which are then 0. A newer one's has more, which must be 0.
// Signal-safe.
template <typename T>
std::optional<T> CopyIn(const T& given) noexcept {
  constexpr size_t kLargestEver = 4096;
  const size_t size = given.size;
  if (size <= sizeof given.size || size > kLargestEver || size % 8 != 0) {
    return std::nullopt;
  }
  const auto* const bytes = reinterpret_cast<const char*>(&given);
  for (size_t i = sizeof(T); i < size; ++i) {
    if (bytes[i] != 0) return std::nullopt;
  }
  T copy{};
  std::memcpy(&copy, bytes, std::min(size, sizeof(T)));
  return copy;
}

absl::Status WrongSize(std::string_view type);

template <typename T>
absl::StatusOr<T> Read(const T& given, std::string_view type) {
  if (const std::optional<T> copy = CopyIn(given)) return *copy;
  return WrongSize(type);
}

// Fills in as much of the caller's struct as both versions have.
template <typename T>
jfrw_result CopyOut(T value, T* out) noexcept {
  if (out == nullptr || out->size <= sizeof out->size)
    return JFRW_INVALID_ARGUMENT;
  value.size = out->size;
  std::memcpy(out, &value, std::min(value.size, sizeof(T)));
  return JFRW_OK;
}

inline std::string_view Text(const char* text) {
  return text == nullptr ? "" : text;
}

static_assert(sizeof(jfrw_frame) == sizeof(Frame));
inline std::span<const Frame> Frames(const jfrw_frame* frames, size_t depth) {
  return {reinterpret_cast<const Frame*>(frames),
          frames == nullptr ? 0 : depth};
}

inline jfrw_result ToResult(CommitResult result) {
  if (result == CommitResult::kRefused) return JFRW_INVALID_ARGUMENT;
  return result == CommitResult::kRecorded ? JFRW_OK : JFRW_NOT_RECORDED;
}

// Fills in `out`, or returns the caller's mistake. Signal-safe.
const char* ReadCommitOptions(const jfrw_commit_options* options,
                              CommitOptions& out) noexcept;

inline constexpr char kDepthWithoutFrames[] =
    "there is a depth, but the frames are null";

static_assert(sizeof(jfrw_context) == sizeof(TraceContext));
inline const TraceContext* Unwrap(const jfrw_context* context) {
  return reinterpret_cast<const TraceContext*>(context);
}

// A jfrw_event* has the bits of a DynamicEvent.
inline DynamicEvent Unwrap(const jfrw_event* event) {
  return event == nullptr ? DynamicEvent() : std::bit_cast<DynamicEvent>(event);
}

}  // namespace jfrw::c

#endif  // JFRW_JFRW_BOUNDARY_H_
