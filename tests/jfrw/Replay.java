import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import jdk.jfr.EventType;
import jdk.jfr.Timespan;
import jdk.jfr.Timestamp;
import jdk.jfr.ValueDescriptor;
import jdk.jfr.consumer.RecordedClassLoader;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordedMethod;
import jdk.jfr.consumer.RecordedObject;
import jdk.jfr.consumer.RecordedThread;
import jdk.jfr.consumer.RecordingFile;

/**
 * {@code Replay LIBJFRW IN OUT} reads a recording with the JDK's parser, and commits its events by
 * name through the C ABI. The offsets are those of the structs in jfrw.h.
 */
@SuppressWarnings("restricted")
public final class Replay {
  private static final long INT = 1;
  private static final long REAL = 2;
  private static final long TEXT = 3;
  private static final long THREAD = 6;
  private static final long CONSTANT = 7;
  private static final long NAMED = 9;
  private static final long DISTINCT = 10;
  private static final long HAS_END = 2;
  private static final long TRUNCATED = 4;
  // Between flushes, so that the first one has the original's settings.
  private static final long HOUR = 3_600_000_000_000L;
  private static final Set<String> FILLED_IN =
      Set.of("startTime", "duration", "eventThread", "sampledThread", "stackTrace");
  private static final List<String> FRAME_TYPES =
      List.of("Interpreted", "JIT compiled", "Inlined", "Native");
  private static final List<String> STATES = List.of("", "STATE_DEFAULT", "STATE_RUNNABLE");

  private static final Arena ARENA = Arena.global();
  private static final Linker LINKER = Linker.nativeLinker();
  private static final MemorySegment ERROR = ARENA.allocate(512);
  private static final Map<String, MethodHandle> FUNCTIONS = new HashMap<>();
  private static final Map<String, Long> TEXTS = new ConcurrentHashMap<>();
  private static final Map<String, Long> EVENTS = new HashMap<>();
  private static final Map<Long, Long> THREADS = new HashMap<>();
  private static final Map<Long, Integer> METHOD_INDEXES = new HashMap<>();
  private static final List<RecordedMethod> METHODS = new CopyOnWriteArrayList<>();

  private static SymbolLookup library;
  private static long recorder;
  private static Instant origin;
  private static volatile long now;

  private Replay() {}

  public static void main(String[] args) throws Throwable {
    library = SymbolLookup.libraryLookup(Path.of(args[0]), ARENA);
    List<RecordedEvent> events = new ArrayList<>(RecordingFile.readAllEvents(Path.of(args[1])));
    events.sort(Comparator.comparing(RecordedEvent::getEndTime));
    origin = events.stream().map(RecordedEvent::getStartTime).min(Instant::compareTo).get();
    start(args[2]);
    Map<Long, String> names = new HashMap<>();
    try (RecordingFile file = new RecordingFile(Path.of(args[1]))) {
      for (EventType type : file.readEventTypes()) {
        names.put(type.getId(), type.getName());
        EVENTS.put(type.getName(), make("jfrw_declare_standard", recorder, text(type.getName())));
      }
    }
    for (RecordedEvent event : events) {
      if (event.getEventType().getName().equals("jdk.ActiveSetting")) {
        call("jfrw_set_setting", EVENTS.get(names.get(event.getLong("id"))),
             text(event.getString("name")), text(event.getString("value")), ERROR.address());
      }
    }
    int count = 0;
    for (RecordedEvent event : events) {
      now = ticks(event.getEndTime());
      // The recorder writes these itself.
      if (!event.getEventType().getName().startsWith("jdk.Active")) {
        commit(event);
      }
      if (++count % 200 == 0) {
        call("jfrw_flush", recorder, ERROR.address());
      }
    }
    call("jfrw_stop", recorder, ERROR.address());
  }

  private static void start(String path) throws Throwable {
    long clock = callback("readClock", FunctionDescriptor.of(JAVA_LONG, JAVA_LONG));
    long resolver =
        callback("resolve", FunctionDescriptor.ofVoid(JAVA_LONG, JAVA_LONG, JAVA_LONG, ADDRESS));
    recorder = make("jfrw_start",
                    words(120, 0, 0, 0, text(path), 0, 0, 0, 0, text("replay"), clock,
                          1_000_000_000, resolver, 0, HOUR));
  }

  private static void commit(RecordedEvent event) throws Throwable {
    long[] frames = {};
    long flags = HAS_END;
    if (event.getStackTrace() != null) {
      frames = event.getStackTrace()
                   .getFrames()
                   .stream()
                   .map(Replay::frame)
                   .flatMapToLong(Arrays::stream)
                   .toArray();
      flags |= event.getStackTrace().isTruncated() ? TRUNCATED : 0;
    }
    RecordedThread thread =
        event.hasField("sampledThread") ? event.getThread("sampledThread") : event.getThread();
    long options = words(56, flags, ticks(event.getEndTime()), words(frames), frames.length / 2, 0,
                         thread(thread));
    long[] fields = fields(event);
    call("jfrw_commit_named", EVENTS.get(event.getEventType().getName()),
         ticks(event.getStartTime()), options, fields[2], fields[1]);
  }

  // Each of these returns the three words of a jfrw_value.

  private static long[] fields(RecordedObject object) throws Throwable {
    List<long[]> named = new ArrayList<>();
    for (ValueDescriptor field : object.getFields()) {
      if (!(object instanceof RecordedEvent && FILLED_IN.contains(field.getName()))) {
        named.add(new long[] {text(field.getName())});
        named.add(value(object, field));
      }
    }
    return new long[] {NAMED, named.size() / 2,
                       words(named.stream().flatMapToLong(Arrays::stream).toArray())};
  }

  private static long[] value(RecordedObject owner, ValueDescriptor field) throws Throwable {
    String name = field.getName();
    Timespan span = field.getAnnotation(Timespan.class);
    Timestamp time = field.getAnnotation(Timestamp.class);
    return switch (owner.<Object>getValue(name)) {
      case Long none when none == Long.MIN_VALUE || none == Long.MAX_VALUE ->
        new long[] {INT, none, 0};
      case Long _ when span != null&& span.value().equals(Timespan.TICKS) ->
        new long[] {INT, owner.getDuration(name).toNanos(), 0};
      case Long _ when time != null&& time.value().equals(Timestamp.TICKS) ->
        new long[] {INT, ticks(owner.getInstant(name)), 0};
      case Float real -> new long[] {REAL, Double.doubleToLongBits(real), 0};
      case Double real -> new long[] {REAL, Double.doubleToLongBits(real), 0};
      case Number _ -> new long[] {INT, owner.getLong(name), 0};
      case Boolean truth -> new long[] {INT, truth ? 1 : 0, 0};
      case String state when name.equals("state") && STATES.contains(state) ->
        new long[] {INT, STATES.indexOf(state), 0};
      case String string -> new long[] {TEXT, 0, text(string)};
      case RecordedThread thread -> new long[] {THREAD, 0, thread(thread)};
      case RecordedClassLoader loader ->
        new long[] {DISTINCT, loader.getId(), words(fields(loader))};
      case RecordedObject object -> fields(object);
      case null, default ->
        new long[] {
          switch (field.getTypeName()) {
            case "java.lang.String" -> TEXT;
            case "java.lang.Thread" -> THREAD;
            default -> CONSTANT;
          }
          , 0, 0
        };
    };
  }

  private static long thread(RecordedThread thread) throws Throwable {
    if (thread != null && !THREADS.containsKey(thread.getId())) {
      String name = thread.getJavaName() != null ? thread.getJavaName() : thread.getOSName();
      String group = thread.getThreadGroup() == null ? null : thread.getThreadGroup().getName();
      THREADS.put(thread.getId(),
                  make("jfrw_thread_new",
                       words(48, text(name), text(group), thread.getLong("javaThreadId"),
                             thread.getLong("osThreadId"), thread.isVirtual() ? 1 : 0)));
    }
    return thread == null ? 0 : THREADS.get(thread.getId());
  }

  private static long[] frame(RecordedFrame frame) {
    RecordedMethod method = frame.getMethod();
    long key = method.getType().getId() << 32
        | (method.getName() + method.getDescriptor()).hashCode() & 0xFFFFFFFFL;
    if (METHOD_INDEXES.putIfAbsent(key, METHODS.size()) == null) {
      METHODS.add(method);
    }
    return new long[] {METHOD_INDEXES.get(key),
                       (long) FRAME_TYPES.indexOf(frame.getType()) << 48
                           | (frame.getBytecodeIndex() & 0xFFFFL) << 32
                           | frame.getLineNumber() & 0xFFFFFFFFL};
  }

  static void resolve(long context, long id, long detail, MemorySegment address) {
    RecordedMethod method = METHODS.get((int) id);
    MemorySegment info = address.reinterpret(56);
    info.set(JAVA_LONG, 8, text(method.getType().getString("name")));
    info.set(JAVA_LONG, 16, text(method.getName()));
    info.set(JAVA_LONG, 24, text(method.getDescriptor()));
    info.set(JAVA_INT, 32, (int) detail);
    info.set(JAVA_INT, 36, (int) (detail >> 32 & 0xFFFF));
    info.set(JAVA_INT, 40, (int) (detail >> 48));
    info.set(JAVA_INT, 44, method.getModifiers());
  }

  static long readClock(long context) {
    return now;
  }

  private static long ticks(Instant time) {
    return ChronoUnit.NANOS.between(origin, time);
  }

  private static long text(String text) {
    return text == null ? 0
                        : TEXTS.computeIfAbsent(text, each -> ARENA.allocateFrom(each).address());
  }

  private static long words(long... values) {
    return ARENA.allocateFrom(JAVA_LONG, values).address();
  }

  private static long callback(String name, FunctionDescriptor shape) throws Exception {
    MethodHandle method =
        MethodHandles.lookup().findStatic(Replay.class, name, shape.toMethodType());
    return LINKER.upcallStub(method, shape, ARENA).address();
  }

  // For a function that ends in a pointer to its result, and an error.
  private static long make(String name, long... arguments) throws Throwable {
    MemorySegment result = ARENA.allocate(JAVA_LONG);
    long[] all = Arrays.copyOf(arguments, arguments.length + 2);
    all[arguments.length] = result.address();
    all[arguments.length + 1] = ERROR.address();
    call(name, all);
    return result.get(JAVA_LONG, 0);
  }

  private static void call(String name, long... arguments) throws Throwable {
    MethodHandle function = FUNCTIONS.computeIfAbsent(name, _ -> {
      MemoryLayout[] layouts = new MemoryLayout[arguments.length];
      Arrays.fill(layouts, JAVA_LONG);
      return LINKER
          .downcallHandle(library.findOrThrow(name), FunctionDescriptor.of(JAVA_INT, layouts))
          .asSpreader(long[].class, arguments.length);
    });
    int result = (int) function.invokeExact(arguments);
    if (result != 0) {
      throw new IllegalStateException(name + " returned " + result + ": " + ERROR.getString(0));
    }
  }
}
