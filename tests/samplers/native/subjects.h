#ifndef JFRW_TESTS_SAMPLERS_NATIVE_SUBJECTS_H_
#define JFRW_TESTS_SAMPLERS_NATIVE_SUBJECTS_H_

// Optimized code without frame pointers, whose call paths are known.
namespace subject {

using Callback = void (*)();

void Spin();
void Nothing();

// Each reaches `callback` in its own way.
void Outer(Callback callback);      // Through Middle() and Inner().
void Search(Callback callback);     // Through qsort() and Compare().
void Realigned(Callback callback);  // Through Realign(), twice.
void Raise(Callback callback);      // Through SIGUSR1 and OnSignal().

// Through the PLT and the C library into the vDSO.
void ReadClock();

// Runs the SA_SIGINFO handler of SIGTRAP at every instruction of `body`.
void SingleStep(Callback body);

}  // namespace subject

#endif  // JFRW_TESTS_SAMPLERS_NATIVE_SUBJECTS_H_
