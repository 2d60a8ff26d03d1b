#include "session/refusals.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace jfrw::session {
namespace {

struct Refusal {
  std::string_view names;   // With spaces between them, and without dashes.
  std::string_view advice;  // Braces hold a list of our own options.
};

// The command looks here last, so it never shows the row of a flag that it
// hands to `jfrw flame`.
constexpr Refusal kRefusals[] = {
    // Actions.
    {"collect", "use jfrw record"},
    {"resume",
     "use start for a new recording, and join the two with jfrw merge"},
    {"list check",
     "the events are cpu, cpu-clock, wall, lock, alloc and nativemem, and "
     "start says why "
     "if a JVM cannot give one"},
    {"meminfo metrics",
     "use status for the counts, and {memlimit=SIZE} to bound the memory"},
    {"version", "run jfrw --version"},
    {"load", "use the JDK's jcmd PID JVMTI.agent_load"},
    {"jcmd", "use the JDK's jcmd"},
    {"threaddump", "use the JDK's jcmd PID Thread.print"},
    {"dumpheap", "use the JDK's jcmd PID GC.heap_dump FILE"},
    {"inspectheap",
     "use the JDK's jcmd PID GC.class_histogram, or record with {live}"},

    // Output formats.
    {"flamegraph html",
     "the agent writes only recordings; draw one with jfrw flame app.jfr -o "
     "app.html, or use jfrw record -f app.html"},
    {"collapsed folded",
     "the agent writes only recordings; convert one with jfrw flame app.jfr "
     "-o app.collapsed, or use jfrw record -o collapsed"},
    {"flat summary", "jfrw report app.jfr lists a recording's hot methods"},
    {"traces",
     "jfrw flame app.jfr --collapsed -o - lists a recording's stacks"},
    {"tree",
     "use a flame graph, or jfrw report app.jfr --callers METHOD for one "
     "method's callers"},
    {"otlp",
     "the agent writes only recordings; convert one with jfrw export app.jfr "
     "-o app.otlp"},

    // The picture.
    {"threads",
     "a recording always has each sample's thread; jfrw flame --threads draws "
     "them apart"},
    {"title", "the agent writes only recordings; use jfrw flame --title"},
    {"minwidth", "the agent writes only recordings; use jfrw flame --minwidth"},
    {"reverse", "the agent writes only recordings; use jfrw flame --reverse"},
    {"include", "a recording keeps every stack; choose with jfrw flame -I"},
    {"exclude", "a recording keeps every stack; choose with jfrw flame -X"},
    {"filter ithread xthread",
     "a recording keeps every thread; choose with jfrw flame --thread GLOB"},
    {"inverted",
     "leave it out; to merge stacks from their leaves, use jfrw flame "
     "--reverse"},
    {"width height", "leave it out, since the page fits its window"},
    {"total samples",
     "leave it out, since a graph weighs CPU in samples, waits in time and "
     "memory in bytes; jfrw report has the counts too"},
    {"simple dot norm ann",
     "leave it out, since frames have one style, as in java.util.HashMap.get; "
     "for another, give the recording to async-profiler's jfrconv"},
    {"sig",
     "a recording has the signatures, which the JDK's jfr print shows; jfrw "
     "flame --lines tells overloads apart"},
    {"lib",
     "a recording has each native frame's library, which the JDK's jfr print "
     "shows"},
    {"sched",
     "use jfrw flame --threads to group by thread, or jfrw merge --perf for "
     "the scheduler's delays"},

    // What is recorded.
    {"loop",
     "use {repository=DIR,maxage=1h} to record continuously, and jfrw dump "
     "--last 5min or jfrw cut to take a part"},
    {"all",
     "use {event=cpu,wall,lock,live}, and {nativemem} if the program has "
     "libjfrw_malloc.so preloaded"},
    {"nativelock",
     "{lock} records the pthread locks of a native program; in a JVM, {wall} "
     "shows those waits"},
    {"trace",
     "methods are not instrumented; record with {wall}, and see a method's "
     "time with jfrw flame -I METHOD. To keep one request, use jfrw flame "
     "--trace ID"},
    {"begin end nostop",
     "record throughout, and choose with jfrw flame -I FUNCTION, or --from T "
     "--to T"},
    {"ttsp",
     "use {jfrsync=+jdk.SafepointBegin} for the time that each safepoint took "
     "to reach"},
    {"proc",
     "use {jfrsync}, which lists the machine's processes and its CPU load"},
    {"nofree",
     "leave it out, since only sampled blocks' releases are written; "
     "{nativemem=4m} writes fewer"},
    {"tlab",
     "leave it out; {alloc} samples through JVMTI, on JDK 11 and later"},
    {"ratelimit",
     "use a longer interval, as in {interval=50ms}, {lock=1ms} or {alloc=4m}"},
    {"jfropts",
     "leave it out, since events wait in memory; {flush=10s} writes less "
     "often"},
    {"nobatch",
     "leave it out; jfrw report and jfrw flame count a batch's samples"},
    {"features safemode",
     "leave it out, since there is one stack walker; {cstack=no} drops its "
     "native frames"},
    {"mcache", "leave it out; {memlimit=SIZE} bounds every cache"},

    // perf events and attaching.
    {"alluser fdtransfer",
     "leave it out, since CPU timers need no access to perf events"},
    {"allkernel targetcpu recordcpu",
     "{event=cpu-clock} adds kernel frames to all samples; for more, use perf "
     "record, for which {perfmap} names the "
     "Java frames"},
    {"libpath",
     "leave it out, since jfrw copies its own agent into a container"},
};

std::string Spell(std::string_view options, Spelling spelling) {
  if (spelling == Spelling::kOption) return std::string(options);
  return "--" + absl::StrReplaceAll(options, {{",", " --"}, {"=", " "}});
}

std::string Render(std::string_view advice, Spelling spelling) {
  std::string text;
  bool in_braces = false;
  for (const std::string_view part :
       absl::StrSplit(advice, absl::ByAnyChar("{}"))) {
    text += in_braces ? Spell(part, spelling) : std::string(part);
    in_braces = !in_braces;
  }
  return text;
}

}  // namespace

std::optional<std::string> AdviceFor(std::string_view name, Spelling spelling) {
  std::string wanted = absl::AsciiStrToLower(name);
  std::erase(wanted, '-');
  for (const Refusal& refusal : kRefusals) {
    for (const std::string_view each : absl::StrSplit(refusal.names, ' ')) {
      if (each == wanted) return Render(refusal.advice, spelling);
    }
  }
  return std::nullopt;
}

}  // namespace jfrw::session
