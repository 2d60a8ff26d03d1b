#include "tools/cli/arguments.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace jfrw::cli {
namespace {

bool IsOneOf(std::string_view word, Arguments::Names names) {
  return std::ranges::any_of(names, [&](std::string_view name) {
    return absl::EqualsIgnoreCase(word, name);
  });
}

}  // namespace

Arguments::Arguments(std::vector<std::string> words)
    : words_(std::move(words)) {
  const auto dashes = std::ranges::find(words_, "--");
  if (dashes == words_.end()) return;
  tail_ = std::vector<std::string>(dashes + 1, words_.end());
  words_.erase(dashes, words_.end());
}

bool Arguments::TakeFlag(Names names) {
  return std::erase_if(words_, [&](const std::string& word) {
           return IsOneOf(word, names);
         }) != 0;
}

absl::StatusOr<std::optional<std::string>> Arguments::TakeValue(Names names) {
  JFRW_ASSIGN_OR_RETURN(const auto found, Take(names));
  if (found.empty()) return std::nullopt;
  for (const auto& [name, value] : found) {
    if (value != found[0].second)
      return absl::InvalidArgumentError(name + " is given twice; keep one");
  }
  return found[0].second;
}

absl::StatusOr<std::vector<std::string>> Arguments::TakeValues(Names names) {
  JFRW_ASSIGN_OR_RETURN(const auto found, Take(names));
  std::vector<std::string> values;
  values.reserve(found.size());
  for (const auto& [name, value] : found) values.push_back(value);
  return values;
}

absl::StatusOr<Arguments::Flags> Arguments::Take(Names names) {
  Flags result;
  for (auto word = words_.begin(); word != words_.end();) {
    const size_t equals = word->find('=');
    const std::string name = word->substr(0, equals);
    if (!IsOneOf(name, names)) {
      ++word;
      continue;
    }
    const bool joined = equals != std::string::npos;
    const std::string value = joined ? word->substr(equals + 1)
                              : word + 1 == words_.end() ? ""
                                                         : word[1];
    if (value.empty())
      return absl::InvalidArgumentError(name + " needs a value");
    result.emplace_back(name, value);
    word = words_.erase(word, word + (joined ? 1 : 2));
  }
  return result;
}

absl::StatusOr<std::vector<std::string>> Arguments::Operands() const {
  for (const std::string& word : words_) {
    if (word.size() > 1 && word[0] == '-') {
      return absl::InvalidArgumentError("unknown flag " +
                                        internal::Quote(word));
    }
  }
  std::vector<std::string> operands = words_;
  if (tail_) operands.insert(operands.end(), tail_->begin(), tail_->end());
  return operands;
}

absl::StatusOr<std::string> Arguments::OnlyOperand(
    std::string_view what) const {
  JFRW_ASSIGN_OR_RETURN(const std::vector<std::string> operands, Operands());
  if (operands.size() == 1) return operands[0];
  return absl::InvalidArgumentError(
      operands.empty() ? absl::StrCat("give ", what)
                       : absl::StrCat("give only ", what, ", not also ",
                                      internal::Quote(operands[1])));
}

}  // namespace jfrw::cli
