#include "tools/cli/report/json_report.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <string_view>

#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "profile/views.h"
#include "tools/cli/report/json_writer.h"

namespace jfrw::cli::report {
namespace {

using profile::Profile;
using profile::SpanTimes;
using profile::Weight;
using Branch = CallerTree::Branch;

// In the order of their enumerators.
constexpr std::string_view kChangeKinds[] = {"spike", "dip", "step_up",
                                             "step_down"};
constexpr std::string_view kBranchKinds[] = {"callers", "more", "root",
                                             "truncated"};

class JsonReport {
 public:
  explicit JsonReport(const Findings& findings)
      : findings_(findings), profile_(findings.profile) {}

  std::string Write() {
    out_.Object([&] {
      out_.Key("version").Integer(1);
      out_.Key("recording").Object([&] { Recording(); });
      if (findings_.callers) {
        out_.Key("callers").Object([&] { Callers(*findings_.callers); });
        return;
      }
      const Overview& overview = findings_.overview;
      ObjectIf("overview", overview.view != nullptr,
               [&] { Diagnosis(overview); });
      ObjectIf("gc", overview.longest_pause.has_value(),
               [&] { Pauses(*overview.longest_pause); });
      ObjectIf("spans", !findings_.spans.names.empty(),
               [&] { Spans(findings_.spans); });
      out_.Key("views").Object([&] {
        for (const ViewTables& view : findings_.views)
          out_.Key(view.view->name).Object([&] { View(view); });
      });
    });
    return out_.text() + "\n";
  }

 private:
  template <typename Members>
  void ObjectIf(std::string_view key, bool is_present, const Members& members) {
    out_.Key(key);
    is_present ? out_.Object(members) : out_.Null();
  }

  void StringOrNull(std::string_view key, std::string_view text) {
    out_.Key(key);
    text.empty() ? out_.Null() : out_.String(text);
  }

  void Nanos(std::string_view key, double nanos) {
    out_.Key(key).Integer(
        static_cast<uint64_t>(std::clamp(nanos, 0.0, 0x1p63)));
  }

  void Time(std::string_view key, int64_t nanos) {
    out_.Key(key).String(absl::FormatTime("%Y-%m-%dT%H:%M:%E9SZ",
                                          absl::FromUnixNanos(nanos),
                                          absl::UTCTimeZone()));
  }

  void Counts(std::string_view key,
              const std::map<std::string, uint64_t>& counts) {
    out_.Key(key).Object([&] {
      for (const auto& [type, count] : counts) out_.Key(type).Integer(count);
    });
  }

  void Recording() {
    Time("start", profile_.start_nanos);
    out_.Key("nanos").Integer(static_cast<uint64_t>(profile_.end_nanos) -
                              static_cast<uint64_t>(profile_.start_nanos));
    out_.Key("clocks").Array(profile_.clocks, [&](Profile::Name clock) {
      out_.String(profile_.names[clock]);
    });
    StringOrNull("command", profile_.names[profile_.processes.size() == 1
                                               ? profile_.processes[0].command
                                               : 0]);
    StringOrNull("filter", findings_.filter.AsFlags());
    std::map<std::string, uint64_t> counts;
    for (const Profile::View& view : profile_.views)
      counts[view.name] = view.total.count;
    Counts("counts", counts);
    Counts("event_types", profile_.event_counts);
    Counts("left_out", profile_.left_out);
    out_.Key("lost").Object([&] { Losses(profile_.losses); });
    out_.Key("biased_share")
        .Real(static_cast<double>(profile_.bias.biased_stacks) /
              static_cast<double>(std::max<uint64_t>(profile_.bias.stacks, 1)));
  }

  void Losses(const Profile::Losses& losses) {
    out_.Key("cut_short").Bool(losses.cut_short);
    out_.Key("cpu_samples").Integer(losses.cpu_samples);
    std::map<std::string, uint64_t> events;
    for (const auto& [type, weight] : losses.events)
      events[profile_.names[type]] = weight.count;
    Counts("events", events);
    out_.Key("bytes").Integer(losses.bytes);
    out_.Key("outputs").Integer(losses.outputs);
    out_.Key("events_in_outputs").Integer(losses.events_in_outputs);
    out_.Key("unsampled_threads").Integer(losses.unsampled_threads);
  }

  void Amounts(const Weight& weight, const Scale& scale) {
    out_.Key("share").Real(scale.Share(weight));
    out_.Key("count").Integer(weight.count);
    if (scale.memory == Scale::Memory::kNo) {
      out_.Key("nanos").Integer(weight.nanos);
      return;
    }
    out_.Key("bytes").Integer(weight.bytes);
    if (scale.memory == Scale::Memory::kWithRate) {
      out_.Key("bytes_per_second")
          .Real(
              static_cast<double>(weight.bytes) * 1e9 /
              static_cast<double>(std::max<uint64_t>(scale.recorded_nanos, 1)));
    } else {
      Nanos("mean_age_nanos", weight.count == 0 ? 0 : weight.MeanAge());
    }
  }

  void AmountsAt(std::string_view key, const Weight& weight,
                 const Scale& scale) {
    out_.Key(key).Object([&] { Amounts(weight, scale); });
  }

  void Names(const Row& row) {
    out_.Key("label").String(row.label);
    for (const auto& [key, name] : row.names) out_.Key(key).String(name);
    for (const auto& [key, number] : row.numbers) out_.Key(key).Integer(number);
  }

  void OneRow(const Row& row, const Scale& scale) {
    Names(row);
    Amounts(row.weight, scale);
    if (!row.folded.empty()) out_.Key("folded").Strings(row.folded);
    for (const Rows& details : row.details) {
      std::string key(details.relation.empty() ? "members" : details.relation);
      std::ranges::replace(key, ' ', '_');
      out_.Key(key == "from" ? "called_from" : key).Object([&] {
        AllRows(details, scale);
      });
    }
  }

  void AllRows(const Rows& rows, const Scale& scale) {
    out_.Key("rows").Objects(rows.shown,
                             [&](const Row& row) { OneRow(row, scale); });
    out_.Key("more").Integer(rows.more);
  }

  void Diagnosis(const Overview& overview) {
    const Scale& scale = overview.scale;
    const bool is_time = scale.by == &Weight::nanos;
    const double per_level = is_time ? 1 : 1e9;
    std::string_view unit =
        scale.by == &Weight::bytes ? "bytes_per_second" : "samples_per_second";
    if (is_time)
      unit = overview.view->name == profile::kCpuView ? "cores" : "threads";
    out_.Key("view").String(overview.view->name);
    out_.Key("load").Object([&] {
      out_.Key("unit").String(unit);
      out_.Key("mean").Real(overview.mean_level * per_level);
      Nanos("column_nanos", overview.column_nanos);
      out_.Key("levels").Array(
          overview.levels, [&](double level) { out_.Real(level * per_level); });
    });
    out_.Key("changes").Objects(
        overview.changes, [&](const Overview::Change& change) {
          out_.Key("kind").String(kChangeKinds[static_cast<int>(change.kind)]);
          Nanos("from_nanos", change.begin);
          Nanos("to_nanos", change.end);
          out_.Key("level").Real(change.level * per_level);
          out_.Key("baseline").Real(change.baseline * per_level);
          StringOrNull("pool", change.pool);
          out_.Key("flags").String(change.flags);
        });
    ObjectIf("warm_up", overview.warm_up.has_value(),
             [&] { WarmUp(*overview.warm_up); });
    out_.Key("interpreted_share");
    overview.interpreted ? out_.Real(*overview.interpreted) : out_.Null();
    out_.Key("pools").Object([&] { AllRows(overview.pools, scale); });
    out_.Key("hot_code").Objects(overview.hot_code, [&](const HotRow& hot) {
      OneRow(hot.row, scale);
      AmountsAt("own", hot.own, scale);
    });
  }

  void WarmUp(const Overview::WarmUp& warm_up) {
    Nanos("to_nanos", warm_up.end);
    out_.Key("share").Real(warm_up.share);
    out_.Key("share_after").Real(warm_up.share_after);
    StringOrNull("flags", warm_up.flags);
  }

  void Pauses(const Overview::LongestPause& longest) {
    out_.Key("count").Integer(profile_.all_pauses.count);
    out_.Key("nanos").Integer(profile_.all_pauses.nanos);
    out_.Key("share").Real(PausedShare(profile_));
    out_.Key("longest").Object([&] {
      out_.Key("name").String(longest.name);
      out_.Key("nanos").Integer(longest.nanos);
      Nanos("from_nanos", longest.begin);
      out_.Key("at").String(longest.at);
    });
  }

  void Times(const SpanTimes& times) {
    out_.Key("wall_nanos").Integer(times.wall);
    out_.Key("waiting_nanos").Integer(times.waiting);
    out_.Key("cpu_nanos").Integer(times.cpu);
    out_.Key("lock_nanos").Integer(times.lock);
    out_.Key("allocated_bytes").Integer(times.allocated);
  }

  void Spans(const SpanTables& spans) {
    out_.Key("names").Objects(spans.names, [&](const SpanTables::Name& row) {
      row.more > 0 ? out_.Key("more").Integer(row.more)
                   : out_.Key("name").String(row.name);
      out_.Key("depth").Integer(row.depth);
      Times(row.times);
    });
    out_.Key("outside").Object([&] { Times(spans.outside); });
    out_.Key("slowest").Objects(
        spans.slowest, [&](const profile::SpanSummary::Request& request) {
          out_.Key("name").String(request.name);
          out_.Key("nanos").Integer(request.nanos);
          out_.Key("is_exact").Bool(request.is_exact);
          Time("start", request.start_nanos);
          StringOrNull("trace",
                       request.trace.empty() ? "" : request.trace.ToHex());
          StringOrNull("span", request.span_id == 0
                                   ? ""
                                   : absl::StrFormat("%016x", request.span_id));
        });
  }

  void View(const ViewTables& view) {
    out_.Key("title").String(view.view->title);
    AmountsAt("total", view.scale.whole, view.scale);
    out_.Key("event_types").Strings(view.view->events);
    out_.Key("notes").Strings(view.view->notes);
    out_.Key("tables").Object([&] {
      for (const Table& table : view.tables) {
        out_.Key(table.id).Object([&] {
          out_.Key("title").String(table.heading);
          AllRows(table.rows, table.scale);
          if (table.truncated.count > 0)
            AmountsAt("truncated", table.truncated, table.scale);
        });
      }
    });
  }

  void Callers(const Findings::Callers& callers) {
    out_.Key("method").String(callers.method);
    out_.Key("view").String(callers.view->name);
    AmountsAt("total", callers.tree.total, callers.scale);
    AmountsAt("self", callers.tree.self, callers.scale);
    out_.Key("branches")
        .Objects(callers.tree.branches, [&](const Branch& branch) {
          out_.Key("kind").String(kBranchKinds[static_cast<int>(branch.kind)]);
          out_.Key("depth").Integer(branch.depth);
          Amounts(branch.weight, callers.scale);
          if (branch.more > 0) out_.Key("more").Integer(branch.more);
          out_.Key("frames").Array(branch.frames, [&](CodeIndex::Code code) {
            out_.String(findings_.index.Name(code));
          });
        });
  }

  const Findings& findings_;
  const Profile& profile_;
  JsonWriter out_;
};

}  // namespace

std::string AsJson(const Findings& findings) {
  return JsonReport(findings).Write();
}

}  // namespace jfrw::cli::report
