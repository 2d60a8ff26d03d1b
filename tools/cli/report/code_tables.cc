#include "tools/cli/report/code_tables.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "profile/lock_parks.h"
#include "tools/cli/report/call_chains.h"

namespace jfrw::cli::report {
namespace {

using profile::Profile;
using Code = CodeIndex::Code;
using Frames = std::span<const uint32_t>;

// Adds the callers that are folded into `code`, up to the first with a row.
template <typename HasRow>
void AddFolded(const CodeIndex& index, const CallChains& chains, Code code,
               const HasRow& has_row, Row& row) {
  while ((code = chains[code].folded_caller) != kNoCode && !has_row(code))
    row.folded.push_back(index.Name(code));
  std::ranges::reverse(row.folded);
}

// Where HotSpot's own threads start their work. What those functions call says
// nothing about the program, so each is one row of the hot code.
constexpr std::pair<std::string_view, std::string_view> kJvmTasks[] = {
    {"CompileBroker::compiler_thread_loop", "the JIT compiler"},
    {"WorkerThread::run", "the garbage collector"},
    {"GangWorker::loop", "the garbage collector"},
    {"GCTaskThread::run", "the garbage collector"},
    {"ConcurrentGCThread::run", "the concurrent garbage collector"},
    {"VMThread::run", "safepoint operations, such as collections"},
};

class HotCodeFinder {
 public:
  HotCodeFinder(const CodeIndex& index, const Profile::Weights& by_stack,
                const Scale& scale)
      : index_(index),
        scale_(scale),
        tasks_(JvmTasks(index)),
        chains_(index, by_stack, scale, [this](const Profile::Stack& stack) {
          return UpToJvmTask(stack.frames);
        }) {
    SumUnderApplication(by_stack);
  }

  std::vector<HotRow> Find(size_t top) const {
    std::vector<Code> chosen;
    std::vector<Code> called;  // The libraries that the application calls.
    for (Code code = 0; code < index_.size(); ++code) {
      if (scale_.Share(chains_[code].total) >= kLeastShare && HasRow(code))
        (IsUnderApplication(code) ? called : chosen).push_back(code);
    }
    KeepBest(chosen, top);
    // A small application that calls a large library says too little.
    if (chosen.size() <= top / 2) {
      for (const Code code : chosen) std::erase(called, EndOfChain(code));
      KeepBest(called, top - chosen.size());
      chosen.insert(chosen.end(), called.begin(), called.end());
    }
    Sort(chosen, [&](Code code) { return scale_.Share(chains_[code].total); });
    std::vector<HotRow> rows;
    rows.reserve(chosen.size());
    for (const Code code : chosen)
      rows.push_back({RowOf(code), chains_[code].own});
    return rows;
  }

 private:
  static constexpr double kLeastShare = 0.01;
  // A library's method is plumbing if this much of it leads to the application.
  static constexpr double kPlumbing = 0.2;

  static std::vector<std::string_view> JvmTasks(const CodeIndex& index) {
    const Profile& profile = index.profile();
    const auto is_named = [&](Code code, std::string_view name) {
      return profile.names[profile.methods[index.MethodOf(code)].name] == name;
    };
    std::vector<std::string_view> tasks(index.size());
    for (Code code = 0; code < index.size(); ++code) {
      for (const auto& [function, task] : kJvmTasks) {
        if (!index.IsApplication(code) && is_named(code, function))
          tasks[code] = task;
      }
    }
    return tasks;
  }

  Frames UpToJvmTask(Frames frames) const {
    constexpr size_t kMaxDepth = 12;
    for (size_t depth = 1; depth <= std::min(frames.size(), kMaxDepth);
         ++depth) {
      if (!tasks_[index_.OfFrame(frames[frames.size() - depth])].empty())
        return frames.last(depth);
    }
    return frames;
  }

  void SumUnderApplication(const Profile::Weights& by_stack) {
    under_application_.resize(index_.size());
    std::vector<int64_t> last_stack(index_.size(), -1);
    for (const auto& [stack, weight] : by_stack) {
      const Frames frames = UpToJvmTask(index_.profile().stacks[stack].frames);
      bool is_under = false;
      for (size_t i = frames.size(); i-- > 0;) {
        const Code code = index_.OfFrame(frames[i]);
        if (index_.IsApplication(code)) {
          is_under = true;
        } else if (is_under &&
                   std::exchange(last_stack[code], stack) != stack) {
          under_application_[code] += scale_.Share(weight);
        }
      }
    }
  }

  bool HasRow(Code code) const {
    const CallChains::Piece& piece = chains_[code];
    if (index_.IsApplication(code))
      return !piece.is_folded || !index_.IsApplication(piece.passes_to);
    return piece.passes_to == kNoCode &&
           static_cast<double>(piece.over_application) <
               kPlumbing * static_cast<double>(scale_.Amount(piece.total));
  }

  bool IsUnderApplication(Code code) const {
    return under_application_[code] > scale_.Share(chains_[code].total) / 2;
  }

  Code EndOfChain(Code code) const {
    while (chains_[code].is_folded) code = chains_[code].passes_to;
    return code;
  }

  template <typename Score>
  void Sort(std::vector<Code>& codes, const Score& score) const {
    std::ranges::sort(codes, [&](Code a, Code b) {
      return score(a) != score(b) ? score(a) > score(b) : index_.IsBefore(a, b);
    });
  }

  // Code that does the work outranks larger code that only hands it out.
  void KeepBest(std::vector<Code>& codes, size_t count) const {
    Sort(codes, [&](Code code) {
      return scale_.Share(chains_[code].total) +
             3 * scale_.Share(chains_[code].own);
    });
    codes.resize(std::min(count, codes.size()));
  }

  Row RowOf(Code code) const {
    Row row = index_.RowOf(code);
    row.weight = chains_[code].total;
    if (!tasks_[code].empty()) {
      absl::StrAppend(&row.label, ": ", tasks_[code]);
      return row;
    }
    if (const Code callee = chains_[code].passes_to; callee != kNoCode) {
      absl::StrAppend(&row.label, ", in ", index_.SimpleName(callee));
      row.names.emplace_back("in", index_.Name(callee));
    }
    AddFolded(
        index_, chains_, code, [&](Code caller) { return HasRow(caller); },
        row);
    return row;
  }

  const CodeIndex& index_;
  const Scale& scale_;
  const std::vector<std::string_view> tasks_;  // By code. Empty for most.
  const CallChains chains_;
  std::vector<double> under_application_;  // By code, a share of the view.
};

}  // namespace

Rows LeafRows(const CodeIndex& index, const Profile::Weights& by_stack,
              bool skip_locking, const Scale& scale, size_t top) {
  const Profile& profile = index.profile();
  Profile::Weights by_code;
  for (const auto& [stack, weight] : by_stack) {
    const std::vector<uint32_t>& frames = profile.stacks[stack].frames;
    if (frames.empty()) {
      by_code[kNoCode] += weight;
      continue;
    }
    const auto leaf =
        std::find_if(frames.begin(), frames.end() - 1, [&](uint32_t frame) {
          return !skip_locking ||
                 !IsLockingCode(profile, profile.MethodOf(frame));
        });
    by_code[index.OfFrame(*leaf)] += weight;
  }
  return index.HeaviestOf(by_code, scale, top);
}

Rows TotalRows(const CodeIndex& index, const Profile::Weights& by_stack,
               const Scale& scale, size_t top) {
  const CallChains chains(
      index, by_stack, scale,
      [](const Profile::Stack& stack) { return Frames(stack.frames); });
  const auto has_row = [&](Code code) {
    return index.IsApplication(code) || !chains[code].is_folded;
  };
  std::vector<std::pair<Code, profile::Weight>> totals;
  for (Code code = 0; code < index.size(); ++code) {
    if (chains[code].total.count > 0 && has_row(code))
      totals.emplace_back(code, chains[code].total);
  }
  return Heaviest(
      totals, scale, top, [&](Code a, Code b) { return index.IsBefore(a, b); },
      [&](Code code) {
        Row row = index.RowOf(code);
        AddFolded(index, chains, code, has_row, row);
        return row;
      });
}

std::vector<HotRow> HotCode(const CodeIndex& index,
                            const Profile::Weights& by_stack,
                            const Scale& scale, size_t top) {
  return HotCodeFinder(index, by_stack, scale).Find(top);
}

}  // namespace jfrw::cli::report
