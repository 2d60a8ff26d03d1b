// fake_jvm AGENT OPTIONS: loads an agent as a JVM would that has JVMTI and
// nothing of HotSpot's. Exits with 1 if the agent refuses.

#include <dlfcn.h>
#include <jvmti.h>

int main(int argc, char** argv) {
  void* const agent = argc == 3 ? dlopen(argv[1], RTLD_NOW) : nullptr;
  if (agent == nullptr) return 2;
  static jvmtiInterface_1_ tool_functions{};
  tool_functions.SetEventCallbacks = [](jvmtiEnv*, const jvmtiEventCallbacks*,
                                        jint) { return JVMTI_ERROR_NONE; };
  tool_functions.GetSystemProperty = [](jvmtiEnv*, const char*, char**) {
    return JVMTI_ERROR_NOT_AVAILABLE;
  };
  tool_functions.Deallocate = [](jvmtiEnv*, unsigned char*) {
    return JVMTI_ERROR_NONE;
  };
  struct Variadic {
    // NOLINTNEXTLINE(cert-dcl50-cpp): JVMTI declares it so.
    static jvmtiError Set(jvmtiEnv*, jvmtiEventMode, jvmtiEvent, jthread, ...) {
      return JVMTI_ERROR_NONE;
    }
  };
  tool_functions.SetEventNotificationMode = Variadic::Set;
  static jvmtiEnv jvmti{&tool_functions};
  JNIInvokeInterface_ functions{};
  functions.GetEnv = [](JavaVM*, void** out, jint version) -> jint {
    if ((version & JVMTI_VERSION_INTERFACE_JVMTI) == 0) return JNI_EDETACHED;
    *out = &jvmti;
    return JNI_OK;
  };
  JavaVM vm{&functions};
  auto* const load =
      reinterpret_cast<decltype(&Agent_OnLoad)>(dlsym(agent, "Agent_OnLoad"));
  return load(&vm, argv[2], nullptr) == JNI_OK ? 0 : 1;
}
