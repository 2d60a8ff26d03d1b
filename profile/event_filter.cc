#include "profile/event_filter.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "jfr_format/utf8.h"
#include "profile/name_pattern.h"

namespace jfrw::profile {
namespace {

using internal::Quote;

constexpr size_t kMaxNameBytes = 4096;

// Other tools write a Java package with slashes.
std::string FrameText(std::string_view name) {
  std::string text = absl::AsciiStrToLower(name);
  std::ranges::replace(text, '/', '.');
  return text;
}

template <typename T>
std::optional<T>& Cached(std::vector<std::optional<T>>& cache, uint32_t index) {
  if (index >= cache.size()) cache.resize(index + 1);
  return cache[index];
}

uint64_t Share(uint64_t whole, __int128_t part, __int128_t of) {
  return static_cast<uint64_t>(whole * part / of);
}

}  // namespace

EventFilter::EventFilter(const Profile& profile, const Filter& filter,
                         Period range)
    : profile_(profile),
      range_(range),
      is_off_(!filter.selects_times() && !filter.selects_threads_or_stacks()) {
  for (const std::string& glob : filter.threads)
    threads_.push_back(
        {"--thread " + Quote(glob), absl::AsciiStrToLower(glob)});
  for (const std::string& part : filter.includes)
    includes_.push_back({"-I " + Quote(part), "*" + FrameText(part) + "*"});
  for (const std::string& part : filter.excludes)
    excludes_.push_back({"-X " + Quote(part), "*" + FrameText(part) + "*"});
}

bool EventFilter::MatchesAny(std::vector<Pattern>& patterns,
                             std::string_view text) {
  bool any = false;
  for (Pattern& pattern : patterns) {
    if (MatchesGlob(pattern.glob, text)) any = pattern.has_matched = true;
  }
  return any;
}

bool EventFilter::KeepsThread(uint32_t thread) {
  if (threads_.empty()) return true;
  std::optional<bool>& known = Cached(by_thread_, thread);
  if (!known) {
    const std::string_view name = format::CutUtf8(
        profile_.names[profile_.threads[thread].name], kMaxNameBytes);
    known = MatchesAny(threads_,
                       absl::AsciiStrToLower(absl::StripAsciiWhitespace(name)));
  }
  return *known;
}

EventFilter::Matches EventFilter::OfMethod(uint32_t method) {
  std::optional<Matches>& known = Cached(by_method_, method);
  if (!known) {
    const auto [type, name] = profile_.methods[method];
    const std::string text = FrameText(
        absl::StrCat(format::CutUtf8(profile_.names[type], kMaxNameBytes),
                     type == 0 ? "" : ".",
                     format::CutUtf8(profile_.names[name], kMaxNameBytes)));
    known = {MatchesAny(includes_, text), MatchesAny(excludes_, text)};
  }
  return *known;
}

bool EventFilter::KeepsStack(uint32_t index) {
  if (includes_.empty() && excludes_.empty()) return true;
  std::optional<bool>& known = Cached(by_stack_, index);
  if (!known) {
    Matches any{.included = includes_.empty()};
    const auto add = [&](uint32_t method) {
      const Matches matches = OfMethod(method);
      any = {any.included || matches.included,
             any.excluded || matches.excluded};
    };
    const Profile::Stack& stack = profile_.stacks[index];
    for (const uint32_t frame : stack.frames)
      add(profile_.frames[frame].method);
    if (stack.leaf_class) add(*stack.leaf_class);
    known = any.included && !any.excluded;
  }
  return *known;
}

// Adjacent ranges share nothing and miss nothing.
bool EventFilter::Clip(Event& event) const {
  if (event.begin >= range_.end || event.end < range_.begin) return false;
  if (event.begin >= range_.begin && event.end < range_.end) return true;
  const __int128_t whole = __int128_t{event.end} - event.begin;
  const int64_t begin = std::max(event.begin, range_.begin);
  const int64_t end = std::min(event.end, range_.end);
  Weight& weight = event.weight;
  if (event.source->is_wall_clock) {
    // Its samples are evenly spaced, with one at each end.
    const auto count =
        static_cast<int64_t>(std::min<uint64_t>(weight.count, INT32_MAX));
    const auto before = [&](int64_t time) -> __int128_t {
      if (time <= event.begin) return 0;
      if (time > event.end || count == 1) return count;
      return ((__int128_t{time} - event.begin) * (count - 1) + whole - 1) /
             whole;
    };
    const __int128_t kept = before(range_.end) - before(range_.begin);
    if (kept == 0) return false;
    weight.nanos = Share(weight.nanos, kept, count);
    weight.count = static_cast<uint64_t>(kept);
  } else {
    if (begin == end) return false;
    weight.nanos = Share(weight.nanos, __int128_t{end} - event.begin, whole) -
                   Share(weight.nanos, __int128_t{begin} - event.begin, whole);
  }
  event.begin = begin;
  event.end = end;
  return true;
}

bool EventFilter::Check(Event& event) {
  if (!Clip(event)) return false;
  ++in_range_;
  if (!KeepsThread(event.thread)) return false;
  ++on_threads_;
  if (!KeepsStack(event.stack)) return false;
  ++with_stacks_;
  return true;
}

void EventFilter::Report(FilterOutcome& outcome) const {
  outcome.in_range = in_range_;
  outcome.on_threads = on_threads_;
  outcome.with_stacks = with_stacks_;
  for (const auto* patterns : {&threads_, &includes_, &excludes_}) {
    for (const Pattern& pattern : *patterns) {
      if (!pattern.has_matched) outcome.unmatched.push_back(pattern.flag);
    }
  }
}

}  // namespace jfrw::profile
