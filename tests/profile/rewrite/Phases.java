import java.nio.file.Path;
import jdk.jfr.Recording;

/**
 * Alternates between two methods with a collection after each, while the JDK records to the path
 * given, in many chunks.
 */
public final class Phases {
  private static final int ROUNDS = 30;

  static volatile long sink;

  private Phases() {}

  static void spin() {
    for (int i = 0; i < 4_000_000; i++) {
      sink += i;
    }
  }

  static void even() {
    spin();
  }

  static void odd() {
    spin();
  }

  public static void main(String[] args) throws Exception {
    try (Recording recording = new Recording()) {
      recording.enable("jdk.GarbageCollection");
      recording.enable("jdk.SystemGC");
      recording.enable("jdk.JVMInformation");
      recording.enable("jdk.ActiveSetting");
      recording.start();
      for (int i = 0; i < ROUNDS; i++) {
        even();
        System.gc();
        odd();
        System.gc();
        if (i % 3 == 0) {
          // Starting another recording ends the chunk.
          try (Recording other = new Recording()) {
            other.start();
          }
        }
      }
      recording.stop();
      recording.dump(Path.of(args[0]));
    }
  }
}
