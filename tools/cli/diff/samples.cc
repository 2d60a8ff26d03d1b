#include "tools/cli/diff/samples.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <set>
#include <span>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "profile/code_kinds.h"
#include "profile/name_pattern.h"
#include "tools/cli/diff/frame_names.h"

namespace jfrw::cli::diff {
namespace {

using profile::Profile;
using FrameKind = Profile::FrameKind;
using Owner = Samples::Owner;
using Unit = Samples::Unit;

// The kernel cuts a thread's name at 15 bytes.
constexpr std::string_view kCompilerThreads =
    "C? CompilerThre*,JVMCI*,Sweeper thread";
constexpr std::string_view kCollectorThreads =
    "GC Thread*,GC task thread*,Gang worker*,G1 *,ZWorker*,ZDriver*,ZDirector,"
    "XWorker*,XDriver,Shenandoah*,CMS Main Thread,VM Thread";
constexpr std::string_view kProfilerThreads = "jfrw-*,JFR *,Async-profiler*";

constexpr size_t kMaxNameBytes = 1024;
constexpr size_t kNoLimit = SIZE_MAX;

bool IsManaged(const Profile& profile, uint32_t frame) {
  return profile.MethodOf(frame).class_name != 0;
}

// The JDK's jdk.ExecutionSample is taken only of threads that run Java code.
bool SeesOnlyJava(const Recording& recording) {
  const Profile& profile = recording.profile;
  return profile.clocks.empty() &&
         recording.view.events ==
             std::set<std::string>{"jdk.ExecutionSample"} &&
         std::ranges::none_of(profile.frames, [](const Profile::Frame& frame) {
           return frame.kind == FrameKind::kNativeCode ||
                  frame.kind == FrameKind::kKernel;
         });
}

size_t DepthLimit(const Recording& recording) {
  size_t limit = 0;
  for (const auto& [index, weight] : recording.view.by_stack) {
    const Profile::Stack& stack = recording.profile.stacks[index];
    if (stack.truncated) limit = std::max(limit, stack.frames.size());
  }
  // A walk that fails is truncated too, but at no particular depth.
  const bool is_limit =
      limit > 0 &&
      std::ranges::none_of(recording.view.by_stack, [&](const auto& row) {
        return recording.profile.stacks[row.first].frames.size() > limit;
      });
  return is_limit ? limit : kNoLimit;
}

Unit UnitOf(const std::vector<Recording>& recordings) {
  const auto all = [&](auto has) {
    return std::ranges::all_of(recordings, [&](const Recording& each) {
      return each.view.total.count == 0 || has(each.view);
    });
  };
  if (recordings[0].view.spec->unit == profile::WeightUnit::kBytes) {
    return all([](const auto& view) { return view.total.bytes > 0; })
               ? Unit::kBytes
               : Unit::kSamples;
  }
  return recordings[0].view.spec->unit == profile::WeightUnit::kNanoseconds ||
                 all([](const auto& view) { return view.HasAllTimes(); })
             ? Unit::kNanoseconds
             : Unit::kSamples;
}

// Spreads `amount` over the batches that a moment overlaps.
void AddMoment(const Profile& profile, const Profile::Moment& moment,
               double amount, Series& series) {
  series.amount += amount;
  series.squares += amount * amount / std::max(1.0, 1.0 * moment.count);
  const double per_slice = 1.0 * kBatches / profile.slices.count;
  const double begin = moment.slice * per_slice;
  const double end = begin + moment.slices * per_slice;
  for (auto batch = static_cast<size_t>(begin);
       batch < kBatches && static_cast<double>(batch) < end; ++batch) {
    const auto left = static_cast<double>(batch);
    const double overlap = std::min(end, left + 1) - std::max(begin, left);
    series.batches[batch] +=
        static_cast<float>(amount * overlap / (end - begin));
  }
}

class Merger {
 public:
  struct Options {
    bool keeps_jvm_threads = false;
    bool only_java = false;
    size_t depth = kNoLimit;
  };

  Merger(Samples& samples, Options options)
      : samples_(samples), options_(options) {}

  void Add(const Recording& recording) {
    const Profile& profile = recording.profile;
    const auto run = static_cast<uint32_t>(samples_.runs.size());
    const double nanos = static_cast<double>(profile.end_nanos) -
                         static_cast<double>(profile.start_nanos);
    samples_.runs.push_back({recording.side, std::max(nanos, 1e6) / 1e9});
    profile::CodeKinds kinds(profile);
    frame_of_.assign(profile.frames.size(), std::nullopt);
    std::vector<std::optional<Target>> by_stack(profile.stacks.size());
    std::vector<std::optional<Target>> by_thread;
    by_thread.reserve(profile.threads.size());
    for (const Profile::Thread& thread : profile.threads)
      by_thread.push_back(OfThread(profile.names[thread.name]));

    for (const Profile::Moment& moment : recording.view.moments) {
      const auto amount = static_cast<double>(
          samples_.unit == Unit::kSamples ? moment.count : moment.size);
      if (amount == 0) continue;
      std::optional<Target>& target = by_thread[moment.thread]
                                          ? by_thread[moment.thread]
                                          : by_stack[moment.stack];
      if (!target)
        target = OfStack(profile, kinds, profile.stacks[moment.stack]);
      if (!target->left_out_as.empty()) {
        samples_.left_out[std::string(target->left_out_as)][recording.side] +=
            amount / samples_.run_count[recording.side];
        continue;
      }
      if (!target->stack) target->stack = Intern({{Collector()}});
      auto& by_run = samples_.stacks[*target->stack].by_run;
      if (by_run.empty() || by_run.back().first != run)
        by_run.emplace_back(run, Series());
      AddMoment(profile, moment, amount, by_run.back().second);
    }
  }

 private:
  // Where events go. With neither field, they are the collector's.
  struct Target {
    std::optional<uint32_t> stack;
    std::string_view left_out_as;
  };

  static constexpr uint32_t kDropped = UINT32_MAX;
  static constexpr std::string_view kOutsideJava = "outside Java code";

  uint32_t Collector() { return Frame("[garbage collector]", Owner::kNone); }

  std::optional<Target> OfThread(std::string_view name) const {
    constexpr size_t kMaxCompared = 64;
    if (options_.keeps_jvm_threads) return std::nullopt;
    name = name.substr(0, kMaxCompared);
    if (profile::MatchesAnyGlob(kCompilerThreads, name))
      return Target{.left_out_as = "JIT compiler"};
    if (profile::MatchesAnyGlob(kProfilerThreads, name))
      return Target{.left_out_as = "profiler"};
    if (!profile::MatchesAnyGlob(kCollectorThreads, name)) return std::nullopt;
    return Target{.left_out_as = options_.only_java ? kOutsideJava : ""};
  }

  uint32_t Frame(std::string name, Owner owner) {
    const auto [entry, added] =
        frames_.try_emplace(name, samples_.frames.size());
    if (added) samples_.frames.push_back({std::move(name), owner});
    return entry->second;
  }

  static std::string NameOf(const Profile& profile,
                            const Profile::Method& method) {
    const std::string_view type = profile.names[method.class_name];
    const std::string_view name = profile.names[method.name];
    return ComparableName(absl::StrCat(type.substr(0, kMaxNameBytes),
                                       type.empty() ? "" : ".",
                                       name.substr(0, kMaxNameBytes)));
  }

  uint32_t FrameOf(const Profile& profile, profile::CodeKinds& kinds,
                   uint32_t frame) {
    std::optional<uint32_t>& known = frame_of_[frame];
    if (known) return *known;
    std::string name = NameOf(profile, profile.MethodOf(frame));
    if (IsForwarder(name)) return known.emplace(kDropped);
    using enum profile::CodeKind;
    const profile::CodeKind kind = kinds.Of(frame);
    const Owner owner = kind == kApplication   ? Owner::kApplication
                        : kind == kLibrary     ? Owner::kLibrary
                        : kind <= kThreadStart ? Owner::kNone
                                               : Owner::kRuntime;
    return known.emplace(Frame(std::move(name), owner));
  }

  Target OfStack(const Profile& profile, profile::CodeKinds& kinds,
                 const Profile::Stack& from) {
    const auto managed = std::ranges::find_if(
        from.frames, [&](uint32_t frame) { return IsManaged(profile, frame); });
    const bool is_managed = managed != from.frames.end();
    if (options_.only_java && (!is_managed || profile.frames[*managed].kind ==
                                                  FrameKind::kNativeMethod)) {
      return {.left_out_as = kOutsideJava};
    }
    Samples::Stack stack{.truncated = from.truncated,
                         .has_class = from.leaf_class.has_value()};
    if (from.leaf_class) {
      stack.frames.push_back(Frame(
          NameOf(profile, profile.methods[*from.leaf_class]), Owner::kNone));
    }
    size_t depth = 0;
    Owner best = Owner::kNone;
    for (const uint32_t frame : from.frames) {
      // The native frames of a Java thread are the JVM's, or a library's.
      const bool is_foreign = is_managed && !IsManaged(profile, frame);
      if (is_foreign && options_.only_java) continue;
      if (++depth > options_.depth) {
        stack.truncated = true;
        break;
      }
      const uint32_t index = FrameOf(profile, kinds, frame);
      if (index == kDropped) continue;
      Owner& owner = samples_.frames[index].owner;
      if (is_foreign) owner = Owner::kNone;
      if (owner > best) {
        best = owner;
        stack.site = stack.frames.size();
      }
      stack.frames.push_back(index);
    }
    if (stack.frames.size() == (stack.has_class ? 1U : 0U))
      stack.frames.push_back(Frame("[no stack]", Owner::kNone));
    return {Intern(std::move(stack))};
  }

  uint32_t Intern(Samples::Stack stack) {
    const auto [entry, added] = stacks_.try_emplace(
        {stack.frames, stack.truncated}, samples_.stacks.size());
    if (added) samples_.stacks.push_back(std::move(stack));
    return entry->second;
  }

  Samples& samples_;
  const Options options_;
  absl::flat_hash_map<std::string, uint32_t> frames_;
  absl::flat_hash_map<std::pair<std::vector<uint32_t>, bool>, uint32_t> stacks_;
  // By a frame of the current recording.
  std::vector<std::optional<uint32_t>> frame_of_;
};

}  // namespace

Series& Series::operator+=(const Series& other) {
  amount += other.amount;
  squares += other.squares;
  for (size_t i = 0; i < kBatches; ++i) batches[i] += other.batches[i];
  return *this;
}

bool IsBrief(const std::vector<Series>& by_run) {
  constexpr size_t kWindow = kBatches / 4;
  constexpr double kMost = 0.7;
  double whole = 0;
  double in_windows = 0;
  for (const Series& run : by_run) {
    double most = 0;
    for (size_t first = 0; first + kWindow <= kBatches; ++first) {
      const auto window = std::span(run.batches).subspan(first, kWindow);
      most = std::max(most, std::accumulate(window.begin(), window.end(), 0.0));
    }
    whole += run.amount;
    in_windows += most;
  }
  return in_windows > kMost * whole;
}

Samples Samples::Of(const std::vector<Recording>& recordings,
                    bool keeps_jvm_threads) {
  Samples samples{.unit = UnitOf(recordings)};
  Merger::Options options{.keeps_jvm_threads = keeps_jvm_threads};
  std::set<bool> only_java, is_ours;
  std::set<size_t> limits;
  for (const Recording& each : recordings) {
    ++samples.run_count[each.side];
    if (each.view.total.count == 0) continue;
    only_java.insert(SeesOnlyJava(each));
    is_ours.insert(!each.profile.clocks.empty());
    limits.insert(DepthLimit(each));
  }
  options.only_java = only_java.size() > 1;
  samples.writers_differ = options.only_java || is_ours.size() > 1;
  if (samples.writers_differ) {
    samples.notes.emplace_back(
        "different profilers made the recordings, so more is put down to "
        "noise");
  }
  if (limits.size() > 1) {
    options.depth = *limits.begin();
    samples.notes.push_back(
        absl::StrCat("one recording's stacks end at ", options.depth,
                     " frames, so all were cut to that depth"));
  }
  Merger merger(samples, options);
  for (const Recording& each : recordings) merger.Add(each);
  return samples;
}

std::vector<Series> Samples::Sum(const std::vector<uint32_t>& indexes) const {
  std::vector<Series> sums(runs.size());
  for (const uint32_t index : indexes) {
    for (const auto& [run, series] : stacks[index].by_run) sums[run] += series;
  }
  return sums;
}

}  // namespace jfrw::cli::diff
