#include "samplers/jvm/threads/java_thread_names.h"

#include <algorithm>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/fence.h"
#include "base/status.h"
#include "samplers/jvm/hotspot/fault_guard.h"
#include "samplers/jvm/hotspot/vm_flags.h"
#include "samplers/jvm/hotspot/vm_memory.h"
#include "samplers/jvm/threads/java_threads.h"
#include "samplers/readable.h"

namespace jfrw::jvm {
namespace {

using internal::NameBuffer;

constexpr size_t kKernelNameBytes = 15;

// Unlike Load(), an atomic load with acquire ordering.
template <typename T = uintptr_t>
[[gnu::no_sanitize_address]] T LoadAcquire(uintptr_t address) noexcept {
  return __atomic_load_n(reinterpret_cast<const T*>(address), __ATOMIC_ACQUIRE);
}

// Calls Unsafe.objectFieldOffset(), as a Java library would. -1 if there is no
// such field.
int64_t FieldOffset(JNIEnv* jni, const char* class_name, const char* name,
                    const char* descriptor) {
  const LocalFrame frame(jni);
  jfieldID field = FindField(jni, class_name, name, descriptor);
  jclass type = FindClass(jni, "jdk/internal/misc/Unsafe");
  const bool is_jdk8 = type == nullptr;
  if (is_jdk8) type = FindClass(jni, "sun/misc/Unsafe");
  if (field == nullptr || type == nullptr) return -1;
  // The native method, so that no Java code runs.
  jmethodID method = jni->GetMethodID(
      type, is_jdk8 ? "objectFieldOffset" : "objectFieldOffset0",
      "(Ljava/lang/reflect/Field;)J");
  jobject unsafe = method == nullptr ? nullptr : jni->AllocObject(type);
  jobject reflected =
      unsafe == nullptr
          ? nullptr
          : jni->ToReflectedField(FindClass(jni, class_name), field, JNI_FALSE);
  const jlong offset = reflected == nullptr
                           ? -1
                           : jni->CallLongMethod(unsafe, method, reflected);
  if (jni->ExceptionCheck() == 0) return offset;
  jni->ExceptionClear();
  return -1;
}

// Writes the modified UTF-8 that JVMTI gives, as far as it fits.
template <typename Unit>
std::string_view Encode(uintptr_t units, size_t count, NameBuffer& buffer) {
  size_t size = 0;
  const auto put = [&](unsigned byte) {
    if (size < buffer.size()) buffer[size++] = static_cast<char>(byte);
  };
  for (size_t i = 0; i < count && size < buffer.size(); ++i) {
    const unsigned unit = Load<Unit>(units + i * sizeof(Unit));
    if (unit != 0 && unit < 0x80) {
      put(unit);
      continue;
    }
    if (unit >= 0x800) put(0xE0 | unit >> 12);
    put(unit >= 0x800 ? 0x80 | (unit >> 6 & 0x3F) : 0xC0 | unit >> 6);
    put(0x80 | (unit & 0x3F));
  }
  return {buffer.data(), size};
}

}  // namespace

absl::Status JavaThreadNames::ReadLayout(JNIEnv* jni) {
  JFRW_RETURN_IF_ERROR(InstallFaultGuard());
  if (!ReadHeapLayout() || !ReadFieldOffsets(jni) || !ProbeArrayLayout(jni)) {
    return absl::FailedPreconditionError(
        "we cannot read this JVM's thread names, so samples keep the name that "
        "a thread had when it was first seen");
  }
  ready_.store(true, std::memory_order_release);
  return absl::OkStatus();
}

bool JavaThreadNames::ReadHeapLayout() {
  const VmStructs& structs = jvm_.structs;
  const auto is_on = [&](std::string_view flag) {
    return VmFlags(structs).IsOn(flag).value_or(false);
  };
  const auto base = structs.Find({"CompressedOops::_base",
                                  "CompressedOops::_narrow_oop._base",
                                  "Universe::_narrow_oop._base"});
  const auto shift = structs.Find({"CompressedOops::_shift",
                                   "CompressedOops::_narrow_oop._shift",
                                   "Universe::_narrow_oop._shift"});
  const auto heap = structs.Find({"Universe::_collectedHeap"});
  const auto is_collecting = structs.Find(
      {"CollectedHeap::_is_stw_gc_active", "CollectedHeap::_is_gc_active"});
  const auto collections = structs.Find({"CollectedHeap::_total_collections"});
  if (!base || !shift || !heap || !is_collecting || !collections) return false;
  heap_ = {.compressed = is_on("UseCompressedOops"),
           .base = base->address,
           .shift = shift->address,
           .is_collecting = Load(heap->address) + is_collecting->offset,
           .collections = Load(heap->address) + collections->offset,
           .has_forwarding_pointers = is_on("UseShenandoahGC")};
  if (!is_on("UseZGC")) return true;

  // JDK 21 to 23 have two ZGCs, and call the older one X.
  const bool is_x = VmFlags(structs).IsOn("ZGenerational") == false;
  const std::string type =
      absl::StrCat(is_x ? "X" : "Z", "GlobalsForVMStructs::");
  const auto globals = structs.Find({type + "_instance_p"});
  const auto address_of = [&](const char* name) -> uintptr_t {
    const auto field = structs.Find({type + name});
    return globals && field ? Load(Load(globals->address) + field->offset) : 0;
  };
  heap_.z_shift = address_of("_ZPointerLoadShift");
  heap_.z_bad_mask = address_of(heap_.z_shift != 0 ? "_ZPointerLoadBadMask"
                                : is_x             ? "_XAddressBadMask"
                                                   : "_ZAddressBadMask");
  return heap_.z_bad_mask != 0;
}

bool JavaThreadNames::ReadFieldOffsets(JNIEnv* jni) {
  const auto object = jvm_.structs.Find({"JavaThread::_threadObj"});
  if (!object) return false;
  const auto mounted = jvm_.structs.Find({"JavaThread::_vthread"});
  const auto own_name = jvm_.structs.Find({"NamedThread::_name"});
  const int64_t coder = FieldOffset(jni, "java/lang/String", "coder", "B");
  offsets_ = {.thread_object = object->offset,
              .virtual_thread_object = mounted ? mounted->offset : -1,
              .thread_object_is_oop_handle = object->type == "OopHandle",
              .own_name = own_name ? own_name->offset : -1,
              .thread_id = FieldOffset(jni, "java/lang/Thread", "tid", "J"),
              .thread_name = FieldOffset(jni, "java/lang/Thread", "name",
                                         "Ljava/lang/String;"),
              .string_value = FieldOffset(jni, "java/lang/String", "value",
                                          coder < 0 ? "[C" : "[B"),
              .string_coder = coder};
  return offsets_.thread_id > 0 && offsets_.thread_name > 0 &&
         offsets_.string_value > 0;
}

// The layout of arrayOopDesc depends on the release and on flags. Try each,
// until one yields the calling thread's name.
bool JavaThreadNames::ProbeArrayLayout(JNIEnv* jni) {
  constexpr std::pair<int64_t, int64_t> kLengthAndData[] = {
      {12, 16}, {8, 12}, {16, 20}, {16, 24}};
  constexpr int kAttempts = 20;  // A GC can make an attempt fail.
  jvmtiEnv* const jvmti = jvm_.vm.jvmti();
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    for (const auto& [length, data] : kLengthAndData) {
      // These calls also wait for a safepoint to end, and ZGC's load barrier
      // heals the oops that they read.
      const LocalFrame frame(jni);
      jthread self = nullptr;
      jvmtiThreadInfo info{};
      if (jvmti->GetCurrentThread(&self) != JVMTI_ERROR_NONE ||
          jvmti->GetThreadInfo(self, &info) != JVMTI_ERROR_NONE) {
        return false;
      }
      const std::string expected = JvmtiArray<char>(jvmti, info.name).text();
      const uintptr_t thread = jvm_.threads.Of(jni, self);
      const int64_t id = IdOfThread(jni, self);
      offsets_.array_length = length;
      offsets_.array_data = data;
      NameBuffer buffer;
      Name name;
      Guarded(nullptr,
              [&] { name = OfJavaThread(thread, {.id = id}, buffer); });
      if (name == expected.substr(0, buffer.size())) return true;
    }
  }
  return false;
}

uintptr_t JavaThreadNames::LoadOop(uintptr_t slot,
                                   bool compressed) const noexcept {
  uintptr_t object =
      compressed ? LoadAcquire<uint32_t>(slot) : LoadAcquire(slot);
  if (object == 0) return 0;
  if (compressed)
    object = Load(heap_.base) + (object << Load<int32_t>(heap_.shift));
  if (heap_.z_bad_mask != 0) {
    if ((object & LoadAcquire(heap_.z_bad_mask)) != 0) return 0;
    if (heap_.z_shift != 0) object >>= LoadAcquire(heap_.z_shift);
  }
  constexpr uintptr_t kForwarded = 3;  // markWord::marked_value.
  const uintptr_t mark =
      heap_.has_forwarding_pointers ? LoadAcquire(object) : 0;
  return (mark & kForwarded) == kForwarded ? mark & ~kForwarded : object;
}

JavaThreadNames::Name JavaThreadNames::OfJavaThread(
    uintptr_t thread, const Thread& known, NameBuffer& buffer) const noexcept {
  // A thread in native code keeps running through a GC safepoint. So note the
  // collector's state, and trust what was read only if that has not changed.
  const auto collector_state = [&] {
    const uintptr_t mask =
        heap_.z_bad_mask != 0 ? LoadAcquire(heap_.z_bad_mask) : 0;
    const bool is_collecting = LoadAcquire<uint8_t>(heap_.is_collecting) != 0;
    return std::tuple(is_collecting, LoadAcquire<uint32_t>(heap_.collections),
                      mask);
  };
  const auto before = collector_state();
  const int64_t field = known.is_virtual ? offsets_.virtual_thread_object
                                         : offsets_.thread_object;
  // A CompilerThread has only the kernel's truncated name to fall back on. That
  // prefix also validates a name that was read during a GC pause.
  const bool is_truncated =
      known.id == 0 && known.name.size() == kKernelNameBytes;
  if ((std::get<bool>(before) && !is_truncated) || field < 0)
    return std::nullopt;

  uintptr_t slot = thread + field;
  if (offsets_.thread_object_is_oop_handle) slot = Load(slot);
  const uintptr_t object = slot != 0 ? LoadOop(slot, false) : 0;
  if (object == 0 || (known.id != 0 &&
                      Load<int64_t>(object + offsets_.thread_id) != known.id)) {
    return std::nullopt;
  }
  const uintptr_t string =
      LoadOop(object + offsets_.thread_name, heap_.compressed);
  if (string == 0) return std::nullopt;
  const uintptr_t array =
      LoadOop(string + offsets_.string_value, heap_.compressed);
  if (array == 0) return std::nullopt;
  const uintptr_t data = array + offsets_.array_data;
  const auto length = Load<uint32_t>(array + offsets_.array_length);
  std::string_view name;
  if (offsets_.string_coder < 0) {
    name = Encode<uint16_t>(data, length, buffer);
  } else if (Load<uint8_t>(string + offsets_.string_coder) != 0) {
    name = Encode<uint16_t>(data, length / 2, buffer);
  } else {
    name = Encode<uint8_t>(data, length, buffer);
  }
  internal::AcquireFence();
  const bool is_right =
      (!std::get<bool>(before) && collector_state() == before) ||
      (is_truncated && name.starts_with(known.name));
  return is_right ? Name(name) : std::nullopt;
}

// The collector's threads and most others are NamedThreads. We cannot tell
// which, so accept a name only if it starts with the kernel's truncated name.
JavaThreadNames::Name JavaThreadNames::OfOtherThread(
    uintptr_t thread, std::string_view kernel_name,
    NameBuffer& buffer) const noexcept {
  constexpr std::string_view kWatcher = "VM Periodic Task Thread";
  if (kernel_name.size() < kKernelNameBytes) return kernel_name;
  if (kWatcher.starts_with(kernel_name)) return kWatcher;
  const uintptr_t text =
      offsets_.own_name < 0 ? 0 : Load(thread + offsets_.own_name);
  if (!internal::IsReadable(text)) return kernel_name;
  size_t size = 0;
  while (size < buffer.size() && (buffer[size] = Load<char>(text + size)) != 0)
    ++size;
  const std::string_view name(buffer.data(), size);
  return name.starts_with(kernel_name) ? name : kernel_name;
}

JavaThreadNames::Name JavaThreadNames::OfThread(
    uintptr_t thread, const Thread& known, NameBuffer& buffer) const noexcept {
  if (thread == 0) return known.name;
  return jvm_.threads.IsJavaThread(thread)
             ? OfJavaThread(thread, known, buffer)
             : OfOtherThread(thread, known.name, buffer);
}

JavaThreadNames::Name JavaThreadNames::Read(const ucontext_t& context,
                                            const Thread& known,
                                            NameBuffer& buffer) const noexcept {
  if (!ready_.load(std::memory_order_acquire)) return std::nullopt;
  const uintptr_t thread = jvm_.threads.Current().value_or(0);
  Name name;
  Guarded(&context, [&] { name = OfThread(thread, known, buffer); });
  return name;
}

JavaThreadNames::Name JavaThreadNames::ReadCurrent(
    const Thread& known, NameBuffer& buffer) const noexcept {
  if (!ready_.load(std::memory_order_acquire)) return std::nullopt;
  const uintptr_t thread = jvm_.threads.Current().value_or(0);
  Name name;
  Guarded(nullptr, [&] { name = OfThread(thread, known, buffer); });
  return name;
}

JavaThreadNames::Name JavaThreadNames::ReadSleeping(
    const SleepingThread& thread, const Thread& known,
    NameBuffer& buffer) const noexcept {
  if (!ready_.load(std::memory_order_acquire)) return std::nullopt;
  Name name;
  Guarded(nullptr, [&] {
    if (const auto object = jvm_.threads.OfKernelThread(thread.os_id))
      name = OfThread(*object, known, buffer);
  });
  return name;
}

}  // namespace jfrw::jvm
