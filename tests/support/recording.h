#ifndef JFRW_TESTS_SUPPORT_RECORDING_H_
#define JFRW_TESTS_SUPPORT_RECORDING_H_

// A recording as some parser saw it. Text is UTF-8, and null is "<null>".

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jfrw::test {

struct ReadFrame {
  std::string class_name;  // Dotted.
  std::string method;
  std::string descriptor;
  std::string type;  // "Interpreted", "JIT compiled", ...
  int line = -1;
  int bci = -1;
  bool hidden = false;  // JMC and `jfr print` leave such frames out.

  bool operator==(const ReadFrame&) const = default;
};

// Frames, leaf first. Reads like a const vector; copies share the frames.
class ReadStack {
 public:
  using Frames = std::vector<ReadFrame>;

  ReadStack();
  explicit ReadStack(Frames frames);

  const Frames& frames() const { return *frames_; }
  operator const Frames&() const { return *frames_; }

  bool empty() const { return frames_->empty(); }
  size_t size() const { return frames_->size(); }
  auto begin() const { return frames_->begin(); }
  auto end() const { return frames_->end(); }
  auto rbegin() const { return frames_->rbegin(); }
  auto rend() const { return frames_->rend(); }

  // These throw std::out_of_range if there is no such frame.
  const ReadFrame& at(size_t i) const { return frames_->at(i); }
  const ReadFrame& operator[](size_t i) const { return at(i); }
  const ReadFrame& front() const { return at(0); }
  const ReadFrame& back() const { return at(size() - 1); }

  bool operator==(const ReadStack& other) const {
    return frames() == other.frames();
  }

 private:
  std::shared_ptr<const Frames> frames_;
};

struct ReadThread {
  std::string os_name;
  std::string java_name;
  int64_t os_id = 0;
  int64_t java_id = 0;
  bool is_virtual = false;  // Always false from JMC.

  bool operator==(const ReadThread&) const = default;
};

struct ReadEvent {
  std::string type;
  int64_t start_nanos = 0;  // Since the epoch.
  int64_t duration_nanos = 0;
  std::optional<ReadThread> thread;  // eventThread or sampledThread.
  ReadStack stack;                   // Empty if null.
  bool truncated = false;

  // All fields but the thread and the stack. A thread is its name, a class its
  // dotted name, a struct "{a=1, b=2}" and an array "[1, 2]". The JDK gives
  // numbers as they were written, so startTime and duration are in ticks. JMC
  // renames and converts some fields.
  std::map<std::string, std::string> fields;

  // These throw std::runtime_error if the field is missing or no such number.
  // Int() wraps an unsigned value of 2^63 or more.
  int64_t Int(std::string_view name) const;
  double Double(std::string_view name) const;
  const std::string& Text(std::string_view name) const;
};

struct Recording {
  // In file order from the JDK; grouped by type from JMC.
  std::vector<ReadEvent> events;

  // By start time, since the order in a file depends on when buffers drained.
  std::vector<ReadEvent> OfType(std::string_view type) const;
  size_t Count(std::string_view type) const;
};

}  // namespace jfrw::test

#endif  // JFRW_TESTS_SUPPORT_RECORDING_H_
