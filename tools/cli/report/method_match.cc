#include "tools/cli/report/method_match.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "jfr_format/utf8.h"
#include "profile/name_pattern.h"
#include "tools/cli/report/table.h"

namespace jfrw::cli::report {
namespace {

using internal::Quote;
using profile::Profile;

constexpr size_t kMaxNameBytes = 4096;

// Without "(int)", "(I)V", "(App.java:12)" or "() const". The parentheses of
// "main.(*T).run" and "(anonymous namespace)::run" are part of the name.
std::string_view WithoutParameters(std::string_view name) {
  const size_t close = name.rfind(')');
  if (close == std::string_view::npos ||
      name.find_first_of(".:", close) != std::string_view::npos)
    return name;
  int depth = 0;
  for (size_t i = close; i > 0; --i) {
    if (name[i] == ')') ++depth;
    if (name[i] == '(' && --depth == 0) return name.substr(0, i);
  }
  return name;
}

// Also takes a line of a stack trace, a row of --lines and a collapsed frame.
std::string_view WithoutDecoration(std::string_view name) {
  if (name.starts_with("at ") || name.starts_with("at\t"))
    name = absl::StripAsciiWhitespace(name.substr(2));
  if (name.size() > 4 && name.ends_with(']') &&
      name.substr(name.size() - 4, 2) == "_[")
    name.remove_suffix(4);
  const size_t stem = name.find_last_not_of("0123456789");
  if (stem != std::string_view::npos && stem + 1 < name.size() &&
      name[stem] == ':')
    name = name.substr(0, stem);
  name = absl::StripAsciiWhitespace(WithoutParameters(name));
  // A module: "java.base/java.util.HashMap.get".
  if ((name.starts_with("java.") || name.starts_with("jdk.")) &&
      std::ranges::count(name, '/') == 1)
    name.remove_prefix(name.find('/') + 1);
  return name;
}

std::string WithDots(std::string_view name) {
  return absl::StrReplaceAll(name,
                             {{"::", "."}, {"/", "."}, {"#", "."}, {"$", "."}});
}

bool EndsWithWords(std::string_view name, std::string_view end) {
  return name.ends_with(end) && (name.size() == end.size() ||
                                 name[name.size() - end.size() - 1] == '.');
}

// A better one hides all that are worse.
enum class Fit : uint8_t {
  kNone,
  kPart,
  kPattern,
  kEndInAnyCase,
  kEnd,
  kWhole,
  kVerbatim
};

class Query {
 public:
  explicit Query(std::string_view text)
      : verbatim_(text),
        dotted_(WithDots(WithoutDecoration(text))),
        lower_(absl::AsciiStrToLower(dotted_)) {}

  Fit FitOf(std::string_view name) const {
    if (name == verbatim_) return Fit::kVerbatim;
    const std::string dotted = WithDots(WithoutParameters(name));
    if (dotted == dotted_) return Fit::kWhole;
    if (EndsWithWords(dotted, dotted_)) return Fit::kEnd;
    const std::string lower = absl::AsciiStrToLower(dotted);
    if (EndsWithWords(lower, lower_)) return Fit::kEndInAnyCase;
    if (absl::StrContains(lower_, '*'))
      return profile::MatchesGlob(lower_, lower) ||
                     profile::MatchesGlob("*." + lower_, lower)
                 ? Fit::kPattern
                 : Fit::kNone;
    return absl::StrContains(lower, lower_) ? Fit::kPart : Fit::kNone;
  }

  // How many runs of three letters `name` has in common with it.
  size_t Likeness(std::string_view name) const {
    constexpr size_t kRun = 3;
    constexpr size_t kMaxCompared = 256;
    const std::string lower = absl::AsciiStrToLower(WithDots(name));
    size_t shared = 0;
    for (size_t i = 0; i + kRun <= std::min(lower_.size(), kMaxCompared); ++i)
      shared += absl::StrContains(lower, lower_.substr(i, kRun)) ? 1 : 0;
    return shared;
  }

 private:
  const std::string verbatim_;
  const std::string dotted_;
  const std::string lower_;
};

std::string NameOf(const Profile& profile, uint32_t method) {
  const auto [type, name] = profile.methods[method];
  return absl::StrCat(format::CutUtf8(profile.names[type], kMaxNameBytes),
                      type == 0 ? "" : ".",
                      format::CutUtf8(profile.names[name], kMaxNameBytes));
}

struct Candidate {
  uint32_t method = 0;
  double share = 0;
  size_t score = 0;
};

// The methods in the view's stacks.
std::vector<Candidate> MethodsIn(const Profile& profile,
                                 const Profile::View& view) {
  const Scale scale = Scale::Of(profile, view);
  std::vector<int64_t> last_stack(profile.methods.size(), -1);
  std::vector<double> shares(profile.methods.size());
  for (const auto& [stack, weight] : view.by_stack) {
    const double share = scale.Share(weight);
    for (const uint32_t frame : profile.stacks[stack].frames) {
      const uint32_t method = profile.frames[frame].method;
      if (std::exchange(last_stack[method], stack) != stack)
        shares[method] += share;
    }
  }
  std::vector<Candidate> methods;
  for (uint32_t method = 0; method < shares.size(); ++method) {
    if (last_stack[method] >= 0) methods.push_back({method, shares[method]});
  }
  return methods;
}

std::string List(const Profile& profile, std::vector<Candidate> candidates) {
  constexpr size_t kShown = 8;
  std::ranges::stable_sort(
      candidates, std::greater(),
      [](const Candidate& each) { return std::pair(each.score, each.share); });
  std::string list;
  for (size_t i = 0; i < std::min(kShown, candidates.size()); ++i)
    absl::StrAppendFormat(&list, "%s%s (%.1f%%)", i > 0 ? ", " : "",
                          NameOf(profile, candidates[i].method),
                          100 * candidates[i].share);
  return candidates.size() > kShown ? list + " and more" : list;
}

absl::Status NoMatch(const Profile& profile, const Profile::View& view,
                     const Query& query, std::string_view text) {
  std::vector<Candidate> methods = MethodsIn(profile, view);
  size_t best = 0;
  for (Candidate& each : methods)
    best = std::max(best,
                    each.score = query.Likeness(NameOf(profile, each.method)));
  std::erase_if(methods, [&](const Candidate& each) {
    return 3 * each.score < 2 * best;
  });
  return absl::NotFoundError(absl::StrCat(
      "--callers ", Quote(text), " matches no method; the ", view.name,
      " view has ", methods.empty() ? "no stacks" : List(profile, methods)));
}

}  // namespace

absl::StatusOr<MethodMatch> MatchMethod(
    const Profile& profile, std::span<const Profile::View* const> views,
    std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  const Query query(text);
  Fit best = Fit::kNone;
  MethodMatch match{.methods = std::vector<bool>(profile.methods.size())};
  std::vector<Candidate> found;
  for (const Profile::View* const view : views) {
    for (const Candidate& candidate : MethodsIn(profile, *view)) {
      const Fit fit = query.FitOf(NameOf(profile, candidate.method));
      if (fit > best) {
        best = fit;
        match.view = view;
        found.clear();
      }
      if (fit == best && match.view == view) found.push_back(candidate);
    }
    // A later view may have the very method of which this one has a lookalike.
    if (best > Fit::kPart) break;
  }
  if (found.empty()) return NoMatch(profile, *views[0], query, text);
  match.name = NameOf(profile, found[0].method);
  if (std::ranges::any_of(found, [&](const Candidate& each) {
        return NameOf(profile, each.method) != match.name;
      })) {
    if (best != Fit::kPattern) {
      return absl::InvalidArgumentError(absl::StrCat(
          "--callers ", Quote(text), " could be ", found.size(), " methods: ",
          List(profile, found), "; name one, or join them with *"));
    }
    match.name = absl::StrCat(text, " (", found.size(), " methods)");
  }
  for (const Candidate& each : found) match.methods[each.method] = true;
  return match;
}

}  // namespace jfrw::cli::report
