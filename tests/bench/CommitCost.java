import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Path;
import jdk.jfr.Event;
import jdk.jfr.Recording;
import jdk.jfr.StackTrace;

/** Prints what the JDK's own Event.commit() costs its caller, in picoseconds of CPU. */
public final class CommitCost {
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

  @StackTrace(false)
  static final class Plain extends Event {
    long a;
    long b;
    int c;
  }

  static final class WithStack extends Event {
    long a;
    long b;
    int c;
  }

  private CommitCost() {}

  private static void plain(int count) {
    for (int i = 0; i < count; i++) {
      Plain event = new Plain();
      event.a = i;
      event.b = 1000;
      event.c = 7;
      event.commit();
    }
  }

  private static void withStack(int depth, int count) {
    if (depth > 0) {
      withStack(depth - 1, count);
      return;
    }
    for (int i = 0; i < count; i++) {
      WithStack event = new WithStack();
      event.a = i;
      event.b = 1000;
      event.c = 7;
      event.commit();
    }
  }

  // In bursts, with pauses for the JDK's writer. The first third warms up.
  private static long measure(Runnable burst, int count) throws InterruptedException {
    long nanos = 0;
    for (int i = -20; i < 40; i++) {
      long before = THREADS.getCurrentThreadCpuTime();
      burst.run();
      nanos += i < 0 ? 0 : THREADS.getCurrentThreadCpuTime() - before;
      Thread.sleep(5);
    }
    return nanos * 1000 / (40L * count);
  }

  public static void main(String[] args) throws Exception {
    try (Recording recording = new Recording()) {
      recording.enable(Plain.class);
      recording.enable(WithStack.class);
      recording.setDestination(Path.of(args[0]));
      recording.start();
      System.out.println("plain=" + measure(() -> plain(50_000), 50_000));
      System.out.println("stack=" + measure(() -> withStack(60, 1000), 1000));
    }
  }
}
