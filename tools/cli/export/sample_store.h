#ifndef JFRW_TOOLS_CLI_EXPORT_SAMPLE_STORE_H_
#define JFRW_TOOLS_CLI_EXPORT_SAMPLE_STORE_H_

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "profile/profile.h"
#include "profile/span_tracker.h"

namespace jfrw::cli {

// Adds a profile's events up by all that an export tells apart. With span ids
// nearly every event differs, so what does not fit waits in a temporary file.
class SampleStore {
 public:
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Options {
    bool threads = true;
    bool span_names = true;
    bool ids = true;  // Of traces and spans.
    size_t max_in_memory = 110'000;
  };

  // The indexes are into the profile.
  struct Key {
    bool operator==(const Key&) const = default;
    auto tie() const {
      return std::tie(trace.high, trace.low, span_id, route, stack, thread,
                      process);
    }
    template <typename Hash>
    friend Hash AbslHashValue(Hash hash, const Key& key) {
      return Hash::combine(std::move(hash), key.tie(), key.span_name);
    }
    bool has_ids() const { return span_id != 0 || !trace.empty(); }

    profile::TraceId trace;
    uint64_t span_id = 0;
    uint64_t span_name = 0;  // For SpanName().
    uint32_t route = 0;
    uint32_t stack = 0;
    uint32_t thread = kNone;
    uint32_t process = kNone;
  };

  struct Sample : Key {
    profile::Weight weight;
  };

  explicit SampleStore(Options options) : options_(options) {}

  // For the profile's builder, which must not outlive this object.
  profile::EventSink Sink();

  // Once, after the last event. Those of a span tend to be adjacent, and a key
  // may come more than once. Stops at the first error.
  absl::Status ForEach(absl::FunctionRef<absl::Status(const Sample&)> use);

  // Empty outside a span.
  std::string_view SpanName(const Key& key) const {
    return span_names_[key.span_name];
  }

 private:
  void Add(const profile::RoutedEvent& event,
           const profile::EventContext& context);
  uint32_t Intern(std::string_view span_name);
  std::vector<Sample> Take(bool only_with_ids);
  absl::Status Spill();

  const Options options_;
  absl::flat_hash_map<Key, profile::Weight> sums_;
  std::deque<std::string> span_names_{""};
  absl::flat_hash_map<std::string_view, uint32_t> span_name_indexes_;
  std::unique_ptr<FILE, int (*)(FILE*)> spilled_{nullptr, std::fclose};
  absl::Status status_;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_EXPORT_SAMPLE_STORE_H_
