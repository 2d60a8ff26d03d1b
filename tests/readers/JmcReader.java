package jfrw.readers;

import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.openjdk.jmc.common.IMCFrame;
import org.openjdk.jmc.common.IMCMethod;
import org.openjdk.jmc.common.IMCStackTrace;
import org.openjdk.jmc.common.IMCThread;
import org.openjdk.jmc.common.IMCType;
import org.openjdk.jmc.common.item.IAccessorKey;
import org.openjdk.jmc.common.item.IItem;
import org.openjdk.jmc.common.item.IItemIterable;
import org.openjdk.jmc.common.item.IMemberAccessor;
import org.openjdk.jmc.common.item.IType;
import org.openjdk.jmc.common.unit.IQuantity;
import org.openjdk.jmc.common.unit.UnitLookup;
import org.openjdk.jmc.common.util.LabeledIdentifier;
import org.openjdk.jmc.flightrecorder.JfrAttributes;
import org.openjdk.jmc.flightrecorder.JfrLoaderToolkit;

/** Reads a recording with the parser of JDK Mission Control. Events come grouped by type. */
final class JmcReader {
  private JmcReader() {}

  static void read(Path recording, Dump dump) throws Exception {
    for (IItemIterable items : JfrLoaderToolkit.loadEvents(recording.toFile())) {
      writeAll(items, dump);
    }
  }

  private static void writeAll(IItemIterable items, Dump dump) throws IOException {
    IType<IItem> type = items.getType();
    var start = JfrAttributes.START_TIME.getAccessor(type);
    var duration = JfrAttributes.DURATION.getAccessor(type);
    var thread = JfrAttributes.EVENT_THREAD.getAccessor(type);
    var stack = JfrAttributes.EVENT_STACKTRACE.getAccessor(type);
    Map<String, IMemberAccessor<?, IItem>> others = new HashMap<>();
    for (IAccessorKey<?> key : type.getAccessorKeys().keySet()) {
      others.put(key.getIdentifier(), type.getAccessor(key));
    }
    others.keySet().removeAll(List.of("eventThread", "stackTrace", "(eventType)"));

    for (IItem item : items) {
      Map<String, String> fields = new HashMap<>();
      others.forEach((name, accessor) -> fields.put(name, text(accessor.getMember(item))));
      IQuantity time = member(start, item);
      if (time == null) {
        throw new IOException("JMC has no start time for " + type.getIdentifier());
      }
      IQuantity length = member(duration, item);
      dump.event(type.getIdentifier(), time.clampedLongValueIn(UnitLookup.EPOCH_NS),
                 length == null ? 0 : length.clampedLongValueIn(UnitLookup.NANOSECOND),
                 dump.thread(member(thread, item), JmcReader::convertThread),
                 dump.stack(member(stack, item), JmcReader::convertStack), fields);
    }
  }

  private static <T> T member(IMemberAccessor<T, IItem> accessor, IItem item) {
    return accessor == null ? null : accessor.getMember(item);
  }

  private static Dump.ThreadInfo convertThread(IMCThread thread) {
    return new Dump.ThreadInfo(threadField(thread, "osName"), threadField(thread, "javaName"),
                               Long.parseLong(threadField(thread, "osThreadId")),
                               Long.parseLong(threadField(thread, "javaThreadId")), false);
  }

  // IMCThread offers only one name and one id.
  private static String threadField(IMCThread thread, String name) {
    try {
      Field field = thread.getClass().getField(name);
      field.setAccessible(true);
      return text(field.get(thread));
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("JMC's thread class has changed", e);
    }
  }

  private static Dump.Stack convertStack(IMCStackTrace stack) {
    List<Dump.Frame> frames = new ArrayList<>();
    for (IMCFrame frame : stack.getFrames()) {
      IMCMethod method = frame.getMethod();
      frames.add(new Dump.Frame(method.getType().getFullName(), method.getMethodName(),
                                method.getFormalDescriptor(), frame.getType().getName(),
                                orMinusOne(frame.getFrameLineNumber()), orMinusOne(frame.getBCI()),
                                Boolean.TRUE.equals(method.isHidden())));
    }
    return new Dump.Stack(frames, stack.getTruncationState().isTruncated());
  }

  private static int orMinusOne(Integer value) {
    return value == null ? -1 : value;
  }

  private static String text(Object value) {
    if (value instanceof IQuantity quantity) {
      return quantity.numberValue().toString();
    }
    if (value instanceof IMCThread thread) {
      return thread.getThreadName();
    }
    if (value instanceof IMCType type) {
      return type.getFullName();
    }
    if (value instanceof LabeledIdentifier eventType) {
      return eventType.getInterfaceId();
    }
    return value == null ? null : value.toString();
  }
}
