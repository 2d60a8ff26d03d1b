package jfrw.readers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedStackTrace;
import jdk.jfr.consumer.RecordingFile;

/**
 * Runs commands of the JDK's {@code jfr} tool in this JVM, which saves starting one for each.
 * Needs {@code --add-opens jdk.jfr/jdk.jfr.internal.tool=ALL-UNNAMED}.
 */
final class JfrTool {
  private static final String SAMPLE = "jdk.ExecutionSample";
  private static final Pattern SUMMARY_ROW = Pattern.compile("(?m)^ (\\S+) +(\\d+) +\\d+ *$");
  private static final Pattern VIEW_ROW = Pattern.compile("(?m)[\\d,]+ +[\\d.]+% *$");

  private JfrTool() {}

  static void print(Path recording) throws Exception {
    OutputStream discard = OutputStream.nullOutputStream();
    // A malformed frame throws only if it is printed.
    run(discard, "print", "--stack-depth", "2048", recording.toString());
    run(discard, "print", "--json", recording.toString());
  }

  /** Writes one row per event type, with its count. */
  static void summary(Path recording, Dump dump) throws Exception {
    for (Matcher row = SUMMARY_ROW.matcher(output("summary", recording.toString())); row.find();) {
      dump.row(row.group(1), Map.of("count", row.group(2)));
    }
  }

  /** Does nothing unless the recording declares samples. */
  static void viewHotMethods(Path recording) throws Exception {
    try (RecordingFile file = new RecordingFile(recording)) {
      if (file.readEventTypes().stream().noneMatch(type -> type.getName().equals(SAMPLE))) {
        return;
      }
    }
    // The view reports its failures as ordinary output.
    String view = output("view", "hot-methods", recording.toString());
    if (hasSampledFrame(recording) ? !VIEW_ROW.matcher(view).find() : view.contains("Can't find")) {
      throw new IOException("jfr view hot-methods shows no method:\n" + view);
    }
  }

  /** Writes the events of the scrubbed copy. */
  static void scrub(Path recording, Dump dump) throws Exception {
    Path copy = dump.scratchFile(".scrubbed.jfr");
    output("scrub", recording.toString(), copy.toString());
    JdkReader.read(copy, dump);
  }

  private static boolean hasSampledFrame(Path recording) throws IOException {
    try (RecordingFile file = new RecordingFile(recording)) {
      while (file.hasMoreEvents()) {
        RecordedEvent event = file.readEvent();
        RecordedStackTrace stack = event.getStackTrace();
        if (event.getEventType().getName().equals(SAMPLE) && stack != null
            && !stack.getFrames().isEmpty()) {
          return true;
        }
      }
    }
    return false;
  }

  private static String output(String name, String... args) throws Exception {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    run(out, name, args);
    return out.toString(UTF_8);
  }

  // What the tool's main() does, less its System.exit().
  private static void run(OutputStream out, String name, String... args) throws Exception {
    Class<?> type = Class.forName("jdk.jfr.internal.tool.Command");
    Method valueOf = type.getMethod("valueOf", String.class);
    Method execute = type.getMethod("execute", Deque.class);
    valueOf.setAccessible(true);
    execute.setAccessible(true);

    String command = "jfr " + name + " " + String.join(" ", args);
    ByteArrayOutputStream errors = new ByteArrayOutputStream();
    PrintStream realOut = System.out;
    PrintStream realErr = System.err;
    System.setOut(new PrintStream(out, false, UTF_8));
    System.setErr(new PrintStream(errors, false, UTF_8));
    try {
      execute.invoke(valueOf.invoke(null, name), new ArrayDeque<>(List.of(args)));
    } catch (InvocationTargetException e) {
      throw new IOException(command + " failed", e.getCause());
    } finally {
      System.setOut(realOut);
      System.setErr(realErr);
    }
    if (errors.size() > 0) {
      throw new IOException(command + " complained: " + errors.toString(UTF_8));
    }
  }
}
