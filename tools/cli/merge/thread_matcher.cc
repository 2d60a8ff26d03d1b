#include "tools/cli/merge/thread_matcher.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace jfrw::cli {
namespace {

// Fewer samples could all fall in another thread's runs by chance.
constexpr int64_t kSamplesWithoutName = 10;

// The JVM shortens a long name to its start, "..", and its end.
bool IsKernelName(std::string_view kernel, std::string_view name) {
  if (kernel == name.substr(0, kKernelNameBytes)) return true;
  const size_t dots = kernel.find("..");
  return name.size() > kKernelNameBytes && dots != std::string_view::npos &&
         name.starts_with(kernel.substr(0, dots)) &&
         name.ends_with(kernel.substr(dots + 2));
}

}  // namespace

absl::StatusOr<TidMap> ReadTidMap(int pid) {
  TidMap tids;
  std::error_code error;
  for (const auto& task : std::filesystem::directory_iterator(
           absl::StrCat("/proc/", pid, "/task"), error)) {
    std::ifstream status(task.path() / "status");
    for (std::string line; std::getline(status, line);) {
      int64_t outer = 0;
      int64_t inner = 0;
      if (line.starts_with("NSpid:") &&
          absl::SimpleAtoi(task.path().filename().string(), &outer) &&
          absl::SimpleAtoi(line.substr(line.rfind('\t') + 1), &inner)) {
        tids[outer] = inner;
      }
    }
  }
  if (!tids.empty()) return tids;
  return absl::NotFoundError(
      absl::StrCat("cannot read the threads of process ", pid,
                   "; if it has ended, leave out --pid"));
}

void ThreadMatcher::Observe(const ContextSwitch& change) {
  range_.Include(change.nanos);
  if (change.from.tid > 0) {
    const auto [entry, is_new] = hosts_.try_emplace(change.from.tid);
    if (is_new) entry->second.running_since = range_.begin;
    entry->second.names.insert(entry->second.last_name = change.from.name);
    EndRun(entry->second, change.nanos);
  }
  if (change.to.tid > 0) {
    HostThread& host = hosts_[change.to.tid];
    host.names.insert(host.last_name = change.to.name);
    host.running_since = change.nanos;
  }
}

std::optional<std::string> ThreadMatcher::NameOf(int64_t host_tid) const {
  const auto host = hosts_.find(host_tid);
  if (host == hosts_.end()) return std::nullopt;
  return host->second.last_name;
}

void ThreadMatcher::EndRun(HostThread& host, int64_t time) {
  if (!host.running_since) return;
  for (auto sample = std::ranges::lower_bound(
           summary_.samples, *host.running_since, {}, &CpuSample::time);
       sample != summary_.samples.end() && sample->time <= time; ++sample) {
    ++host.hits[sample->tid];
  }
  host.running_since.reset();
}

int64_t ThreadMatcher::SampleCount(int64_t tid) const {
  const auto found = sample_counts_.find(tid);
  return found == sample_counts_.end() ? 0 : found->second;
}

int64_t ThreadMatcher::Hits(int64_t tid, const HostThread& host) {
  const auto hits = host.hits.find(tid);
  return hits == host.hits.end() ? 0 : hits->second;
}

// 90% of the samples is enough, since perf may have lost switches.
bool ThreadMatcher::TimesAgree(int64_t tid, const HostThread& host) const {
  const int64_t hits = Hits(tid, host);
  return hits > 0 && hits * 10 >= SampleCount(tid) * 9;
}

bool ThreadMatcher::NamesAgree(int64_t tid, const HostThread& host) const {
  for (const RecordedThread& identity : summary_.threads.at(tid)) {
    for (const std::string& name : host.names) {
      if (IsKernelName(name, identity.name)) return true;
    }
  }
  return false;
}

// Whether equal tids mean the same thread. A container's tids are small, and so
// are those of the host's kernel threads. Beside an equal tid, a quarter of the
// samples is evidence enough, and SampleCheck judges the rest.
bool ThreadMatcher::SharesTids() const {
  int balance = 0;
  for (const auto& [tid, identities] : summary_.threads) {
    const auto host = hosts_.find(tid);
    if (host != hosts_.end() &&
        (Hits(tid, host->second) * 4 > SampleCount(tid) ||
         NamesAgree(tid, host->second))) {
      ++balance;
    } else if (SampleCount(tid) >= kSamplesWithoutName) {
      --balance;
    }
  }
  return balance > 0;
}

std::optional<int64_t> ThreadMatcher::OnlyCandidate(int64_t tid,
                                                    const TidMap& taken) const {
  const int64_t samples = SampleCount(tid);
  std::vector<int64_t> named;
  std::vector<int64_t> unnamed;
  for (const auto& [host_tid, host] : hosts_) {
    if (taken.contains(host_tid)) continue;
    if (samples > 0 && !TimesAgree(tid, host)) continue;
    (NamesAgree(tid, host) ? named : unnamed).push_back(host_tid);
  }
  const auto& best =
      named.empty() && samples >= kSamplesWithoutName ? unnamed : named;
  return best.size() == 1 ? std::optional(best[0]) : std::nullopt;
}

ThreadMatcher::Result ThreadMatcher::Match(const TidMap& known) {
  for (auto& [tid, host] : hosts_) EndRun(host, range_.end);
  for (const CpuSample& sample : summary_.samples) {
    if (sample.time >= range_.begin && sample.time <= range_.end) {
      ++sample_counts_[sample.tid];
    }
  }
  std::set<int64_t> unmatched;
  for (const auto& [tid, identities] : summary_.threads) unmatched.insert(tid);

  Result result;
  result.shares_tids = known.empty()
                           ? SharesTids()
                           : std::ranges::all_of(known, [](const auto& pair) {
                               return pair.first == pair.second;
                             });
  if (result.shares_tids) {
    for (const int64_t tid : unmatched) {
      if (hosts_.contains(tid)) result.tids[tid] = tid;
    }
    return result;
  }
  for (const auto& [host_tid, tid] : known) {
    if (unmatched.erase(tid) != 0 && hosts_.contains(host_tid)) {
      result.tids[host_tid] = tid;
    }
  }
  // Each match removes a candidate, which may leave another thread with only
  // one.
  TidMap taken = known;
  for (size_t before = 0; before != unmatched.size();) {
    before = unmatched.size();
    std::map<int64_t, std::vector<int64_t>> claims;
    for (const int64_t tid : unmatched) {
      if (const auto host = OnlyCandidate(tid, taken)) {
        claims[*host].push_back(tid);
      }
    }
    for (const auto& [host_tid, tids] : claims) {
      if (tids.size() != 1) continue;
      taken[host_tid] = result.tids[host_tid] = tids[0];
      unmatched.erase(tids[0]);
      ++result.inferred;
    }
  }
  return result;
}

}  // namespace jfrw::cli
