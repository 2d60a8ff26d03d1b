#include "tools/cli/export/source.h"

#include <algorithm>

#include "base/status.h"
#include "jfr_format/utf8.h"
#include "profile/views.h"

namespace jfrw::cli {
namespace {

using profile::Profile;

// By profile::Activity.
constexpr std::string_view kStates[] = {"running", "waiting", "idle",
                                        "profiler"};

std::string Valid(std::string_view text) {
  std::string storage;
  return std::string(format::ToValidUtf8(text, storage));
}

void FindLabels(const ExportSource& source, const ExportSource::Sample& sample,
                const Profile::View& view, std::vector<SampleLabel>& labels) {
  const Profile& profile = source.profile;
  labels.clear();
  const auto add = [&](const SampleLabel& label) {
    if (!label.text.empty() || label.number > 0) labels.push_back(label);
  };
  if (sample.thread != SampleStore::kNone) {
    const Profile::Thread& thread = profile.threads[sample.thread];
    add({"thread_name", "thread.name", profile.names[thread.name]});
    add({"thread_id", "thread.id", "", thread.os_id});
  }
  if (sample.process != SampleStore::kNone) {
    const Profile::Process& process = profile.processes[sample.process];
    add({"program", "process.executable.name", profile.names[process.program]});
    add({"pid", "process.pid", "", process.pid});
  }
  add({"span_name", "span.name", source.samples.SpanName(sample)});
  if (view.name == profile::kWallView) {
    const profile::Activity activity = profile.routes[sample.route].activity;
    add({"state", "thread.state", kStates[static_cast<size_t>(activity)]});
  }
  if (const auto leaf = profile.stacks[sample.stack].leaf_class) {
    const std::string_view key =
        view.name == profile::kOffCpuView ? "reason" : "class";
    add({key, key, profile.names[profile.methods[*leaf].name]});
  }
}

}  // namespace

Attributes ToAttributes(
    const std::vector<std::pair<std::string, std::string>>& pairs) {
  Attributes attributes;
  for (const auto& [key, value] : pairs) attributes[Valid(key)] = Valid(value);
  return attributes;
}

absl::Status ExportSource::ForEachSample(
    absl::FunctionRef<absl::Status(const Sample&, size_t,
                                   const std::vector<SampleLabel>&)>
        use) const {
  std::vector<SampleLabel> labels;
  const auto lend = [&](const Sample& sample) {
    using enum profile::Activity;
    const auto [index, activity] = profile.routes[sample.route];
    const auto view =
        index ? std::ranges::find(views, &profile.views[*index]) : views.end();
    if (view == views.end()) return absl::OkStatus();
    if (!has_idle && (*view)->name == profile::kWallView &&
        (activity == kIdle || activity == kProfiler))
      return absl::OkStatus();
    FindLabels(*this, sample, **view, labels);
    return use(sample, view - views.begin(), labels);
  };
  if (chosen.empty()) return samples.ForEach(lend);
  for (const Sample& sample : chosen) JFRW_RETURN_IF_ERROR(lend(sample));
  return absl::OkStatus();
}

}  // namespace jfrw::cli
