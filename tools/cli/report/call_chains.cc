#include "tools/cli/report/call_chains.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "profile/saturating.h"

namespace jfrw::cli::report {
namespace {

using profile::Profile;
using profile::Weight;
using Code = CodeIndex::Code;

constexpr double kNearlyAll = 0.9;
// What a library keeps for its other callees matters less.
constexpr double kMost = 0.8;
// Code that keeps this share of the view for itself always has a row.
constexpr double kWorthARow = 0.02;

// The innermost frame of one piece of code in a stack.
struct Call {
  Code code;
  Code callee;  // kNoCode for the leaf.
  bool is_over_application;
};

template <typename Visit>
void ForEachCall(const CodeIndex& index, const Profile::Weights& by_stack,
                 const CallChains::FramesOf& frames_of, const Visit& visit) {
  std::vector<int64_t> last_stack(index.size(), -1);
  for (const auto& [stack, weight] : by_stack) {
    Code callee = kNoCode;
    Code application = kNoCode;
    for (const uint32_t frame : frames_of(index.profile().stacks[stack])) {
      const Code code = index.OfFrame(frame);
      const bool is_application = index.IsApplication(code);
      const bool is_over = application != kNoCode;
      if (std::exchange(last_stack[code], stack) != stack)
        visit(Call{code, is_application && is_over ? application : callee,
                   is_over},
              weight);
      callee = code;
      if (is_application) application = code;
    }
  }
}

// Boyer and Moore's vote: a callee with over half of the weight wins it.
struct Vote {
  void Cast(Code callee, uint64_t amount) {
    if (callee == leader) {
      profile::Add(lead, amount);
    } else if (amount <= lead) {
      lead -= amount;
    } else {
      *this = {callee, amount - lead};
    }
  }

  Code leader = kNoCode;
  uint64_t lead = 0;
};

}  // namespace

CallChains::CallChains(const CodeIndex& index, const Profile::Weights& by_stack,
                       const Scale& scale, const FramesOf& frames_of)
    : pieces_(index.size()) {
  std::vector<Vote> votes(index.size());
  ForEachCall(
      index, by_stack, frames_of, [&](const Call& call, const Weight& weight) {
        Piece& piece = pieces_[call.code];
        piece.total += weight;
        if (call.is_over_application) {
          profile::Add(piece.over_application, scale.Amount(weight));
        } else if (call.callee == kNoCode || index.IsApplication(call.code)) {
          piece.own += weight;
        }
        votes[call.code].Cast(call.callee, scale.Amount(weight));
      });
  std::vector<Weight> passed(index.size());
  ForEachCall(index, by_stack, frames_of,
              [&](const Call& call, const Weight& weight) {
                if (call.callee == votes[call.code].leader)
                  passed[call.code] += weight;
              });
  for (Code code = 0; code < index.size(); ++code) {
    Piece& piece = pieces_[code];
    const Code callee = votes[code].leader;
    const double share = scale.Share(passed[code]);
    const double total = scale.Share(piece.total);
    const bool is_application = index.IsApplication(code);
    const double kept = is_application ? total - share : scale.Share(piece.own);
    if (callee == kNoCode || share <= 0 || kept >= kWorthARow ||
        share < (is_application ? kNearlyAll : kMost) * total)
      continue;
    piece.passes_to = callee;
    piece.is_folded =
        share >=
        kNearlyAll * std::max(total, scale.Share(pieces_[callee].total));
  }
  BreakCycles(index);
  LinkCallers(index, scale);
}

// One stack has no cycle of innermost frames, but several together can.
void CallChains::BreakCycles(const CodeIndex& index) {
  std::vector<Code> reached_from(pieces_.size(), kNoCode);
  for (Code start = 0; start < pieces_.size(); ++start) {
    Code code = start;
    for (; code != kNoCode && reached_from[code] == kNoCode;
         code = pieces_[code].passes_to)
      reached_from[code] = start;
    if (code == kNoCode || reached_from[code] != start) continue;
    Code first = code;
    for (Code next = pieces_[code].passes_to; next != code;
         next = pieces_[next].passes_to) {
      if (index.IsBefore(next, first)) first = next;
    }
    pieces_[first].passes_to = kNoCode;
    pieces_[first].is_folded = false;
  }
}

void CallChains::LinkCallers(const CodeIndex& index, const Scale& scale) {
  for (Code code = 0; code < pieces_.size(); ++code) {
    if (!pieces_[code].is_folded) continue;
    Code& best = pieces_[pieces_[code].passes_to].folded_caller;
    const uint64_t amount = scale.Amount(pieces_[code].total);
    if (best == kNoCode || amount > scale.Amount(pieces_[best].total) ||
        (amount == scale.Amount(pieces_[best].total) &&
         index.IsBefore(code, best)))
      best = code;
  }
}

}  // namespace jfrw::cli::report
