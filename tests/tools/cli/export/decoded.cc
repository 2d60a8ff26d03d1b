#include "tests/tools/cli/export/decoded.h"

#include <string_view>
#include <utility>

#include "absl/strings/str_split.h"
#include "tests/support/files.h"
#include "tests/support/process.h"

namespace jfrw::test {
namespace {

Decoded Read(const std::string& format, std::vector<std::string> words) {
  words.insert(words.begin(), {Runfile("../exports/exports"), format});
  const ProcessResult result = RunOrThrow(words);
  Decoded decoded;
  for (const std::string_view line :
       absl::StrSplit(result.out, '\n', absl::SkipEmpty())) {
    const std::vector<std::string> field = absl::StrSplit(line, '\t');
    const auto number = [&](size_t i) { return std::stoll(field.at(i)); };
    if (field[0] == "sample") {
      Decoded::Sample sample{field[1], number(2), field[3], field[4]};
      for (size_t i = 5; i < field.size(); i += 2)
        sample.labels[field[i]] = field.at(i + 1);
      decoded.samples.push_back(std::move(sample));
      ++decoded.profiles.back().samples;
    } else if (field[0] == "profile") {
      decoded.profiles.push_back({field[1], field[2], field[3], field[4],
                                  number(5), number(6), number(7)});
    } else if (field[0] == "resource") {
      decoded.resource[field[1]] = field[2];
    } else if (field[0] == "comment") {
      decoded.comments.push_back(field[1]);
    } else {
      decoded.default_type = field[1];
    }
  }
  return decoded;
}

}  // namespace

Decoded::Sums Decoded::Totals() const {
  Sums sums;
  for (const Sample& sample : samples) sums[sample.type] += sample.value;
  return sums;
}

Decoded::Sums Decoded::ByStack(const std::string& type) const {
  Sums sums;
  for (const Sample& sample : samples) {
    if (sample.type == type) sums[sample.stack] += sample.value;
  }
  return sums;
}

Decoded::Sums Decoded::ByLabel(const std::string& type,
                               const std::string& key) const {
  Sums sums;
  for (const Sample& sample : samples) {
    if (sample.type != type) continue;
    const auto label = sample.labels.find(key);
    sums[label == sample.labels.end() ? "" : label->second] += sample.value;
  }
  return sums;
}

Decoded ReadPprof(const std::string& path) { return Read("pprof", {path}); }

Decoded ReadOtlp(const std::vector<std::string>& uncompressed_paths) {
  return Read("otlp", uncompressed_paths);
}

}  // namespace jfrw::test
