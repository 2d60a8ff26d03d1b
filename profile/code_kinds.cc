#include "profile/code_kinds.h"

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "profile/name_pattern.h"

namespace jfrw::profile {
namespace {

// Each list is of globs, with commas between them.
constexpr std::string_view kJavaBlocking =
    "java.lang.Object.wait*,java.lang.Thread.sleep*,*.misc.Unsafe.park,"
    "java.lang.VirtualThread.park*,java.lang.VirtualThread.sleep*,"
    "java.lang.VirtualThread.yield*,java.lang.System$?.parkVirtualThread,"
    "jdk.internal.misc.VirtualThreads.park,jdk.internal.vm.Continuation.yield*,"
    "java.util.concurrent.locks.*,java.util.concurrent.*Queue*,"
    "java.util.concurrent.*Deque.*,java.util.concurrent.TimeUnit.*,"
    "java.util.concurrent.Semaphore.*,java.util.concurrent.CountDownLatch.*,"
    "java.util.concurrent.ForkJoinPool.*anagedBlock";

constexpr std::string_view kJdk =
    "java.*,javax.crypto.*,javax.naming.*,javax.net.*,jdk.*,sun.*,com.sun.*";

constexpr std::string_view kLibraries =
    "akka.*,ch.qos.*,com.amazonaws.*,com.clickhouse.*,com.datastax.*,"
    "com.fasterxml.*,com.google.common.*,com.lmax.*,com.mchange.*,"
    "com.microsoft.sqlserver.*,com.mongodb.*,com.mysql.*,com.rabbitmq.*,"
    "com.zaxxer.*,feign.*,io.grpc.*,io.lettuce.*,io.micrometer.*,io.netty.*,"
    "io.opentelemetry.*,io.quarkus.*,io.reactivex.*,io.undertow.*,io.vertx.*,"
    "jakarta.*,javax.*,kotlin.*,kotlinx.*,okhttp3.*,okio.*,oracle.*,"
    "org.apache.*,org.eclipse.jetty.*,org.glassfish.*,org.h2.*,"
    "org.hibernate.*,org.jboss.*,org.jooq.*,org.mariadb.*,org.postgresql.*,"
    "org.slf4j.*,org.springframework.*,org.sqlite.*,org.xnio.*,reactor.*,"
    "redis.clients.*,scala.*,software.amazon.*";

constexpr std::string_view kNoNames = "0x*,[*,/*,*.so,*.so.*,unknown*";

constexpr std::string_view kFirstFrames =
    "_start,__libc_start*,start_thread,thread_start,clone,clone3,__clone*,"
    "__GI___clone*,execute_native_thread_routine,std::thread::_*,"
    "runtime.goexit,runtime.mstart*";

constexpr std::string_view kNativeBlocking =
    "*futex*,*pthread_cond_*,*pthread_mutex_*,*pthread_rwlock_*,"
    "*pthread_*join*,*pthread_barrier_wait,*lll_lock*,*nanosleep*,sleep,usleep,"
    "pause,sem_*wait*,*syscall*,epoll_*wait*,poll,ppoll,select,pselect,"
    "__poll,__select,accept,accept4,connect,read,readv,pread*,recv,recvfrom,"
    "recvm*msg,__read,__libc_read,__libc_recv*,write,writev,pwrite*,send,"
    "sendto,sendm*msg,sendfile*,fsync,fdatasync,flock,wait,wait4,waitid,"
    "waitpid,sigsuspend,sig*wait*,cnd_*wait,mtx_*lock";

constexpr std::string_view kNativeRuntime =
    "__*,_IO_*,std::*,core::*,alloc::*,absl::*,runtime.*,internal/*,sync.*,"
    "fread*,fgets*,fgetc,getc,getchar,getline,getdelim,fwrite*,fflush,system";

CodeKind KindOf(const Profile& profile, const Profile::Frame& frame) {
  using enum CodeKind;
  if (frame.kind == Profile::FrameKind::kKernel) return kRuntime;
  const Profile::Method& method = profile.methods[frame.method];
  const std::string name = ShortFullName(profile, method);
  if (method.class_name != 0) {
    if (MatchesAnyGlob(kJavaBlocking, name)) return kBlocking;
    if (MatchesAnyGlob(kJdk, name)) return kRuntime;
    return MatchesAnyGlob(kLibraries, name) ? kLibrary : kApplication;
  }
  if (MatchesAnyGlob(kNoNames, name)) return kUnnamed;
  if (MatchesAnyGlob(kFirstFrames, name)) return kThreadStart;
  if (MatchesAnyGlob(kNativeBlocking, name)) return kBlocking;
  return MatchesAnyGlob(kNativeRuntime, name) ? kRuntime : kApplication;
}

}  // namespace

std::string ShortFullName(const Profile& profile,
                          const Profile::Method& method) {
  constexpr size_t kMaxBytes = 256;
  std::string name = profile.names[method.class_name].substr(0, kMaxBytes);
  if (!name.empty()) name += '.';
  return name.append(profile.names[method.name], 0, kMaxBytes);
}

CodeKind CodeKinds::Of(uint32_t frame) {
  if (frame >= by_frame_.size()) by_frame_.resize(frame + 1);
  std::optional<CodeKind>& kind = by_frame_[frame];
  if (!kind) kind = KindOf(profile_, profile_.frames[frame]);
  return *kind;
}

std::optional<WaitSite> CodeKinds::SiteOf(const Profile::Stack& stack) {
  const std::vector<uint32_t>& frames = stack.frames;
  if (frames.empty()) return std::nullopt;
  // The native frames under a managed one are its runtime's.
  const bool is_managed = std::ranges::any_of(
      frames, [&](uint32_t frame) { return IsManaged(frame); });
  const auto first_from = [&](CodeKind least) {
    return std::ranges::find_if(frames, [&](uint32_t frame) {
      return IsManaged(frame) == is_managed && Of(frame) >= least;
    });
  };
  auto site = first_from(CodeKind::kLibrary);
  if (site == frames.end() && is_managed) site = first_from(CodeKind::kRuntime);
  if (site == frames.end()) {
    // A stripped program: take the caller of the first function with a name.
    site = first_from(CodeKind::kBlocking);
    if (site == frames.end())
      return WaitSite{profile_.frames[frames[0]].method};
    if (site + 1 != frames.end()) ++site;
  }
  WaitSite result{profile_.frames[*site].method};
  for (auto callee = site; callee != frames.begin() && !result.call;) {
    if (Of(*--callee) != CodeKind::kUnnamed)
      result.call = profile_.frames[*callee].method;
  }
  if (const auto caller = first_from(CodeKind::kApplication);
      caller != frames.end() && caller != site) {
    result.caller = profile_.frames[*caller].method;
  }
  return result;
}

}  // namespace jfrw::profile
