#include "tests/support/dump.h"

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

namespace jfrw::test {
namespace {

// Braced initializers are evaluated in order, which the methods here rely on.
class DumpParser {
 public:
  explicit DumpParser(std::string_view bytes) : rest_(bytes) {}

  std::vector<Recording> Parse() {
    std::vector<Recording> recordings;
    std::vector<ReadEvent> events;
    while (!rest_.empty()) {
      switch (Take(1)[0]) {
        case 'N':
          names_.push_back(String());
          break;
        case 'T':
          threads_.push_back({String(), String(), Long(), Long(), Bool()});
          break;
        case 'S':
          stacks_.push_back({Bool(), Frames()});
          break;
        case 'E':
          events.push_back(Event());
          break;
        case 'Z':
          recordings.push_back({std::exchange(events, {})});
          break;
        default:
          throw std::runtime_error("unknown record in a reader's dump");
      }
    }
    return recordings;
  }

 private:
  struct Stack {
    bool truncated;
    ReadStack frames;
  };

  ReadStack Frames() {
    std::vector<ReadFrame> frames(Int());
    for (ReadFrame& frame : frames) {
      frame = {String(), String(), String(), String(), Int(), Int(), Bool()};
    }
    return ReadStack(std::move(frames));
  }

  ReadEvent Event() {
    ReadEvent event{names_.at(Int()), Long(), Long()};
    if (const int thread = Int(); thread >= 0) {
      event.thread = threads_.at(thread);
    }
    if (const int stack = Int(); stack >= 0) {
      event.stack = stacks_.at(stack).frames;
      event.truncated = stacks_.at(stack).truncated;
    }
    for (int count = Int(); count > 0; --count) {
      const std::string& name = names_.at(Int());
      event.fields.emplace(name, String());
    }
    return event;
  }

  std::string_view Take(size_t size) {
    if (size > rest_.size()) {
      throw std::runtime_error("a reader's dump ends in mid-record");
    }
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  uint64_t BigEndian(size_t size) {
    uint64_t value = 0;
    for (const char c : Take(size))
      value = value << 8 | static_cast<uint8_t>(c);
    return value;
  }

  bool Bool() { return BigEndian(1) != 0; }
  int32_t Int() { return static_cast<int32_t>(BigEndian(4)); }
  int64_t Long() { return static_cast<int64_t>(BigEndian(8)); }
  std::string String() { return std::string(Take(Int())); }

  std::string_view rest_;
  std::vector<std::string> names_;
  std::vector<ReadThread> threads_;
  std::vector<Stack> stacks_;
};

}  // namespace

std::vector<Recording> ParseDump(std::string_view bytes) {
  return DumpParser(bytes).Parse();
}

}  // namespace jfrw::test
