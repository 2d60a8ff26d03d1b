package jfrw.readers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import one.convert.Arguments;
import one.jfr.JfrReader;
import one.jfr.MethodRef;
import one.jfr.StackTrace;
import one.jfr.event.ContendedLock;
import one.jfr.event.Event;
import one.jfr.event.ExecutionSample;

/** Reads a recording with async-profiler's converter. */
final class ConverterReader {
  private ConverterReader() {}

  /** Writes events of the types "sample" and "lock"; the converter keeps no finer type. */
  static void read(Path recording, Dump dump) throws IOException {
    try (JfrReader reader = new JfrReader(recording.toString())) {
      // Constants are those of the current chunk, so each event is resolved at once.
      for (Event event; (event = reader.readEvent()) != null;) {
        if (event instanceof ExecutionSample || event instanceof ContendedLock) {
          int stack = dump.stack(reader.stackTraces.get(event.stackTraceId),
                                 trace -> convertStack(reader, trace));
          dump.event(event instanceof ContendedLock ? "lock" : "sample",
                     reader.eventTimeToNanos(event.time), 0, Dump.NONE, stack, Map.of());
        }
      }
      if (reader.incomplete()) {
        throw new IOException("the converter found an incomplete chunk");
      }
    }
  }

  /** Converts to collapsed stacks, and writes one row with the sum of their counts. */
  static void collapse(Path recording, Dump dump) throws IOException {
    Path output = dump.scratchFile(".collapsed");
    one.convert.Main.convert(recording.toString(), output.toString(),
                             new Arguments("--output", "collapsed"));
    long total = 0;
    for (String line : Files.readAllLines(output)) {
      total += Long.parseLong(line.substring(line.lastIndexOf(' ') + 1));
    }
    dump.row("total", Map.of("count", Long.toString(total)));
  }

  private static Dump.Stack convertStack(JfrReader reader, StackTrace trace) {
    List<Dump.Frame> frames = new ArrayList<>();
    for (int i = 0; i < trace.methods.length; i++) {
      MethodRef method = reader.methods.get(trace.methods[i]);
      String className = symbol(reader, reader.classes.get(method.cls).name);
      // The line and the bytecode index each get 16 bits.
      frames.add(new Dump.Frame(className.replace('/', '.'), symbol(reader, method.name),
                                symbol(reader, method.sig), "", trace.locations[i] >> 16,
                                (short) trace.locations[i], false));
    }
    return new Dump.Stack(frames, false);
  }

  private static String symbol(JfrReader reader, long id) {
    return new String(reader.symbols.get(id), UTF_8);
  }
}
