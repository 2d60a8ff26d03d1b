#include "tools/cli/flame/page.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "profile/thread_pools.h"
#include "tools/cli/flame/lanes.h"
#include "tools/cli/flame/tree.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {

extern const PageSources kFlamePage;  // From BUILD.bazel.

namespace {

using profile::Profile;

constexpr uint32_t kNoLeaf = UINT32_MAX;
constexpr int kStyleBits = 4;
static_assert(std::size(kFrameStyles) <= 1 << kStyleBits);

// A file can give any two times.
double NanosBetween(int64_t from, int64_t to) {
  return static_cast<double>(__int128_t{to} - from);
}

std::string JsonList(const std::vector<std::string>& items) {
  return absl::StrCat("[", absl::StrJoin(items, ","), "]");
}

// Numbers the names that the page needs, in the order of their first use.
class NameTable {
 public:
  uint32_t IndexOf(Profile::Name name) {
    const auto [entry, added] = indexes_.try_emplace(name, names_.size());
    if (added) names_.push_back(name);
    return entry->second;
  }

  std::string Json(const Profile& profile) const {
    std::vector<std::string> items;
    items.reserve(names_.size());
    for (const Profile::Name name : names_)
      items.push_back(JsonString(profile.names[name]));
    return JsonList(items);
  }

 private:
  absl::flat_hash_map<Profile::Name, uint32_t> indexes_;
  std::vector<Profile::Name> names_;
};

class PageData {
 public:
  PageData(const Profile& profile, const Labels& labels,
           const DrawOptions& options, PageWriter& out)
      : profile_(profile),
        labels_(labels),
        options_(options),
        out_(out),
        uses_label_(labels.size()),
        uses_thread_(profile.threads.size()) {
    spans_.IndexOf(0);
  }

  void AddSubject(const Subject& subject);
  // After the subjects.
  void AddLanes();
  void AddPauses();
  void AddIndex();

 private:
  struct Tree {
    size_t nodes = 0;
    size_t leaves = 0;
    std::vector<uint32_t> leaf_of;  // By stack.
    std::string hidden;
  };

  Tree AddTree(const Subject& subject);
  // Returns how many it added. `last` is the one before them.
  size_t AddMoments(const Profile::View& view, const Profile::Totals& part,
                    const Tree& tree, Profile::Moment& last);
  std::string PoolsJson() const;

  const Profile& profile_;
  const Labels& labels_;
  const DrawOptions& options_;
  PageWriter& out_;
  std::vector<bool> uses_label_;
  std::vector<bool> uses_thread_;
  NameTable spans_;
  NameTable pause_names_;
  std::vector<std::string> subjects_;  // These two are JSON.
  std::vector<std::string> graphs_;
};

PageData::Tree PageData::AddTree(const Subject& subject) {
  // The page itself reverses the stacks and splits them by thread.
  const Paths paths(profile_, labels_, subject, {}, /*with_leaf_class=*/true);
  std::vector<Path> list = paths.List();
  Tree tree;
  std::vector<uint32_t> ancestors;  // Their labels, with 0 for the root.
  std::vector<uint64_t> last_callee(labels_.size());
  tree.hidden =
      WalkTree(paths, list, options_.min_percent, [&](const TreeNode& node) {
        ++tree.nodes;
        const size_t climb = ancestors.size() - node.depth;
        ancestors.resize(node.depth);
        if (node.depth > 0) {
          uses_label_[node.label] = true;
          const uint64_t frame =
              (uint64_t{node.label} << kStyleBits | node.style) + 1;
          const bool repeats =
              std::exchange(last_callee[ancestors.back()], frame) == frame;
          out_.AddNumber((repeats ? 0 : frame) << 1 | (climb > 0 ? 1 : 0));
          if (climb > 0) out_.AddNumber(climb);
        }
        ancestors.push_back(node.label);
      });
  std::ranges::sort(list, {}, &Path::mark);
  tree.leaf_of.assign(profile_.stacks.size(), kNoLeaf);
  uint32_t last_node = 0;
  for (const Path& path : list) {
    if (tree.leaves == 0 || path.mark != last_node) {
      out_.AddNumber(path.mark - std::exchange(last_node, path.mark));
      ++tree.leaves;
    }
    tree.leaf_of[path.stack] = tree.leaves - 1;
  }
  return tree;
}

size_t PageData::AddMoments(const Profile::View& view,
                            const Profile::Totals& part, const Tree& tree,
                            Profile::Moment& last) {
  size_t count = 0;
  for (const Profile::Moment& moment : part.moments) {
    const uint32_t leaf = tree.leaf_of[moment.stack];
    if (leaf == kNoLeaf || view.Amount(moment) == 0) continue;
    const bool new_time =
        moment.slice != last.slice || moment.slices != last.slices;
    const bool new_thread = moment.thread != last.thread;
    const bool new_span = moment.span != last.span;
    const bool new_amount = view.Amount(moment) != view.Amount(last);
    out_.AddNumber(uint64_t{leaf} << 4 | (new_time ? 1 : 0) |
                   (new_thread ? 2 : 0) | (new_span ? 4 : 0) |
                   (new_amount ? 8 : 0));
    if (new_time) {
      out_.AddNumber(moment.slice);
      out_.AddNumber(moment.slices);
    }
    if (new_thread) out_.AddNumber(moment.thread);
    if (new_span) out_.AddNumber(spans_.IndexOf(moment.span));
    if (new_amount) out_.AddNumber(view.Amount(moment));
    uses_thread_[moment.thread] = true;
    last = moment;
    ++count;
  }
  return count;
}

void PageData::AddSubject(const Subject& subject) {
  const Profile::View& view = *subject.view;
  out_.StartNumbers(absl::StrCat("subject", subjects_.size()));
  const Tree tree = AddTree(subject);
  if (!tree.hidden.empty()) Say(tree.hidden);

  const auto graph = [&](std::string_view title, const profile::Weight& total,
                         size_t begin, size_t end) {
    return absl::StrFormat(
        R"({"name":%s,"total":%d,"subject":%d,"begin":%d,"end":%d})",
        JsonString(title), view.Amount(total), subjects_.size(), begin, end);
  };
  const size_t whole = graphs_.size();
  graphs_.emplace_back();
  profile::Weight total;
  size_t moments = 0;
  Profile::Moment last;
  for (const auto& [title, totals] : subject.parts) {
    const size_t begin = moments;
    moments += AddMoments(view, *totals, tree, last);
    total += totals->total;
    if (!title.empty())
      graphs_.push_back(graph(title, totals->total, begin, moments));
  }
  graphs_[whole] = graph(subject.title, total, 0, moments);
  subjects_.push_back(absl::StrFormat(
      R"({"unit":"%s","notes":%s,"hidden":%s,"nodes":%d,"leaves":%d,"moments":%d})",
      view.UnitName(), JsonString(absl::StrJoin(view.notes, "; ")),
      JsonString(tree.hidden), tree.nodes, tree.leaves, moments));
}

void PageData::AddLanes() {
  out_.StartNumbers("lane-runs");
  const Lanes lanes(profile_);
  for (size_t thread = 0; thread < profile_.threads.size(); ++thread) {
    const std::vector<LaneRun> runs = lanes.Of(thread);
    out_.AddNumber(runs.size());
    for (const LaneRun& run : runs) {
      out_.AddNumber(run.slices);
      for (const uint16_t share : run.shares) out_.AddNumber(share);
    }
  }
}

void PageData::AddPauses() {
  out_.StartNumbers("pauses");
  const auto since = [](int64_t from, int64_t to) -> uint64_t {
    return to > from ? __int128_t{to} - from : 0;
  };
  for (const Profile::Pause& pause : profile_.pauses) {
    const int64_t begin = std::max(pause.begin, profile_.start_nanos);
    out_.AddNumber(since(profile_.start_nanos, begin));
    out_.AddNumber(since(begin, pause.end));
    out_.AddNumber(pause_names_.IndexOf(pause.name));
  }
}

std::string PageData::PoolsJson() const {
  std::vector<std::string> pools;
  for (auto& [name, threads] : profile::ThreadPools::Of(profile_).pools) {
    std::erase_if(threads,
                  [&](uint32_t thread) { return !uses_thread_[thread]; });
    if (threads.empty()) continue;
    pools.push_back(absl::StrFormat(R"({"name":%s,"threads":[%s]})",
                                    JsonString(name),
                                    absl::StrJoin(threads, ",")));
  }
  return JsonList(pools);
}

void PageData::AddIndex() {
  std::vector<std::string> styles;
  for (const FrameStyle& style : kFrameStyles) {
    styles.push_back(absl::StrFormat(
        R"({"name":"%s","hue":%d,"saturation":%d,"lightness":%d})", style.name,
        style.hue, style.saturation, style.lightness));
  }
  std::vector<std::string> threads;
  threads.reserve(profile_.threads.size());
  for (size_t i = 0; i < profile_.threads.size(); ++i)
    threads.push_back(
        JsonString(uses_thread_[i] ? ThreadLabel(profile_, i) : ""));

  out_.StartJson("index");
  const auto add = [&](std::string_view key, const absl::AlphaNum& json) {
    out_.AddJson(absl::StrCat("\"", key, "\":", json, ",\n"));
  };
  out_.AddJson("{");
  add("title", JsonString(options_.title));
  add("reversed", options_.shape.reversed ? "true" : "false");
  add("byThread", options_.shape.by_thread ? "true" : "false");
  add("time",
      absl::StrFormat(
          R"({"startMillis":%d,"duration":%.0f,"origin":%.0f,"sliceNanos":%d,"slices":%d})",
          profile_.start_nanos / 1'000'000,
          NanosBetween(profile_.start_nanos, profile_.end_nanos),
          NanosBetween(profile_.start_nanos, profile_.slices.origin),
          profile_.slices.nanos, profile_.slices.count));
  add("styles", JsonList(styles));
  add("subjects", JsonList(subjects_));
  add("graphs", JsonList(graphs_));
  add("threads", JsonList(threads));
  add("pools", PoolsJson());
  add("spans", spans_.Json(profile_));
  add("pauseNames", pause_names_.Json(profile_));
  out_.AddJson("\"labels\":[");
  for (size_t i = 0; i < labels_.size(); ++i) {
    if (i > 0) out_.AddJson(",");
    out_.AddJson(JsonString(uses_label_[i] ? labels_.text(i) : ""));
  }
  out_.AddJson("]}");
}

}  // namespace

absl::Status WritePage(const Profile& profile, const Labels& labels,
                       std::span<const Subject> subjects,
                       const DrawOptions& options, PageWriter::Write write) {
  PageWriter out(kFlamePage, write);
  PageData data(profile, labels, options, out);
  for (const Subject& subject : subjects) data.AddSubject(subject);
  data.AddLanes();
  data.AddPauses();
  data.AddIndex();
  return out.Finish();
}

}  // namespace jfrw::cli
