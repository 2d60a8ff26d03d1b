package jfrw.readers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Writes what a parser saw, for tests/support/dump.cc. A record is a tag byte and big-endian
 * values; a string is a byte count and UTF-8. Names, threads and stacks are each written once and
 * then referred to by their position among their kind.
 */
final class Dump implements AutoCloseable {
  /** In place of a thread or stack. */
  static final int NONE = -1;

  record Frame(String className, String method, String descriptor, String type, int line, int bci,
               boolean hidden) {}

  record Stack(List<Frame> frames, boolean truncated) {}

  record ThreadInfo(String osName, String javaName, long osId, long javaId, boolean virtual) {}

  private final Path path;
  private final DataOutputStream out;
  private final Map<String, Integer> names = new HashMap<>();
  private final Map<ThreadInfo, Integer> threads = new HashMap<>();
  private final Map<Stack, Integer> stacks = new HashMap<>();

  // Parsers share one object among the events that use a constant, so it is converted once.
  private final Map<Object, Integer> converted = new IdentityHashMap<>();

  Dump(Path path) throws IOException {
    this.path = path;
    out = new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(path), 1 << 16));
  }

  /** Returns a path for a job's own file, in a folder that the caller removes. */
  Path scratchFile(String suffix) {
    return Path.of(path + suffix);
  }

  /** Returns the reference for a parser's thread object, which may be null. */
  <T> int thread(T source, Function<T, ThreadInfo> convert) throws IOException {
    if (source == null) {
      return NONE;
    }
    if (!converted.containsKey(source)) {
      ThreadInfo thread = convert.apply(source);
      if (threads.putIfAbsent(thread, threads.size()) == null) {
        out.writeByte('T');
        writeString(thread.osName());
        writeString(thread.javaName());
        out.writeLong(thread.osId());
        out.writeLong(thread.javaId());
        out.writeBoolean(thread.virtual());
      }
      converted.put(source, threads.get(thread));
    }
    return converted.get(source);
  }

  /** Returns the reference for a parser's stack object, which may be null. */
  <T> int stack(T source, Function<T, Stack> convert) throws IOException {
    if (source == null) {
      return NONE;
    }
    if (!converted.containsKey(source)) {
      Stack stack = convert.apply(source);
      if (stacks.putIfAbsent(stack, stacks.size()) == null) {
        writeStack(stack);
      }
      converted.put(source, stacks.get(stack));
    }
    return converted.get(source);
  }

  void event(String type, long startNanos, long durationNanos, int thread, int stack,
             Map<String, String> fields) throws IOException {
    define(type);
    for (String name : fields.keySet()) {
      define(name);
    }
    out.writeByte('E');
    out.writeInt(names.get(type));
    out.writeLong(startNanos);
    out.writeLong(durationNanos);
    out.writeInt(thread);
    out.writeInt(stack);
    out.writeInt(fields.size());
    for (Map.Entry<String, String> field : fields.entrySet()) {
      out.writeInt(names.get(field.getKey()));
      writeString(field.getValue());
    }
  }

  /** Writes a result that is not an event, such as a count, as an event with only fields. */
  void row(String name, Map<String, String> fields) throws IOException {
    event(name, 0, 0, NONE, NONE, fields);
  }

  void endRecording() throws IOException {
    out.writeByte('Z');
    converted.clear();
  }

  @Override
  public void close() throws IOException {
    out.close();
  }

  private void define(String name) throws IOException {
    if (names.putIfAbsent(name, names.size()) == null) {
      out.writeByte('N');
      writeString(name);
    }
  }

  private void writeStack(Stack stack) throws IOException {
    out.writeByte('S');
    out.writeBoolean(stack.truncated());
    out.writeInt(stack.frames().size());
    for (Frame frame : stack.frames()) {
      writeString(frame.className());
      writeString(frame.method());
      writeString(frame.descriptor());
      writeString(frame.type());
      out.writeInt(frame.line());
      out.writeInt(frame.bci());
      out.writeBoolean(frame.hidden());
    }
  }

  private void writeString(String text) throws IOException {
    byte[] bytes = (text == null ? "<null>" : text).getBytes(UTF_8);
    out.writeInt(bytes.length);
    out.write(bytes);
  }
}
