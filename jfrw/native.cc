// The C ABI's native frames. A jfrw_function has the bits of a NativeFunction.

#include <bit>
#include <span>

#include "jfrw/boundary.h"

namespace jfrw::c {
namespace {

static_assert(sizeof(jfrw_unwind_row) == sizeof(UnwindRow));

absl::Status Store(const absl::StatusOr<NativeFunction>& found,
                   jfrw_function* function) {
  *function = std::bit_cast<jfrw_function>(found.value_or(NativeFunction()));
  return found.status();
}

}  // namespace
}  // namespace jfrw::c

namespace c = jfrw::c;

size_t jfrw_native_stack(jfrw_recorder* recorder, const void* ucontext,
                         jfrw_frame* frames, size_t capacity) {
  if (recorder == nullptr || frames == nullptr) return 0;
  const std::span out(reinterpret_cast<jfrw::Frame*>(frames), capacity);
  if (ucontext != nullptr) {
    return recorder->native
        ->Walk(*static_cast<const ucontext_t*>(ucontext), out)
        .depth;
  }
  const size_t depth = recorder->native->WalkFromCaller(out, /*skip=*/1).depth;
  asm volatile("");  // No tail call, which would take away the frame to skip.
  return depth;
}

bool jfrw_walk_native(jfrw_recorder* recorder, const void* ucontext,
                      bool (*visit)(void*, const jfrw_native_frame*),
                      void* context) {
  if (recorder == nullptr || visit == nullptr) return false;
  const auto show = [&](const jfrw::NativeFrame& each) {
    const jfrw_native_frame frame{sizeof frame,
                                  {each.frame.id, each.frame.detail},
                                  each.address,
                                  each.stack_pointer,
                                  each.frame_pointer};
    return visit(context, &frame);
  };
  // `show` lives in this frame, so the call is no tail call.
  return recorder->native->Visit(static_cast<const ucontext_t*>(ucontext), show,
                                 /*skip=*/1);
}

jfrw_result jfrw_find_function(jfrw_recorder* recorder, const char* name,
                               jfrw_function* function, jfrw_error* error) {
  const auto find = [&] {
    return c::Store(recorder->native->FindFunction(name), function);
  };
  return c::Call(error, find, recorder, name, function);
}

jfrw_result jfrw_function_at(jfrw_recorder* recorder, const void* address,
                             jfrw_function* function, jfrw_error* error) {
  const auto find = [&] {
    return c::Store(recorder->native->FunctionAt(address), function);
  };
  return c::Call(error, find, recorder, address, function);
}

bool jfrw_frame_is_in(jfrw_frame frame, const jfrw_function* function) {
  return function != nullptr &&
         std::bit_cast<jfrw::NativeFunction>(*function).Contains(
             {frame.id, frame.detail});
}

bool jfrw_read(void* to, const void* from, size_t size) {
  return jfrw::NativeStacks::Read(to, from, size);
}

jfrw_result jfrw_register_code(jfrw_recorder* recorder,
                               const jfrw_code_info* info, jfrw_error* error) {
  const auto add = [&] {
    JFRW_ASSIGN_OR_RETURN(const auto given, c::Read(*info, "jfrw_code_info"));
    if (given.rows == nullptr && given.row_count != 0)
      return absl::InvalidArgumentError("row_count needs rows");
    return recorder->native->RegisterCode(
        {given.start,
         given.length,
         given.id,
         {reinterpret_cast<const jfrw::UnwindRow*>(given.rows),
          given.row_count}});
  };
  return c::Call(error, add, recorder, info);
}

jfrw_result jfrw_unregister_code(jfrw_recorder* recorder, const void* start,
                                 jfrw_error* error) {
  return c::Call(
      error, [&] { return recorder->native->UnregisterCode(start); }, recorder);
}
