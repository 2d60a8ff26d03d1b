import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import jdk.jfr.AnnotationElement;
import jdk.jfr.BooleanFlag;
import jdk.jfr.EventType;
import jdk.jfr.FlightRecorder;
import jdk.jfr.TransitionTo;
import jdk.jfr.ValueDescriptor;

/**
 * Prints jfr_format/jdk_types.inc for the JDK that runs it: names, types, units and categories, but
 * no labels or descriptions. standard_events.cc describes the syntax.
 */
public final class JdkTypes {
  // What the recorder and the samplers write.
  private static final Set<String> OWN =
      Set.of("ActiveRecording", "ActiveSetting", "CPULoad", "CPUTimeSample", "CPUTimeSamplesLost",
             "DataLoss", "ExecutionSample", "JVMInformation", "JavaMonitorEnter", "JavaMonitorWait",
             "NativeMethodSample", "ObjectAllocationSample", "OldObjectSample", "ThreadCPULoad",
             "ThreadEnd", "ThreadPark", "ThreadStart");

  private static final Map<String, String> KINDS = Map.ofEntries(
      Map.entry("boolean", "bool"), Map.entry("byte", "int8"), Map.entry("short", "int16"),
      Map.entry("int", "int32"), Map.entry("long", "int64"), Map.entry("char", "char"),
      Map.entry("float", "float"), Map.entry("double", "double"),
      Map.entry("java.lang.String", "string"), Map.entry("java.lang.Class", "class"),
      Map.entry("java.lang.Thread", "thread"), Map.entry("jdk.types.ThreadState", "state"),
      Map.entry("jdk.types.StackTrace", "stack"));

  // By a field's content types, in the order of their names.
  private static final Map<String, String> UNITS = Map.ofEntries(
      Map.entry("DataAmount[BYTES]", "bytes"), Map.entry("DataAmount[BITS]", "bits"),
      Map.entry("DataAmount[BYTES]Frequency[]", "bytes/s"),
      Map.entry("DataAmount[BITS]Frequency[]", "bits/s"), Map.entry("Frequency[]", "Hz"),
      Map.entry("Timespan[NANOSECONDS]", "ns"), Map.entry("Timespan[MICROSECONDS]", "us"),
      Map.entry("Timespan[MILLISECONDS]", "ms"), Map.entry("Timespan[SECONDS]", "s"),
      Map.entry("Timespan[TICKS]", "ticks"), Map.entry("Timestamp[TICKS]", "time"),
      Map.entry("Timestamp[MILLISECONDS_SINCE_EPOCH]", "epoch"),
      Map.entry("MemoryAddress[]", "address"), Map.entry("Percentage[]", "fraction"));
  private static final String CONTENT_TYPES =
      "jdk.jfr.(DataAmount|Frequency|Timespan|Timestamp|MemoryAddress|Percentage)";
  private static final String MARKERS = "jdk.types..*|jdk.jfr.(Experimental|Contextual|Transition.*"
      + "|Relational|ContentType|BooleanFlag)";

  // The text of each type that has been printed or is about to be.
  private final Map<String, String> entries = new TreeMap<>();
  private final Set<String> printed = new TreeSet<>();

  private JdkTypes() {}

  public static void main(String[] args) throws ReflectiveOperationException {
    List<EventType> events = new ArrayList<>(FlightRecorder.getFlightRecorder().getEventTypes());
    events.sort(Comparator.comparing(EventType::getName));
    System.out.println("// Written by tools/jdk_types/generate, from JDK "
                       + Runtime.version().feature() + ".");
    JdkTypes table = new JdkTypes();
    for (EventType event : events) {
      if (isOwn(event)) {
        table.addEvent(event);
      }
    }
    table.print("kOwnJdkTypes");
    for (EventType event : events) {
      table.addEvent(event);
    }
    for (Class<? extends Annotation> unused : List.of(BooleanFlag.class, TransitionTo.class)) {
      table.markers(List.of(new AnnotationElement(unused)));
    }
    table.print("kOtherJdkTypes");
  }

  private static boolean isOwn(EventType event) {
    return OWN.contains(event.getName().substring("jdk.".length()));
  }

  private void print(String constant) {
    System.out.print("\ninline constexpr char " + constant + "[] = R\"(\n");
    entries.forEach((name, text) -> System.out.print(printed.add(name) ? text : ""));
    System.out.print(")\";\n");
  }

  private void addEvent(EventType event) throws ReflectiveOperationException {
    List<ValueDescriptor> fields = event.getFields();
    // Mission Control hides experimental events by default, and must show our samples.
    String markers = isOwn(event) ? "" : markers(event.getAnnotationElements());
    entries.put(event.getName(),
                event.getName() + " event" + markers + " :"
                    + String.join(":", event.getCategoryNames()) + "\n"
                    + fieldLines(fields.subList(1, fields.size())));
  }

  private String fieldLines(List<ValueDescriptor> fields) throws ReflectiveOperationException {
    StringBuilder lines = new StringBuilder();
    for (ValueDescriptor field : fields) {
      List<AnnotationElement> annotations = field.getAnnotationElements();
      lines.append(" " + field.getName() + " " + kind(field) + unit(annotations)
                   + markers(annotations) + "\n");
    }
    return lines.toString();
  }

  private String kind(ValueDescriptor field) throws ReflectiveOperationException {
    if (field.isArray()) {
      throw new IllegalStateException("the table has no syntax for the array " + field.getName());
    }
    switch (field.getName()) {
      case "duration":
        return "duration";
      case "eventThread", "sampledThread":
        return "committer";
      default:
        break;
    }
    // The public methods show a type of one field as that field, and hide what is pooled.
    Object type = call(field, "getType");
    String name = (String) call(type, "getName");
    if (KINDS.containsKey(name)) {
      boolean unsigned = field.getAnnotationElements().stream().anyMatch(
          each -> each.getTypeName().equals("jdk.jfr.Unsigned"));
      return (unsigned ? "u" : "") + KINDS.get(name);
    }
    if (entries.putIfAbsent(name, "") == null) {
      List<ValueDescriptor> members = new ArrayList<>();
      for (Object member : (List<?>) call(type, "getFields")) {
        members.add((ValueDescriptor) member);
      }
      entries.put(name, name + " value\n" + fieldLines(members));
    }
    return ((Boolean) call(field, "isConstantPool") ? "*" : "=") + name;
  }

  private static String unit(List<AnnotationElement> annotations) {
    Set<String> content = new TreeSet<>();
    for (AnnotationElement each : annotations) {
      if (each.getTypeName().matches(CONTENT_TYPES)) {
        content.add(each.getTypeName().substring("jdk.jfr.".length()) + each.getValues());
      }
    }
    String key = String.join("", content);
    if (!key.isEmpty() && !UNITS.containsKey(key)) {
      throw new IllegalStateException("no unit stands for " + key);
    }
    return key.isEmpty() ? "" : " " + UNITS.get(key);
  }

  private String markers(List<AnnotationElement> annotations) {
    Set<String> words = new TreeSet<>();
    for (AnnotationElement each : annotations) {
      String name = each.getTypeName();
      if (name.matches(MARKERS)) {
        words.add(" @" + name);
        if (entries.putIfAbsent(name, "") == null) {
          entries.put(name, name + " annotation" + markers(each.getAnnotationElements()) + "\n");
        }
      }
    }
    return String.join("", words);
  }

  private static Object call(Object target, String name) throws ReflectiveOperationException {
    for (Class<?> type = target.getClass(); type != null; type = type.getSuperclass()) {
      for (Method method : type.getDeclaredMethods()) {
        if (method.getName().equals(name) && method.getParameterCount() == 0) {
          method.setAccessible(true);
          return method.invoke(target);
        }
      }
    }
    throw new NoSuchMethodException(name);
  }
}
