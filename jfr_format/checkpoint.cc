#include "jfr_format/checkpoint.h"

#include <algorithm>
#include <utility>

namespace jfrw::format {

ByteBuffer& Checkpoint::BeginEntry(uint64_t type, uint64_t id) {
  const size_t total = size();
  Pool& pool = pools_[type];
  open_ = &pool;
  finished_size_ = total - pool.entries.size();
  ++pool.count;
  pool.entries.AddVarint(id);
  return pool.entries;
}

void Checkpoint::AddString(ConstantId id, std::string_view text) {
  BeginEntry(kStringType, id).AddString(text);
}

void Checkpoint::AddSymbol(ConstantId id, std::string_view text) {
  BeginEntry(kSymbolType, id).AddString(text);
}

void Checkpoint::AddPackage(ConstantId id, ConstantId name) {
  ByteBuffer& out = BeginEntry(kPackageType, id);
  out.AddVarint(name);
  out.AddVarint(0);   // Module.
  out.AddBool(true);  // Exported.
}

void Checkpoint::AddClass(ConstantId id, ConstantId name, ConstantId package,
                          ConstantId loader) {
  ByteBuffer& out = BeginEntry(kClassType, id);
  out.AddVarint(loader);
  out.AddVarint(name);
  out.AddVarint(package);
  out.AddInt(0);       // Modifiers.
  out.AddBool(false);  // Hidden.
}

void Checkpoint::AddMethod(ConstantId id, const MethodConstant& method) {
  ByteBuffer& out = BeginEntry(kMethodType, id);
  out.AddVarint(method.type);
  out.AddVarint(method.name);
  out.AddVarint(method.descriptor);
  out.AddInt(method.modifiers);
  out.AddBool(false);  // Hidden: readers would drop the frame and its time.
}

void Checkpoint::AddThreadGroup(ConstantId id, std::string_view name) {
  ByteBuffer& out = BeginEntry(kThreadGroupType, id);
  out.AddVarint(0);  // Parent.
  out.AddString(name);
}

void Checkpoint::AddThread(ConstantId id, const ThreadConstant& thread) {
  ByteBuffer& out = BeginEntry(kThreadType, id);
  out.AddString(thread.name);
  out.AddVarint(thread.os_id);
  if (thread.java_id > 0) {
    out.AddString(thread.name);
  } else {
    out.AddNullString();
  }
  out.AddVarint(std::max<int64_t>(thread.java_id, 0));
  out.AddVarint(thread.group);
  out.AddBool(thread.is_virtual);
}

void Checkpoint::BeginStack(ConstantId id, bool truncated, size_t depth) {
  ByteBuffer& out = BeginEntry(kStackTraceType, id);
  out.AddBool(truncated);
  out.AddVarint(depth);
}

void Checkpoint::AddFrame(const FrameConstant& frame) {
  ByteBuffer& out = open_->entries;
  char* end = out.Reserve(4 * kMaxVarintSize);
  end = PutVarint(end, frame.method);
  end = PutInt(end, frame.line);
  end = PutInt(end, frame.bytecode_index);
  out.Advance(PutVarint(end, static_cast<uint8_t>(frame.type)));
}

void Checkpoint::AddEnumerations() {
  // JMC matches frame types by these names.
  constexpr std::pair<FrameType, std::string_view> kFrameTypes[] = {
      {FrameType::kInterpreted, "Interpreted"},
      {FrameType::kCompiled, "JIT compiled"},
      {FrameType::kInlined, "Inlined"},
      {FrameType::kNativeMethod, "Native"},
      {FrameType::kNativeCode, "C++"},
      {FrameType::kKernel, "Kernel"}};
  for (const auto& [type, name] : kFrameTypes) {
    BeginEntry(kFrameTypeType, static_cast<ConstantId>(type)).AddString(name);
  }
  constexpr std::pair<ThreadState, std::string_view> kStates[] = {
      {ThreadState::kDefault, "STATE_DEFAULT"},
      {ThreadState::kRunnable, "STATE_RUNNABLE"},
      {ThreadState::kSleeping, "STATE_SLEEPING"}};
  for (const auto& [state, name] : kStates) {
    BeginEntry(kThreadStateType, static_cast<ConstantId>(state))
        .AddString(name);
  }
}

Checkpoint::Position Checkpoint::Finish(int64_t ticks, ByteBuffer& out) {
  const size_t record = out.BeginRecord(kCheckpointRecord);
  out.AddVarint(ticks);
  out.AddVarint(0);  // Duration.
  const size_t link = out.size();
  out.Advance(PutPaddedVarint(out.Reserve(kMaxVarintSize), 0, kMaxVarintSize));
  out.AddByte(1);  // Marks a flush.
  out.AddVarint(pools_.size());
  for (const auto& [type, pool] : pools_) {
    out.AddVarint(type);
    out.AddVarint(pool.count);
    out.AddBytes(pool.entries.view());
  }
  pools_.clear();
  open_ = nullptr;
  finished_size_ = 0;
  const size_t link_from_end = out.size() - link;
  out.EndRecord(record);  // May move the payload.
  return {record, out.size() - link_from_end};
}

}  // namespace jfrw::format
