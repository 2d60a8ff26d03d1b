// Judges recordings of "test.Step" events, whose field "n" counts from 0.
#ifndef JFRW_TESTS_RECORDER_FAULTS_SEQUENCE_H_
#define JFRW_TESTS_RECORDER_FAULTS_SEQUENCE_H_

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "tests/support/readers.h"

namespace jfrw::test {

struct Sequence {
  std::vector<int64_t> numbers;  // Sorted.
  int64_t reported_lost = 0;

  int64_t size() const { return std::ssize(numbers); }
  // Whether the numbers are 0, 1, 2 and so on.
  bool gapless() const {
    return numbers.empty() || numbers.back() + 1 == size();
  }
  bool operator==(const Sequence&) const = default;
};

// Throws if a number repeats, or if step N's stack is not the one frame "fN".
inline Sequence SequenceOf(const Recording& recording) {
  Sequence sequence;
  for (const ReadEvent& event : recording.events) {
    if (event.type == "jfrw.EventsLost") {
      sequence.reported_lost += event.Int("count");
    } else if (event.type == "test.Step") {
      const std::string n = std::to_string(event.Int("n"));
      if (event.stack.size() != 1 || event.stack[0].method != "f" + n) {
        throw std::runtime_error("step " + n + " has the wrong stack");
      }
      sequence.numbers.push_back(event.Int("n"));
    }
  }
  std::ranges::sort(sequence.numbers);
  if (std::ranges::adjacent_find(sequence.numbers) != sequence.numbers.end()) {
    throw std::runtime_error("a step was recorded twice");
  }
  return sequence;
}

// Reads each file with JDK 17, JDK 25 and JMC. Throws unless they agree.
inline std::vector<Sequence> ReadSequences(
    const std::vector<std::string>& paths) {
  std::vector<Sequence> sequences;
  for (const Recording& recording : ReadAllWith(Reader::kJdk25, paths)) {
    sequences.push_back(SequenceOf(recording));
  }
  for (const Reader reader : {Reader::kJdk17, Reader::kJmc}) {
    const std::vector<Recording> recordings = ReadAllWith(reader, paths);
    for (size_t i = 0; i < paths.size(); ++i) {
      if (SequenceOf(recordings.at(i)) != sequences.at(i)) {
        throw std::runtime_error((reader == Reader::kJmc ? "JMC" : "JDK 17") +
                                 (" and JDK 25 disagree on " + paths[i]));
      }
    }
  }
  return sequences;
}

}  // namespace jfrw::test

#endif  // JFRW_TESTS_RECORDER_FAULTS_SEQUENCE_H_
