#include "tools/agent/java_api/natives.h"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <span>

#include "base/status.h"
#include "base/thread.h"
#include "jfr_format/utf8.h"
#include "recorder/trace_context.h"
#include "samplers/jvm/jvmti/class_file.h"
#include "samplers/jvm/threads/virtual_threads.h"
#include "tools/agent/java_api/other_threads.h"
#include "tools/agent/java_api/recent_names.h"
#include "tools/agent/java_api/span_events.h"

namespace jfrw::agent {
namespace {

constexpr std::string_view kAgentClass = "jfrw/internal/Agent";

constinit JavaCommands the_commands{};  // Set before any class is connected.
constinit RecentNames recent_names;

// A copy of a span's name, cut at a character boundary.
class Name {
 public:
  Name(JNIEnv* jni, jbyteArray array) {
    const auto size =
        std::min<jsize>(jni->GetArrayLength(array), sizeof bytes_);
    jni->GetByteArrayRegion(array, 0, size, reinterpret_cast<jbyte*>(bytes_));
    text_ =
        format::CutUtf8({bytes_, static_cast<size_t>(size)}, kMaxSpanNameBytes);
  }
  Name(const Name&) = delete;
  Name& operator=(const Name&) = delete;

  std::string_view text() const { return text_; }

 private:
  char bytes_[kMaxSpanNameBytes + 1];
  std::string_view text_;
};

void SetOwnContext(jlong high, jlong low, jlong span, std::string_view name,
                   jboolean is_virtual) {
  if (is_virtual != 0)
    return jvm::SetVirtualThreadContext(high, low, span, name);
  SetTraceContext(high, low, span, name);
}

jboolean Set(JNIEnv* /*jni*/, jclass /*type*/, jlong high, jlong low,
             jlong span, jlong ticket, jboolean is_virtual) {
  const bool was_kept = recent_names.Lend(ticket, [&](std::string_view name) {
    SetOwnContext(high, low, span, name, is_virtual);
  });
  return was_kept ? JNI_TRUE : JNI_FALSE;
}

jlong SetWithNewName(JNIEnv* jni, jclass /*type*/, jlong high, jlong low,
                     jlong span, jbyteArray bytes, jboolean is_virtual) {
  const Name name(jni, bytes);
  SetOwnContext(high, low, span, name.text(), is_virtual);
  return recent_names.Add(name.text());
}

void Clear(JNIEnv* /*jni*/, jclass /*type*/, jboolean is_virtual) {
  if (is_virtual != 0) return jvm::SetVirtualThreadContext(0, 0, 0, "");
  ClearTraceContext();
}

jint ThreadId(JNIEnv* /*jni*/, jclass /*type*/) {
  return internal::CurrentThreadId();
}

void Replace(JNIEnv* jni, jclass /*type*/, jthread thread, jint thread_id,
             jlong old_span, jlong high, jlong low, jlong span,
             jbyteArray bytes) {
  internal::NoThrow([&] {
    const TraceContext context(high, low, span, Name(jni, bytes).text());
    if (thread_id == 0)
      return ReplaceVirtualContext(jni, thread, old_span, context);
    ReplaceContext(thread_id, old_span, context);
  });
}

jboolean WantsSpan(JNIEnv* /*jni*/, jclass /*type*/, jlong low, jlong nanos) {
  const bool is_wanted = IsSpanWanted(low, std::chrono::nanoseconds(nanos));
  return is_wanted ? JNI_TRUE : JNI_FALSE;
}

void WriteEndedSpan(JNIEnv* jni, jclass /*type*/, jthread current, jlong high,
                    jlong low, jlong span, jlong parent, jlong nanos,
                    jbyteArray bytes) {
  const Name name(jni, bytes);
  WriteSpan(
      jni, current,
      {high, low, span, parent, std::chrono::nanoseconds(nanos), name.text()});
}

absl::StatusOr<std::string> Answer(JNIEnv* jni, jbyteArray bytes) {
  std::string options(jni->GetArrayLength(bytes), '\0');
  jni->GetByteArrayRegion(bytes, 0, static_cast<jsize>(options.size()),
                          reinterpret_cast<jbyte*>(options.data()));
  if (options.find('\0') != std::string::npos)
    return absl::InvalidArgumentError("the options have a NUL character");
  return the_commands.execute(options);
}

// Null, with an OutOfMemoryError pending, if there is no room for the reply.
jbyteArray Execute(JNIEnv* jni, jclass /*type*/, jbyteArray options) {
  enum : jbyte { kDone, kMistake, kFailure };
  const absl::StatusOr<std::string> answer =
      internal::NoThrow([&] { return Answer(jni, options); });
  const absl::Status& status = answer.status();
  jbyte outcome = status.ok() ? kDone : kFailure;
  if (absl::IsInvalidArgument(status) || absl::IsOutOfRange(status))
    outcome = kMistake;
  const std::string_view text =
      status.ok() ? *answer : internal::Explain(status);
  const auto size = static_cast<jsize>(text.size());
  jbyteArray reply = jni->NewByteArray(1 + size);
  if (reply == nullptr) return nullptr;
  jni->SetByteArrayRegion(reply, 0, 1, &outcome);
  jni->SetByteArrayRegion(reply, 1, size,
                          reinterpret_cast<const jbyte*>(text.data()));
  return reply;
}

void DefaultToContext(JNIEnv* /*jni*/, jclass /*type*/) {
  internal::NoThrow(the_commands.default_to_context);
}

template <typename Function>
JNINativeMethod Native(const char* name, const char* descriptor,
                       Function* function) {
  return {const_cast<char*>(name), const_cast<char*>(descriptor),
          reinterpret_cast<void*>(function)};
}

// Connecting a class again does no harm.
void Connect(JNIEnv* jni, jclass /*connector*/, jclass type) {
  const JNINativeMethod natives[] = {
      Native("set", "(JJJJZ)Z", Set),
      Native("setWithNewName", "(JJJ[BZ)J", SetWithNewName),
      Native("clear", "(Z)V", Clear),
      Native("threadId", "()I", ThreadId),
      Native("replace", "(Ljava/lang/Thread;IJJJJ[B)V", Replace),
      Native("wantsSpan", "(JJ)Z", WantsSpan),
      Native("writeSpan", "(Ljava/lang/Thread;JJJJJ[B)V", WriteEndedSpan),
      Native("execute", "([B)[B", Execute),
      Native("defaultToContext", "()V", DefaultToContext),
  };
  // One at a time, since an older or a minimized jar may lack some.
  for (const JNINativeMethod& native : natives) {
    jni->RegisterNatives(type, &native, 1);
    jni->ExceptionClear();
  }
  if (jmethodID tell = jni->GetStaticMethodID(type, "onConnected", "()V"))
    jni->CallStaticVoidMethod(type, tell);
  jni->ExceptionClear();
}

// Listing a large program's classes is slow, and most have no jar of ours.
bool IsAnyJarWaiting(JNIEnv* jni) {
  jclass system = jvm::FindClass(jni, "java/lang/System");
  jmethodID get =
      system == nullptr
          ? nullptr
          : jni->GetStaticMethodID(system, "getProperty",
                                   "(Ljava/lang/String;)Ljava/lang/String;");
  jstring name =
      get == nullptr ? nullptr : jni->NewStringUTF("jfrw.awaitsAgent");
  const bool is_set = name != nullptr &&
                      jni->CallStaticObjectMethod(system, get, name) != nullptr;
  jni->ExceptionClear();
  return is_set;
}

void ConnectLoadedClasses(jvmtiEnv* jvmti, JNIEnv* jni) {
  jvm::JvmtiArray<jclass> classes(jvmti);
  jint count = 0;
  jvmti->GetLoadedClasses(&count, classes.out());
  if (jni->EnsureLocalCapacity(count + 16) != JNI_OK) jni->ExceptionClear();
  for (jclass type : std::span(classes.get(), count)) {
    if (jvm::NameOfClass(jvmti, type) != kAgentClass) continue;
    // One that is not linked has still to run its initializer.
    jint status = 0;
    jvmti->GetClassStatus(type, &status);
    if ((status & JVMTI_CLASS_STATUS_PREPARED) != 0)
      Connect(jni, nullptr, type);
  }
}

}  // namespace

void ConnectJars(const jvm::Vm& vm, JNIEnv* jni, JavaCommands commands) {
  static constinit std::once_flag once;
  std::call_once(once, [&] {
    the_commands = commands;
    const jvm::LocalFrame frame(jni);
    // This comes first, so a class that the search misses will find it.
    jvm::ClassFile connector("jfrw/Connector");
    connector.AddNative("connect", "(Ljava/lang/Class;)V",
                        reinterpret_cast<void*>(&Connect));
    if (connector.Define(jni) != nullptr && IsAnyJarWaiting(jni))
      ConnectLoadedClasses(vm.jvmti(), jni);
  });
}

}  // namespace jfrw::agent
