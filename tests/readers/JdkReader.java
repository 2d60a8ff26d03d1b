package jfrw.readers;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import jdk.jfr.Unsigned;
import jdk.jfr.ValueDescriptor;
import jdk.jfr.consumer.RecordedClass;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordedMethod;
import jdk.jfr.consumer.RecordedObject;
import jdk.jfr.consumer.RecordedStackTrace;
import jdk.jfr.consumer.RecordedThread;
import jdk.jfr.consumer.RecordingFile;

/** Reads a recording with the running JDK's {@code jdk.jfr.consumer}. */
final class JdkReader {
  // Constants can refer to each other in a circle.
  private static final int MAX_NESTING = 3;

  // getAnnotation() builds a proxy on each call.
  private static final Map<ValueDescriptor, Boolean> UNSIGNED = new IdentityHashMap<>();

  private JdkReader() {}

  static void read(Path recording, Dump dump) throws IOException {
    try (RecordingFile file = new RecordingFile(recording)) {
      while (file.hasMoreEvents()) {
        write(file.readEvent(), dump);
      }
    }
  }

  private static void write(RecordedEvent event, Dump dump) throws IOException {
    int thread = Dump.NONE;
    int stack = Dump.NONE;
    Map<String, String> fields = new HashMap<>();
    for (ValueDescriptor field : event.getFields()) {
      String name = field.getName();
      if (name.equals("eventThread") || name.equals("sampledThread")) {
        thread = dump.thread(event.getThread(name), JdkReader::convertThread);
      } else if (name.equals("stackTrace")) {
        stack = dump.stack(event.getStackTrace(), JdkReader::convertStack);
      } else {
        fields.put(name, fieldText(event, field, 0));
      }
    }
    dump.event(event.getEventType().getName(),
               ChronoUnit.NANOS.between(Instant.EPOCH, event.getStartTime()),
               event.getDuration().toNanos(), thread, stack, fields);
  }

  private static Dump.ThreadInfo convertThread(RecordedThread thread) {
    // The getters turn some zero ids into -1; the fields are as written.
    return new Dump.ThreadInfo(thread.getOSName(), thread.getJavaName(),
                               thread.getLong("osThreadId"), thread.getLong("javaThreadId"),
                               thread.hasField("virtual") && thread.getBoolean("virtual"));
  }

  private static Dump.Stack convertStack(RecordedStackTrace stack) {
    List<Dump.Frame> frames = new ArrayList<>();
    for (RecordedFrame frame : stack.getFrames()) {
      RecordedMethod method = frame.getMethod();
      frames.add(new Dump.Frame(method.getType().getName(), method.getName(),
                                method.getDescriptor(), frame.getType(), frame.getLineNumber(),
                                frame.getBytecodeIndex(), method.isHidden()));
    }
    return new Dump.Stack(frames, stack.isTruncated());
  }

  private static String fieldText(RecordedObject owner, ValueDescriptor field, int depth) {
    Object value = owner.getValue(field.getName());
    if (value instanceof Number && isUnsigned(field)) {
      return Long.toUnsignedString(owner.getLong(field.getName()));
    }
    return text(value, depth);
  }

  private static boolean isUnsigned(ValueDescriptor field) {
    return UNSIGNED.computeIfAbsent(field, f -> f.getAnnotation(Unsigned.class) != null);
  }

  private static String text(Object value, int depth) {
    if (value instanceof RecordedThread thread) {
      return thread.getJavaThreadId() > 0 ? thread.getJavaName() : thread.getOSName();
    }
    if (value instanceof RecordedClass type) {
      return type.getName();
    }
    if (value instanceof RecordedObject struct) {
      if (depth >= MAX_NESTING) {
        return "{...}";
      }
      StringJoiner members = new StringJoiner(", ", "{", "}");
      for (ValueDescriptor field : struct.getFields()) {
        members.add(field.getName() + "=" + fieldText(struct, field, depth + 1));
      }
      return members.toString();
    }
    if (value instanceof Object[] array) {
      StringJoiner elements = new StringJoiner(", ", "[", "]");
      for (Object element : array) {
        elements.add(text(element, depth + 1));
      }
      return elements.toString();
    }
    return value == null ? null : value.toString();
  }
}
