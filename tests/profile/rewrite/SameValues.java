import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Objects;
import jdk.jfr.EventType;
import jdk.jfr.Timespan;
import jdk.jfr.Timestamp;
import jdk.jfr.ValueDescriptor;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedObject;
import jdk.jfr.consumer.RecordingFile;

/**
 * {@code SameValues TOLERANCE_NANOS OUTPUT INPUT...} checks with the JDK's parser that the output
 * has the inputs' events in order, with every value at any depth, and prints how many. Of several
 * inputs it leaves the settings out, since a merge drops some.
 */
public final class SameValues {
  private record Pair(RecordedObject given, RecordedObject written) {}

  private enum Kind { PLAIN, TIME, SPAN }

  private final long tolerance;
  private final boolean skipsSettings;
  private final Deque<Pair> waiting = new ArrayDeque<>();
  private final Map<Object, Object> compared = new IdentityHashMap<>();
  private final Map<ValueDescriptor, Kind> kinds = new IdentityHashMap<>();

  private SameValues(long tolerance, boolean skipsSettings) {
    this.tolerance = tolerance;
    this.skipsSettings = skipsSettings;
  }

  public static void main(String[] args) throws IOException {
    SameValues check = new SameValues(Long.parseLong(args[0]), args.length > 3);
    long count = 0;
    try (RecordingFile output = new RecordingFile(Path.of(args[1]))) {
      for (int i = 2; i < args.length; i++) {
        try (RecordingFile input = new RecordingFile(Path.of(args[i]))) {
          count += check.compareEvents(input, output);
        }
      }
      require(check.next(output) == null, "the output has more events");
    }
    System.out.println("events=" + count);
  }

  private long compareEvents(RecordingFile input, RecordingFile output) throws IOException {
    Map<Long, String> givenNames = typeNames(input);
    Map<Long, String> writtenNames = typeNames(output);
    long count = 0;
    for (RecordedEvent given; (given = next(input)) != null; count++) {
      RecordedEvent written = next(output);
      String type = given.getEventType().getName();
      require(written != null && written.getEventType().getName().equals(type), "lacks " + type);
      if (isSetting(given)) {
        require(givenNames.get(given.getLong("id")).equals(writtenNames.get(written.getLong("id"))),
                "a setting is of another type");
      }
      waiting.push(new Pair(given, written));
      while (!waiting.isEmpty()) {
        compareFields(type, waiting.pop());
      }
    }
    return count;
  }

  private RecordedEvent next(RecordingFile file) throws IOException {
    while (file.hasMoreEvents()) {
      RecordedEvent event = file.readEvent();
      if (!skipsSettings || !isSetting(event)) {
        return event;
      }
    }
    return null;
  }

  private void compareFields(String type, Pair pair) {
    for (ValueDescriptor field : pair.given.getFields()) {
      String name = field.getName();
      String place = type + ": " + name;
      Kind kind = kinds.computeIfAbsent(field, SameValues::kindOf);
      if (kind != Kind.PLAIN && isSpecial(pair.given.getLong(name))) {
        compare(place, pair.given.getLong(name), pair.written.getLong(name));
      } else if (kind == Kind.TIME) {
        requireNear(place,
                    Duration.between(pair.given.getInstant(name), pair.written.getInstant(name)),
                    tolerance);
      } else if (kind == Kind.SPAN) {
        requireNear(place, pair.given.getDuration(name).minus(pair.written.getDuration(name)), 2);
      } else if (!isSetting(pair.given) || !name.equals("id")) {
        compare(place, pair.given.getValue(name), pair.written.getValue(name));
      }
    }
  }

  private void compare(String place, Object given, Object written) {
    if (given instanceof RecordedObject a && written instanceof RecordedObject b) {
      if (compared.put(a, b) != b) {
        waiting.push(new Pair(a, b));
      }
    } else if (given instanceof Object[] a && written instanceof Object[] b) {
      require(a.length == b.length, place + " has another length");
      for (int i = 0; i < a.length; i++) {
        compare(place, a[i], b[i]);
      }
    } else if (!Objects.equals(given, written) && !isWidened(given, written)
               && !isFullName(place, given, written)) {
      throw new AssertionError(place + " is " + written + " instead of " + given);
    }
  }

  // A thread that was first known by the kernel's 15-byte name gets its whole one.
  private static boolean isFullName(String place, Object given, Object written) {
    return place.endsWith("osName") && given instanceof String cut && cut.length() == 15
        && written instanceof String whole && whole.startsWith(cut);
  }

  private static boolean isSpecial(long time) {
    return time == Long.MIN_VALUE || time == Long.MAX_VALUE;
  }

  private static boolean isWidened(Object given, Object written) {
    return given instanceof Number a && written instanceof Long b && a.longValue() == b;
  }

  private static Kind kindOf(ValueDescriptor field) {
    if (field.getAnnotation(Timestamp.class) != null) {
      return Kind.TIME;
    }
    return field.getAnnotation(Timespan.class) != null ? Kind.SPAN : Kind.PLAIN;
  }

  private static boolean isSetting(RecordedObject object) {
    return object instanceof RecordedEvent event
        && event.getEventType().getName().equals("jdk.ActiveSetting");
  }

  private static Map<Long, String> typeNames(RecordingFile file) throws IOException {
    Map<Long, String> names = new HashMap<>();
    for (EventType type : file.readEventTypes()) {
      names.put(type.getId(), type.getName());
    }
    return names;
  }

  private static void requireNear(String place, Duration error, long nanos) {
    require(error.abs().compareTo(Duration.ofNanos(nanos)) <= 0, place + " is off by " + error);
  }

  private static void require(boolean holds, String problem) {
    if (!holds) {
      throw new AssertionError(problem);
    }
  }
}
