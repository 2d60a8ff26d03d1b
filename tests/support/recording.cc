#include "tests/support/recording.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace jfrw::test {
namespace {

[[noreturn]] void ThrowMissing(const ReadEvent& event, std::string_view kind,
                               std::string_view name) {
  throw std::runtime_error(absl::StrCat(
      event.type, " has no ", kind, " '", name, "' among: ",
      absl::StrJoin(event.fields, ", ", absl::PairFormatter("="))));
}

}  // namespace

ReadStack::ReadStack() {
  static const auto kNoFrames = std::make_shared<const Frames>();
  frames_ = kNoFrames;
}

ReadStack::ReadStack(Frames frames)
    : frames_(std::make_shared<const Frames>(std::move(frames))) {}

int64_t ReadEvent::Int(std::string_view name) const {
  const std::string& text = Text(name);
  if (int64_t value; absl::SimpleAtoi(text, &value)) return value;
  if (uint64_t value; absl::SimpleAtoi(text, &value)) {
    return static_cast<int64_t>(value);
  }
  ThrowMissing(*this, "integer", name);
}

double ReadEvent::Double(std::string_view name) const {
  if (double value; absl::SimpleAtod(Text(name), &value)) return value;
  ThrowMissing(*this, "number", name);
}

const std::string& ReadEvent::Text(std::string_view name) const {
  const auto field = fields.find(std::string(name));
  if (field == fields.end()) ThrowMissing(*this, "field", name);
  return field->second;
}

std::vector<ReadEvent> Recording::OfType(std::string_view type) const {
  std::vector<ReadEvent> matches;
  for (const ReadEvent& event : events) {
    if (event.type == type) matches.push_back(event);
  }
  std::ranges::stable_sort(matches, {}, &ReadEvent::start_nanos);
  return matches;
}

size_t Recording::Count(std::string_view type) const {
  return std::ranges::count(events, type, &ReadEvent::type);
}

}  // namespace jfrw::test
