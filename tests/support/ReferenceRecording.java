package jfrw.support;

import java.nio.file.Paths;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import jdk.jfr.Event;
import jdk.jfr.Name;
import jdk.jfr.Recording;
import jdk.jfr.Unsigned;

/** Writes a recording of known content, with the JDK's own recorder, to the path given. */
public final class ReferenceRecording {
  @Name("test.Values")
  static final class Values extends Event {
    long number = Long.MIN_VALUE + 1;
    @Unsigned int unsigned = -1;
    double ratio = 0.25;
    boolean flag = true;
    String text = "a\0b\n\u00e9\ud83d\ude00";
    String absent;
    Class<?> type = String.class;
    Thread owner = Thread.currentThread();
  }

  static volatile long sink;

  private ReferenceRecording() {}

  public static void main(String[] args) throws Exception {
    try (Recording recording = new Recording()) {
      recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(10));
      recording.enable("jdk.ThreadPark").withStackTrace();
      recording.enable("jdk.ActiveSetting");
      recording.enable("jdk.JVMInformation");
      recording.start();
      // A lambda, so that stacks have a hidden frame.
      Thread worker = new Thread(() -> work(), "worker");
      worker.start();
      worker.join();
      recording.stop();
      recording.dump(Paths.get(args[0]));
    }
  }

  private static void work() {
    for (int i = 0; i < 3; i++) {
      Values event = new Values();
      event.begin();
      LockSupport.parkNanos(20_000_000);
      event.commit();
    }
    burn();
  }

  private static void burn() {
    for (long i = 0; i < 100_000_000; i++) {
      sink += i;
    }
  }
}
