#include "profile/activity.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "profile/name_pattern.h"

namespace jfrw::profile {
namespace {

// Each list is of globs, with commas between them. Packages are left open,
// because libraries are often copied into another.

// These only ever wait for work, a connection or the end of the program.
constexpr std::string_view kAlwaysIdle =
    // The JDK.
    "*.ThreadPoolExecutor.getTask,*.ForkJoinPool.awaitWork,"
    "java.lang.ref.Reference.waitForReferencePendingList,"
    "java.lang.ref.*ReferenceQueue.remove,java.net.ServerSocket.accept,"
    "sun.nio.ch.ServerSocketChannelImpl.accept,"
    "sun.nio.ch.ServerSocketAdaptor.accept,sun.nio.ch.EPollPoller.poll,"
    "sun.nio.ch.Poller.*Loop,"
    "sun.nio.ch.EPollPort$EventHandlerTask.poll,"
    "java.lang.VirtualThread.takeVirtualThreadListToUnblock,"
    "java.lang.ProcessHandleImpl.waitForProcessExit0,"
    "java.lang.UNIXProcess.waitForProcessExit,"
    "sun.nio.fs.LinuxWatchService.poll,sun.nio.fs.AbstractWatchService.take,"
    "sun.nio.fs.AbstractWatchService.poll,java.awt.EventQueue.getNextEvent,"
    "jdk.jfr.internal.PlatformRecorder.takeNap,"
    // Tomcat and Jetty.
    "*.catalina.core.StandardServer.await,*.QueuedThreadPool$Runner."
    "idleJobPoll,"
    "*.QueuedThreadPool.idleJobPoll,*.QueuedThreadPool.join,"
    "*$ReservedThread.reservedWait,*$ReservedThread.waitForTask,"
    "*.jetty.io.ManagedSelector*.select,"
    // Netty.
    "*EventExecutor.takeTask,*.HashedWheelTimer$Worker.waitForNextTick,"
    "*.NioEventLoop.select,*.NioIoHandler.select,*.epoll.Native.epollWait*,"
    // Others.
    "*.EnhancedQueueExecutor$PoolThreadNode.park,"
    "*.CoroutineScheduler$Worker.park,*.ProcessingSequenceBarrier.waitFor,"
    // The JVM's launcher.
    "jni_DestroyJavaVM,Threads::destroy_vm,CallJavaMainInNewThread,"
    "ContinueInNewThread*,JLI_Launch,"
    // Native runtimes.
    "runtime.stopm,runtime.findRunnable,runtime.findrunnable,runtime.sysmon,"
    "runtime.templateThread,uv__io_poll,node::TaskQueue*::BlockingPop,"
    "Eigen::ThreadPool*::WaitForWork,rayon_core::sleep::Sleep::sleep*,"
    "tokio::runtime::scheduler::*::park*,__kmp_fork_barrier";

// The loops of workers that call their tasks from the method that waits.
constexpr std::string_view kIdleIfItBlocks =
    "java.util.TimerThread.mainLoop,*.ForkJoinPool.runWorker,"
    "*.ForkJoinPool.scan,java.util.concurrent.DelayScheduler.loop,"
    "java.lang.ref.Reference.tryHandlePending,"
    "java.lang.VirtualThread.unblockVirtualThreads,sun.*.GC$Daemon.run,"
    "sun.net.www.http.KeepAliveCache.run,"
    "sun.nio.ch.EPollPort$EventHandlerTask.run,jdk.jfr.internal.*,"
    "*.tomcat.util.net.Acceptor.run,*.AsyncFileHandler$LoggerThread.run,"
    "*.EnhancedQueueExecutor$ThreadBody.run,*.AsyncAppenderBase$Worker.run,"
    "*.AsyncAppenderEventDispatcher.dispatchAll,"
    "*.SimpleThreadPool$WorkerThread.run,*.QuartzSchedulerThread.run,"
    "*.BatchSpanProcessor$Worker.run,*.BatchLogRecordProcessor$Worker.run,"
    "kotlinx.coroutines.DefaultExecutor.run,"
    "okhttp3.*.TaskRunner*.coordinatorWait,okio.AsyncTimeout*.awaitTimeout*";

constexpr std::string_view kIdleIfShallow =
    "sun.nio.ch.SelectorImpl.select,epoll_*wait*,accept,accept4,sigwait*,"
    "sigtimedwait,sigsuspend,pause";
// The frames of an event loop, without those of the JDK and the system.
constexpr size_t kShallowDepth = 6;

// Without a Java frame, a thread that has one of these is the JVM's own.
constexpr std::string_view kJvmFrames = "thread_native_entry,java_start";
// The same by the thread's name, which the kernel cuts at 15 bytes.
constexpr std::string_view kJvmThreads =
    "java,DestroyJavaVM,VM Thread,VM Periodic*,GC Thread*,GC task thread*,"
    "Gang worker*,G1 *,ZWorker*,ZDriver*,ZDirector,ZStat,ZUncommitter*,"
    "ZUnmapper,RuntimeWorker*,Shenandoah*,C? CompilerThre*,JVMCI*,"
    "Sweeper thread,Service Thread,Monitor Deflati*,Signal Dispatch*,"
    "Notification Th*,Attach Listener,StringDedup*,ArchiveWorker*,JFR *,"
    "Reference Handl*,Finalizer,Common-Cleaner,Async-profiler*";

constexpr size_t kMaxThreadNameBytes = 64;

constexpr std::string_view kConditionWaits =
    "*pthread_cond_*wait*,sem_*wait*,cnd_*wait,std::condition_variable*::wait*";
// In lower case.
constexpr std::string_view kTakesWork =
    "*pop*,*take*,*dequeue*,*task*,*job*,*work*,uv_cond_*";

template <typename Value>
Value Cached(std::vector<std::optional<Value>>& cache, uint32_t index,
             const auto& compute) {
  if (index >= cache.size()) cache.resize(index + 1);
  std::optional<Value>& value = cache[index];
  if (!value) value = compute();
  return *value;
}

}  // namespace

ActivityClassifier::IdleRule ActivityClassifier::RuleOf(uint32_t frame) {
  return Cached(by_frame_, frame, [&] {
    using enum IdleRule;
    const std::string name = ShortFullName(profile_, profile_.MethodOf(frame));
    if (MatchesAnyGlob(kAlwaysIdle, name)) return kAlways;
    if (MatchesAnyGlob(kIdleIfItBlocks, name)) return kIfItBlocks;
    if (MatchesAnyGlob(kIdleIfShallow, name)) return kIfShallow;
    return MatchesAnyGlob(kJvmFrames, name) ? kIfNative : kNever;
  });
}

bool ActivityClassifier::HasJvmThreadName(uint32_t thread) {
  return Cached(by_thread_, thread, [&] {
    const std::string_view name = profile_.names[profile_.threads[thread].name];
    return MatchesAnyGlob(kJvmThreads, name.substr(0, kMaxThreadNameBytes));
  });
}

bool ActivityClassifier::IsIdleByRule(const Profile::Stack& stack,
                                      bool is_managed) {
  bool only_blocks = true;  // The frames so far do nothing else.
  bool is_in_event_loop = false;
  size_t depth = 0;
  for (const uint32_t frame : stack.frames) {
    // The native frames under a managed one say only how it waits.
    if (kinds_.IsManaged(frame) != is_managed) continue;
    const IdleRule rule = RuleOf(frame);
    if (rule == IdleRule::kAlways || rule == IdleRule::kIfNative ||
        (rule == IdleRule::kIfItBlocks && only_blocks)) {
      return true;
    }
    is_in_event_loop |= rule == IdleRule::kIfShallow;
    only_blocks &= kinds_.Of(frame) <= CodeKind::kBlocking;
    if (kinds_.Of(frame) >= CodeKind::kLibrary) ++depth;
  }
  return is_in_event_loop && depth <= kShallowDepth && !stack.truncated;
}

// A thread other than the first is idle in a condition wait of its entry
// function, or of a function near it that is named for taking work.
bool ActivityClassifier::IsIdleNativeWorker(const Profile::Stack& stack) {
  constexpr size_t kMaxDepth = 3;
  bool waits_on_condition = false;
  std::vector<std::string> callers;
  for (const uint32_t frame : stack.frames) {
    const std::string name = ShortFullName(profile_, profile_.MethodOf(frame));
    if (name == "main" || name.starts_with("__libc_start")) return false;
    waits_on_condition |= MatchesAnyGlob(kConditionWaits, name);
    if (kinds_.Of(frame) == CodeKind::kApplication)
      callers.push_back(absl::AsciiStrToLower(name));
    if (callers.size() > kMaxDepth) return false;
  }
  if (!waits_on_condition || callers.empty() || stack.truncated) return false;
  const std::string_view innermost = callers[0];
  return callers.size() == 1 ||
         MatchesAnyGlob(kTakesWork, innermost.substr(innermost.rfind(':') + 1));
}

ActivityClassifier::StackFacts ActivityClassifier::FactsOf(uint32_t index) {
  return Cached(by_stack_, index, [&] {
    const Profile::Stack& stack = profile_.stacks[index];
    StackFacts facts;
    facts.is_managed = std::ranges::any_of(
        stack.frames, [&](uint32_t frame) { return kinds_.IsManaged(frame); });
    const auto leaf = std::ranges::find_if(stack.frames, [&](uint32_t frame) {
      return kinds_.Of(frame) != CodeKind::kUnnamed;
    });
    facts.is_blocked =
        leaf != stack.frames.end() && kinds_.Of(*leaf) == CodeKind::kBlocking;
    facts.is_idle = IsIdleByRule(stack, facts.is_managed) ||
                    (!facts.is_managed && IsIdleNativeWorker(stack));
    return facts;
  });
}

Activity ActivityClassifier::OfWallSample(const Event& event) {
  if (profile_.names[profile_.threads[event.thread].name].starts_with("jfrw-"))
    return Activity::kProfiler;
  if (event.state == ThreadState::kRunnable) return Activity::kRunning;
  const StackFacts stack = FactsOf(event.stack);
  // Without a state that we know, the stack must show the wait.
  if (event.state != ThreadState::kSleeping && !stack.is_blocked)
    return Activity::kRunning;
  const bool is_idle =
      stack.is_idle || (!stack.is_managed && HasJvmThreadName(event.thread));
  return is_idle && event.context == nullptr ? Activity::kIdle
                                             : Activity::kWaiting;
}

}  // namespace jfrw::profile
