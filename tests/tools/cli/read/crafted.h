// Recordings that no writer at hand makes.
#ifndef JFRW_TESTS_TOOLS_CLI_READ_CRAFTED_H_
#define JFRW_TESTS_TOOLS_CLI_READ_CRAFTED_H_

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "jfr_format/checkpoint.h"
#include "jfr_format/event_type.h"

namespace jfrw::test {

// One chunk of 10 s, with thread 1 and any types, constants and events.
class CraftedChunk {
 public:
  static constexpr uint64_t kThread = 1;

  CraftedChunk();

  // These return the type's id.
  uint64_t Declare(EventType type);
  uint64_t DeclareStandard(std::string_view name);

  // These return the constant's id.
  uint32_t Class(std::string_view name);
  uint32_t StackOfOneFrame(uint32_t class_id, std::string_view method);
  uint32_t PooledString(std::string_view text);

  // An event whose fields after its time are all numbers or ids.
  void Add(uint64_t type, std::initializer_list<uint64_t> fields);
  void AddSetting(uint64_t of_type, std::string_view name,
                  uint32_t pooled_value);
  // A jdk.ExecutionSample in a method of its own.
  void AddSample(uint32_t class_id, std::string_view method);

  // Once. Format 1 has JDK 9's names for the types.
  std::string Finish(int major_version = 2, int64_t start_second = 0);

 private:
  uint32_t Symbol(std::string_view text);

  std::vector<EventType> types_;
  format::Checkpoint constants_;
  format::ByteBuffer records_;
  uint32_t last_id_ = kThread;
};

}  // namespace jfrw::test

#endif  // JFRW_TESTS_TOOLS_CLI_READ_CRAFTED_H_
