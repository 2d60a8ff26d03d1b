package jfrw.readers;

import java.nio.file.Path;

/**
 * Runs any number of jobs in one JVM: {@code Main DUMP (JOB RECORDING)...}. Each job appends one
 * recording to the dump. The first failure is printed and ends the JVM with status 1.
 */
public final class Main {
  private Main() {}

  public static void main(String[] args) throws Exception {
    try (Dump dump = new Dump(Path.of(args[0]))) {
      for (int i = 1; i < args.length; i += 2) {
        try {
          run(args[i], Path.of(args[i + 1]), dump);
        } catch (Exception | Error e) {
          System.err.println("job '" + args[i] + "' failed on " + args[i + 1]);
          e.printStackTrace();
          System.exit(1);
        }
        dump.endRecording();
      }
    }
    System.exit(0); // JMC leaves threads behind.
  }

  private static void run(String job, Path recording, Dump dump) throws Exception {
    switch (job) {
      case "jdk" -> JdkReader.read(recording, dump);
      case "jmc" -> JmcReader.read(recording, dump);
      case "jmc-rules" -> JmcRules.evaluate(recording, dump);
      case "jmc-memory" -> JmcMemory.total(recording, dump);
      case "converter" -> ConverterReader.read(recording, dump);
      case "collapsed" -> ConverterReader.collapse(recording, dump);
      case "print" -> JfrTool.print(recording);
      case "summary" -> JfrTool.summary(recording, dump);
      case "view" -> JfrTool.viewHotMethods(recording);
      case "scrub" -> JfrTool.scrub(recording, dump);
      default -> throw new IllegalArgumentException("unknown job");
    }
  }
}
