#include "tools/cli/export/sample_store.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/status.h"

namespace jfrw::cli {
namespace {

std::string TemporaryFolder() {
  const char* const folder = std::getenv("TMPDIR");
  return folder == nullptr || *folder == '\0' ? "/tmp" : folder;
}

absl::Status SpillError() {
  return internal::SystemError("cannot keep samples in a temporary file in " +
                               internal::Quote(TemporaryFolder()) +
                               ", which TMPDIR chooses");
}

// Null on failure.
FILE* OpenTemporaryFile() {
  std::string name = TemporaryFolder() + "/jfrw-XXXXXX";
  const int descriptor = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor < 0) return nullptr;
  unlink(name.c_str());
  return fdopen(descriptor, "w+");
}

}  // namespace

profile::EventSink SampleStore::Sink() {
  return [this](const profile::RoutedEvent& event,
                const profile::EventContext& context) { Add(event, context); };
}

uint32_t SampleStore::Intern(std::string_view span_name) {
  if (span_name.empty()) return 0;
  const auto known = span_name_indexes_.find(span_name);
  if (known != span_name_indexes_.end()) return known->second;
  const uint32_t index = span_names_.size();
  span_name_indexes_.emplace(span_names_.emplace_back(span_name), index);
  return index;
}

void SampleStore::Add(const profile::RoutedEvent& event,
                      const profile::EventContext& context) {
  if (!status_.ok()) return;
  Key key{.route = event.sums->id(),
          .stack = event.stack,
          .process = event.process};
  if (options_.threads) key.thread = event.thread;
  if (options_.span_names) key.span_name = Intern(context.name);
  if (options_.ids) {
    key.trace = context.trace;
    key.span_id = context.span_id;
  }
  sums_[key] += event.weight;
  if (sums_.size() >= options_.max_in_memory) status_ = Spill();
}

std::vector<SampleStore::Sample> SampleStore::Take(bool only_with_ids) {
  std::vector<Sample> samples;
  samples.reserve(sums_.size());
  absl::flat_hash_map<Key, profile::Weight> rest;
  for (const auto& [key, weight] : sums_) {
    if (only_with_ids && !key.has_ids()) {
      rest.emplace(key, weight);
    } else {
      samples.push_back({key, weight});
    }
  }
  sums_ = std::move(rest);
  // The same input must give the same output.
  std::ranges::sort(samples, [&](const Sample& a, const Sample& b) {
    return a.tie() != b.tie() ? a.tie() < b.tie() : SpanName(a) < SpanName(b);
  });
  return samples;
}

absl::Status SampleStore::Spill() {
  if (spilled_ == nullptr) spilled_.reset(OpenTemporaryFile());
  if (spilled_ == nullptr) return SpillError();
  // A key without ids is likely to come again, so it stays if there is room.
  const size_t with_ids = std::ranges::count_if(
      sums_, [](const auto& entry) { return entry.first.has_ids(); });
  const std::vector<Sample> samples = Take(with_ids > sums_.size() / 4);
  if (std::fwrite(samples.data(), sizeof(Sample), samples.size(),
                  spilled_.get()) != samples.size())
    return SpillError();
  return absl::OkStatus();
}

absl::Status SampleStore::ForEach(
    absl::FunctionRef<absl::Status(const Sample&)> use) {
  JFRW_RETURN_IF_ERROR(status_);
  if (FILE* const file = spilled_.get(); file != nullptr) {
    if (std::fseek(file, 0, SEEK_SET) != 0) return SpillError();
    for (Sample sample; std::fread(&sample, sizeof sample, 1, file) == 1;)
      JFRW_RETURN_IF_ERROR(use(sample));
    if (std::ferror(file) != 0) return SpillError();
  }
  for (const Sample& sample : Take(/*only_with_ids=*/false))
    JFRW_RETURN_IF_ERROR(use(sample));
  return absl::OkStatus();
}

}  // namespace jfrw::cli
