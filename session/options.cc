#include "session/options.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <span>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "session/refusals.h"
#include "session/values.h"

namespace jfrw::session {
namespace {

using internal::Quote;
using Text = std::string_view;
using namespace std::chrono_literals;

// The options so far, and the values that are resolved only after all are
// parsed.
struct Draft : Options {
  CpuSamplerOptions sampler;
  LockSamplerOptions lock_sampler;
  WallSamplerOptions wall_sampler;
  AllocationSamplerOptions allocation_sampler;
  uint64_t native_bytes = kDefaultAllocationInterval;
  bool alloc_event = false;
  bool native_event = false;
  bool wall_event = false;
  bool cpu_event = false;
  bool lock_event = false;
  std::optional<Action> chosen_action;
};

template <typename Target, typename T>
absl::Status Set(Target& target, absl::StatusOr<T> value) {
  JFRW_RETURN_IF_ERROR(value.status());
  target = *std::move(value);
  return absl::OkStatus();
}

absl::StatusOr<std::chrono::nanoseconds> LongTime(Text text) {
  return ParseTime(text, 1s, 1ms, 365 * 24h);
}

// For these two, 0 is no limit. A bare "250" is more likely a forgotten unit
// than a size.
absl::StatusOr<uint64_t> SizeLimit(Text text) {
  if (ParseSize(text, 0, 0).ok()) return 0;
  return ParseSize(text, kMinChunkSize, uint64_t{1} << 50);
}

absl::StatusOr<std::chrono::nanoseconds> AgeLimit(Text text) {
  return ParseTime(text, 1s, 0s, 365 * 24h);
}

absl::StatusOr<std::string> Path(Text text) {
  JFRW_RETURN_IF_ERROR(ExpandPath(text, 0).status());
  return std::string(text);
}

// async-profiler makes the kind of file that the name says.
absl::Status SetFile(Draft& draft, Text value) {
  for (const Text extension : {".html", ".collapsed", ".folded"}) {
    if (!absl::EndsWithIgnoreCase(value, extension)) continue;
    return absl::InvalidArgumentError(
        "is not a recording's name; " +
        AdviceFor(extension.substr(1), Spelling::kOption).value_or(""));
  }
  return Set(draft.file, Path(value));
}

// For async-profiler's options that ask for what we always do.
absl::Status Ignore(Draft& /*draft*/, Text /*value*/) {
  return absl::OkStatus();
}

template <Action kAction>
absl::Status SetAction(Draft& draft, Text /*value*/) {
  if (draft.chosen_action.value_or(kAction) != kAction) {
    return absl::InvalidArgumentError(
        "is a second action; give one of start, stop, dump and status");
  }
  draft.chosen_action = draft.action = kAction;
  return absl::OkStatus();
}

absl::Status SetEvent(Draft& draft, Text value) {
  const std::string event = absl::AsciiStrToLower(value);
  if (event == "cpu" || event == "ctimer" || event == "itimer") {
    draft.cpu_event = true;
  } else if (event == "cpu-clock") {
    draft.cpu_clock = true;
  } else if (event == "wall") {
    draft.wall_event = true;
  } else if (event == "lock") {
    draft.lock_event = true;
  } else if (event == "alloc") {
    draft.alloc_event = true;
  } else if (event == "nativemem") {
    draft.native_event = true;
  } else if (event == "nativelock") {
    return absl::InvalidArgumentError(
        "is not supported; " +
        AdviceFor(event, Spelling::kOption).value_or(""));
  } else {
    return absl::InvalidArgumentError(
        "is not supported; write cpu, cpu-clock, wall, lock, alloc or "
        "nativemem, or for "
        "perf's other events use perf record, with the option perfmap");
  }
  return absl::OkStatus();
}

// In async-profiler, `interval` was once in bytes with event=alloc.
absl::Status SetCpuInterval(Draft& draft, Text value) {
  absl::Status status =
      Set(draft.sampler.interval,
          ParseTime(value, 1ns, kMinCpuInterval, kMaxCpuInterval));
  if (status.ok() || !(draft.alloc_event || draft.native_event)) return status;
  return absl::InvalidArgumentError(absl::StrCat(
      status.message(), "; give an interval in bytes to alloc or nativemem"));
}

// 0 is async-profiler's way to ask for the default.
absl::Status SetWallInterval(Draft& draft, Text value) {
  if (value == "0") return absl::OkStatus();
  return Set(draft.wall_sampler.interval,
             ParseTime(value, 1ns, kMinWallInterval, kMaxWallInterval));
}

// As in async-profiler, 0 is the default for `alloc`, and every call for
// `nativemem`.
absl::Status SetByteInterval(uint64_t& interval, Text value, uint64_t if_zero) {
  JFRW_RETURN_IF_ERROR(
      Set(interval, ParseSize(value, 0, kMaxAllocationInterval)));
  if (interval == 0) interval = if_zero;
  return absl::OkStatus();
}

absl::Status SetNativeFrames(Draft& draft, Text value) {
  // async-profiler's unwinding modes. We have one unwinder, so all mean yes.
  const std::string way = absl::AsciiStrToLower(value);
  if (way == "fp" || way == "dwarf" || way == "vm" || way == "vmx")
    return absl::OkStatus();
  if (Set(draft.native_frames, ParseSwitch(value)).ok())
    return absl::OkStatus();
  return absl::InvalidArgumentError("must be yes or no");
}

absl::Status SetClock(Draft& draft, Text value) {
  absl::Status status = Set(draft.recorder.clock, Clock::Named(value));
  if (status.ok()) return status;
  return {status.code(), absl::StrCat("cannot be used: ", status.message())};
}

absl::Status SetLogLevel(Draft& draft, Text value) {
  const std::string level = absl::AsciiStrToLower(value);
  if (level == "none") {
    draft.log_level.reset();
  } else if (level == "error") {
    draft.log_level = LogLevel::kError;
  } else if (level == "warn" || level == "warning") {
    draft.log_level = LogLevel::kWarning;
  } else if (level == "info" || level == "debug" || level == "trace") {
    draft.log_level = LogLevel::kInfo;
  } else {
    return absl::InvalidArgumentError("must be none, error, warn or info");
  }
  return absl::OkStatus();
}

absl::Status SetJfrSync(Draft& draft, Text value) {
  const absl::StatusOr<bool> on = ParseSwitch(value);
  draft.jfrsync = !on.ok() ? value : *on ? "default" : "";
  return absl::OkStatus();
}

struct Option {
  Text name;
  Takes takes;
  Text example;  // Of a value; for an optional one, what its absence means.
  absl::Status (*apply)(Draft&, Text value);
  Text values;  // As in OptionSyntax.
};

constexpr size_t kActions = 4;  // The first rows.
constexpr Option kOptions[] = {
    {"start", Takes::kNothing, "", SetAction<Action::kStart>},
    {"stop", Takes::kNothing, "", SetAction<Action::kStop>},
    {"dump", Takes::kNothing, "", SetAction<Action::kDump>},
    {"status", Takes::kNothing, "", SetAction<Action::kStatus>},
    {"jfr", Takes::kNothing, "", Ignore},
    {"quiet", Takes::kNothing, "", Ignore},
    {"event", Takes::kValues, "cpu", SetEvent,
     "cpu|cpu-clock|wall|lock|alloc|nativemem"},
    {"cpu", Takes::kNothing, "",
     [](Draft& draft, Text) { return SetEvent(draft, "cpu"); }},
    {"interval", Takes::kValue, "10ms", SetCpuInterval},
    {"cputime", Takes::kOptionalValue, "true",
     [](Draft& draft, Text value) {
       return Set(draft.sampler.cpu_time_events, ParseSwitch(value));
     }},
    {"wall", Takes::kOptionalValue, "50ms", SetWallInterval},
    {"lock", Takes::kOptionalValue, "10us",
     [](Draft& draft, Text value) {
       return Set(draft.lock_sampler.threshold,
                  ParseTime(value, 1ns, 0ns, kMaxLockThreshold));
     }},
    {"parkevents", Takes::kOptionalValue, "true",
     [](Draft& draft, Text value) {
       return Set(draft.lock_sampler.park_events, ParseSwitch(value));
     }},
    {"alloc", Takes::kOptionalValue, "512k",
     [](Draft& draft, Text value) {
       return SetByteInterval(draft.allocation_sampler.interval, value,
                              kDefaultAllocationInterval);
     }},
    {"live", Takes::kOptionalValue, "true",
     [](Draft& draft, Text value) {
       return Set(draft.allocation_sampler.live, ParseSwitch(value));
     }},
    {"nativemem", Takes::kOptionalValue, "512k",
     [](Draft& draft, Text value) {
       return SetByteInterval(draft.native_bytes, value, 1);
     }},
    {"context", Takes::kOptionalValue, "true",
     [](Draft& draft, Text value) {
       return Set(draft.recorder.trace_context, ParseSwitch(value));
     }},
    {"cstack", Takes::kValue, "no", SetNativeFrames, "yes|no"},
    {"vthreads", Takes::kOptionalValue, "true",
     [](Draft& draft, Text value) {
       return Set(draft.virtual_threads, ParseSwitch(value));
     }},
    {"perfmap", Takes::kOptionalValue, "true",
     [](Draft& draft, Text value) {
       return Set(draft.perf_map, ParseSwitch(value));
     }},
    {"jfrsync", Takes::kOptionalValue, "default", SetJfrSync,
     "default|profile|FILE"},
    {"children", Takes::kValue, "no",
     [](Draft& draft, Text value) {
       return Set(draft.children, ParseSwitch(value));
     },
     "yes|no"},
    {"signal", Takes::kValue, "SIGPROF",
     [](Draft& draft, Text value) {
       return Set(draft.sampler.signal, ParseSignal(value));
     }},
    {"clock", Takes::kValue, "monotonic", SetClock,
     "monotonic|monotonic_raw|boottime|tsc"},
    {"file", Takes::kValue, "app.jfr", SetFile, "FILE"},
    {"repository", Takes::kValue, "recordings",
     [](Draft& draft, Text value) {
       return Set(draft.repository.directory, Path(value));
     },
     "DIR"},
    {"maxsize", Takes::kValue, "250m",
     [](Draft& draft, Text value) {
       return Set(draft.repository.max_size, SizeLimit(value));
     }},
    {"maxage", Takes::kValue, "1h",
     [](Draft& draft, Text value) {
       return Set(draft.repository.max_age, AgeLimit(value));
     }},
    {"exclusive", Takes::kOptionalValue, "true",
     [](Draft& draft, Text value) {
       return Set(draft.repository.exclusive, ParseSwitch(value));
     }},
    {"compress", Takes::kOptionalValue, "true",
     [](Draft& draft, Text value) {
       return Set(draft.recorder.compress, ParseSwitch(value));
     }},
    {"last", Takes::kValue, "5min",
     [](Draft& draft, Text value) { return Set(draft.last, LongTime(value)); }},
    {"flush", Takes::kValue, "1s",
     [](Draft& draft, Text value) {
       return Set(draft.recorder.flush_period, LongTime(value));
     }},
    {"chunksize", Takes::kValue, "64m",
     [](Draft& draft, Text value) {
       return Set(draft.recorder.chunk_size,
                  ParseSize(value, kMinChunkSize, kMaxChunkSize));
     }},
    {"chunktime", Takes::kValue, "1h",
     [](Draft& draft, Text value) {
       return Set(draft.recorder.chunk_time, LongTime(value));
     }},
    {"timeout", Takes::kValue, "30s",
     [](Draft& draft, Text value) {
       return Set(draft.timeout, LongTime(value));
     }},
    {"jstackdepth", Takes::kValue, "2048",
     [](Draft& draft, Text value) {
       return Set(draft.recorder.max_stack_depth,
                  ParseCount(value, 1, kMaxStackDepth));
     }},
    {"memlimit", Takes::kValue, "32m",
     [](Draft& draft, Text value) {
       return Set(draft.recorder.memory_limit,
                  ParseSize(value, kMinMemoryLimit, kMaxMemoryLimit));
     }},
    {"log", Takes::kValue, "jfrw.log",
     [](Draft& draft, Text value) { return Set(draft.log, Path(value)); },
     "FILE"},
    {"loglevel", Takes::kValue, "info", SetLogLevel, "none|error|warn|info"},
};

// Swapping two neighbours is one edit.
size_t EditDistance(Text a, Text b) {
  std::vector<std::vector<size_t>> edits(a.size() + 1,
                                         std::vector<size_t>(b.size() + 1));
  std::iota(edits[0].begin(), edits[0].end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    edits[i][0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      edits[i][j] =
          std::min({edits[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1),
                    edits[i - 1][j] + 1, edits[i][j - 1] + 1});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        edits[i][j] = std::min(edits[i][j], edits[i - 2][j - 2] + 1);
    }
  }
  return edits.back().back();
}

absl::Status UnknownOption(Text name) {
  if (const auto advice = AdviceFor(name, Spelling::kOption)) {
    return absl::InvalidArgumentError(
        absl::StrCat("option ", Quote(name), " is not supported; ", *advice));
  }
  const auto distance = [&](const Option& option) {
    return EditDistance(name.substr(0, 32), option.name);
  };
  const Option& nearest = *std::ranges::min_element(kOptions, {}, distance);
  std::string message = absl::StrCat("unknown option ", Quote(name), "; ");
  if (distance(nearest) <= 2 && name.size() > 2) {
    absl::StrAppend(&message, "did you mean \"", nearest.name, "\"?");
  } else {
    message += "the options are";
    for (const Option& option : kOptions)
      absl::StrAppend(&message, " ", option.name);
  }
  return absl::InvalidArgumentError(message);
}

// Without spaces around it, or quotes that a shell or jcmd has left on.
Text Bare(Text text) {
  text = absl::StripAsciiWhitespace(text);
  while (text.size() >= 2 && (text[0] == '"' || text[0] == '\'') &&
         text.find(text[0], 1) == text.size() - 1) {
    text = absl::StripAsciiWhitespace(text.substr(1, text.size() - 2));
  }
  return text;
}

// `given` holds the value of each option seen so far.
absl::Status Apply(Text item, bool is_last, Draft& draft,
                   std::map<Text, Text>& given) {
  const size_t equals = item.find('=');
  const std::string name = absl::AsciiStrToLower(Bare(item.substr(0, equals)));
  const Option* const option = std::ranges::find(kOptions, name, &Option::name);
  if (option == std::end(kOptions)) return UnknownOption(name);

  Text value = equals == Text::npos ? "" : Bare(item.substr(equals + 1));
  if (option->takes == Takes::kNothing) {
    if (equals != Text::npos) {
      return absl::InvalidArgumentError(
          absl::StrCat("option ", name, " takes no value; write just ", name));
    }
  } else if (option->takes == Takes::kOptionalValue && equals == Text::npos) {
    value = option->example;
  } else if (value.empty()) {
    return {is_last && equals == Text::npos
                ? absl::StatusCode::kOutOfRange
                : absl::StatusCode::kInvalidArgument,
            absl::StrCat("option ", name, " needs a value, such as ", name, "=",
                         option->example)};
  }
  const Text earlier = given.emplace(option->name, value).first->second;
  if (earlier != value && option->takes != Takes::kValues) {
    return absl::InvalidArgumentError(
        absl::StrCat("option ", name, " is given as both ", Quote(earlier),
                     " and ", Quote(value), "; keep one"));
  }
  absl::Status status = option->apply(draft, value);
  if (status.ok()) return status;
  return absl::InvalidArgumentError(absl::StrCat(
      name, value.empty() ? "" : "=" + Quote(value), " ", status.message()));
}

absl::Status CheckCpuClock(const Draft& draft,
                           const std::map<Text, Text>& given) {
  if (draft.cpu_event) {
    return absl::InvalidArgumentError(
        "events cpu and cpu-clock both sample CPU time; keep one");
  }
  if (given.contains("signal")) {
    return absl::InvalidArgumentError(
        "event=cpu-clock chooses its own signal; leave option signal out");
  }
  // Delivering a signal can take a fifth of this.
  if (draft.sampler.interval >= 100us) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "with event=cpu-clock, option interval must be at least 100us");
}

// As in async-profiler, `interval` is that of the wall clock if that is the
// main event.
absl::Status ChooseSamplers(Draft& draft, const std::map<Text, Text>& given) {
  if (draft.lock_event || given.contains("lock")) {
    draft.locks = draft.lock_sampler;
  } else if (draft.lock_sampler.park_events) {
    return absl::InvalidArgumentError("option parkevents needs lock as well");
  }
  if (draft.cpu_clock) JFRW_RETURN_IF_ERROR(CheckCpuClock(draft, given));
  bool wants_cpu =
      draft.cpu_event || draft.cpu_clock || draft.sampler.cpu_time_events;
  if (const auto interval = given.find("interval"); interval != given.end()) {
    if (wants_cpu || !draft.wall_event) {
      wants_cpu = true;
    } else if (given.contains("wall")) {
      return absl::InvalidArgumentError(
          "with event=wall, options interval and wall say the same; keep one, "
          "or add event=cpu");
    } else if (const absl::Status status =
                   SetWallInterval(draft, interval->second);
               !status.ok()) {
      return absl::InvalidArgumentError(absl::StrCat(
          "interval=", Quote(interval->second), " ", status.message()));
    }
  }
  if (draft.wall_event || given.contains("wall")) {
    draft.wall = draft.wall_sampler;
    draft.wall->signal = draft.sampler.signal;
  }
  if (draft.alloc_event || given.contains("alloc") ||
      draft.allocation_sampler.live)
    draft.allocations = draft.allocation_sampler;
  if (draft.native_event || given.contains("nativemem"))
    draft.native_interval = draft.native_bytes;
  const bool wants_other =
      draft.locks || draft.wall || draft.allocations || draft.native_interval;
  if (wants_cpu || !wants_other) draft.cpu = draft.sampler;
  draft.perf_map_only = draft.perf_map && !wants_cpu && !wants_other &&
                        draft.jfrsync.empty() && !given.contains("file") &&
                        !given.contains("repository");
  return absl::OkStatus();
}

}  // namespace

std::vector<OptionSyntax> ListOptions() {
  std::vector<OptionSyntax> list;
  for (const Option& option : std::span(kOptions).subspan(kActions))
    list.push_back({option.name, option.takes, option.values});
  return list;
}

absl::StatusOr<Options> ParseOptions(std::string_view text) {
  if (text.size() > kMaxOptionBytes) {
    return absl::InvalidArgumentError(
        absl::StrCat("the options are ", text.size(),
                     " bytes long; the limit is ", kMaxOptionBytes));
  }
  // A file that an editor saved may start with a byte order mark.
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  const std::vector<Text> items = absl::StrSplit(
      Bare(text), absl::ByAnyChar(",\n\r"), absl::SkipWhitespace());
  Draft draft;
  std::map<Text, Text> given;
  for (const Text& item : items) {
    JFRW_RETURN_IF_ERROR(Apply(item, &item == &items.back(), draft, given));
  }
  for (const Text limit : {"maxsize", "maxage"}) {
    if (given.contains(limit) && !given.contains("repository")) {
      return absl::InvalidArgumentError(absl::StrCat(
          "option ", limit, " limits a repository; add repository=DIR"));
    }
  }
  if (draft.repository.exclusive && draft.repository.max_size == 0 &&
      draft.repository.max_age == 0ns) {
    return absl::InvalidArgumentError(
        "option exclusive extends a repository's limits to earlier runs; add "
        "repository=DIR with maxsize=N or maxage=T");
  }
  if (draft.recorder.compress && !given.contains("repository")) {
    return absl::InvalidArgumentError(
        "option compress goes with repository=DIR; a file is compressed if its "
        "name ends in .zst");
  }
  if (given.contains("last") && draft.action != Action::kDump) {
    return absl::InvalidArgumentError(
        "option last goes with dump; to keep only a recent time, give "
        "repository=DIR and maxage=T");
  }
  if (given.contains("repository") && draft.action != Action::kStart) {
    return absl::InvalidArgumentError(
        "option repository goes with start; to copy a recording, give "
        "file=PATH");
  }
  // The joining holds a chunk in memory. This is the size of the JDK's.
  if (!draft.jfrsync.empty() && !given.contains("chunksize"))
    draft.recorder.chunk_size = size_t{12} << 20;
  JFRW_RETURN_IF_ERROR(ChooseSamplers(draft, given));
  return static_cast<const Options&>(draft);
}

}  // namespace jfrw::session
