import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.openjdk.jmc.flightrecorder.rules.IRule;
import org.openjdk.jmc.flightrecorder.rules.RuleRegistry;

/**
 * Prints the table rows of docs/reader-needs.md, from Mission Control's rules and the JDK's views.
 */
public final class Needs {
  // The page that shows the results of each topic's rules.
  private static final Map<String, String> PAGES = Map.ofEntries(
      Map.entry("agent_information", "Agents"), Map.entry("classloading", "Class Loading"),
      Map.entry("code_cache", "Code Cache"), Map.entry("compilations", "Compilations"),
      Map.entry("environment_variables", "Environment Variables"),
      Map.entry("exceptions", "Exceptions"), Map.entry("file_io", "File I/O"),
      Map.entry("garbage_collection", "Garbage Collections"),
      Map.entry("gc_configuration", "GC Configuration"), Map.entry("gc_summary", "GC Summary"),
      Map.entry("heap", "Memory"), Map.entry("java_application", "Java Application"),
      Map.entry("jvm_information", "JVM Internals"), Map.entry("lock_instances", "Lock Instances"),
      Map.entry("memoryleak", "Live Objects"), Map.entry("method_profiling", "Method Profiling"),
      Map.entry("native_library", "Native Libraries"), Map.entry("processes", "Processes"),
      Map.entry("recording", "Recording"), Map.entry("socket_io", "Socket I/O"),
      Map.entry("system_information", "Environment"),
      Map.entry("system_properties", "System Properties"), Map.entry("threads", "Threads"),
      Map.entry("thread_dumps", "Thread Dumps"), Map.entry("tlab", "TLAB Allocations"),
      Map.entry("vm_operations", "VM Operations"));
  private static final Pattern VIEW =
      Pattern.compile("(?ms)^\\[\\w+\\.([\\w-]+)\\].*?FROM\\s+(.*?)(WHERE|GROUP|ORDER|\")");

  private Needs() {}

  public static void main(String[] args) throws Exception {
    Map<String, Set<String>> byPage = new TreeMap<>();
    for (IRule rule : RuleRegistry.getRules()) {
      for (String type : rule.getRequiredEvents().keySet()) {
        if (PAGES.containsKey(rule.getTopic())) {
          byPage.computeIfAbsent(PAGES.get(rule.getTopic()), page -> new TreeSet<>())
              .add(code(type));
        }
      }
    }
    byPage.forEach((page, types) -> row(page, String.join(", ", types)));

    String views =
        Files.readString(Path.of(URI.create("jrt:/jdk.jfr/jdk/jfr/internal/query/view.ini")));
    Map<String, Set<String>> byTypes = new TreeMap<>();
    for (Matcher view = VIEW.matcher(views); view.find();) {
      Set<String> types = new TreeSet<>();
      for (String source : view.group(2).split(",")) {
        types.add(code(source.strip().split("\\s")[0]));
      }
      byTypes.computeIfAbsent(String.join(", ", types), key -> new TreeSet<>())
          .add(code(view.group(1)));
    }
    Map<String, String> byViews = new TreeMap<>();
    byTypes.forEach((types, names) -> byViews.put(String.join(", ", names), types));
    byViews.forEach(Needs::row);
  }

  private static String code(String name) {
    return name.equals("*") ? "Any" : "`" + name.replaceFirst("^jdk\\.", "") + "`";
  }

  private static void row(String reader, String types) {
    System.out.println("| " + reader + " | " + types + " |");
  }
}
