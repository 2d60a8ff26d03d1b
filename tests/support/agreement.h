#ifndef JFRW_TESTS_SUPPORT_AGREEMENT_H_
#define JFRW_TESTS_SUPPORT_AGREEMENT_H_

#include <optional>
#include <string>

#include "tests/support/recording.h"

namespace jfrw::test {

// What one reader can be held to, given how it is known to simplify.
struct Comparison {
  bool threads = true;
  bool hidden_frames = true;

  // Only samples and lock waits, as the types "sample" and "lock".
  bool as_converter = false;

  // Only the types that Grafana's parser gives, and no descriptors.
  bool as_grafana = false;
};

// Compares two readings of a file, in any order of events: the count of each
// type, and for each type the multiset of stacks (class, method, descriptor
// and line) and threads, with their start times to within a microsecond.
// Describes the first way in which `actual` differs, if there is one.
std::optional<std::string> FindDisagreement(const Recording& expected,
                                            const Recording& actual,
                                            Comparison comparison = {});

// The converter's name for an event type, or empty if it does not read it.
std::string ConverterType(const std::string& type);

}  // namespace jfrw::test

#endif  // JFRW_TESTS_SUPPORT_AGREEMENT_H_
