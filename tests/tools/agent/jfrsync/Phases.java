import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import jdk.jfr.Event;
import jdk.jfr.Name;
import jdk.jfr.Recording;

/** Obeys one command for each line of stdin, and answers "done". */
public final class Phases {
  /** Its start lies between the two readings of the wall clock. */
  @Name("app.Mark")
  static final class Mark extends Event {
    String text;
    long before;
    long after;
  }

  private static final long PHASE_NANOS = 100_000_000;
  private static Recording other;

  private Phases() {}

  public static void main(String[] args) throws Exception {
    Cpu.nanos();
    System.out.println("done");
    BufferedReader in =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      obey(line.split(" "));
      System.out.println("done");
    }
  }

  private static void obey(String[] words) throws Exception {
    switch (words[0]) {
      case "work":
        first();
        System.gc();
        second();
        mark(words[1]);
        break;
      case "rotate":
        try (Recording recording = new Recording()) {
          recording.start();
        }
        break;
      case "contend":
        contend();
        break;
      case "spawn":
        new ProcessBuilder("true", "--password", words[1]).start().waitFor();
        break;
      case "start":
        other = new Recording();
        other.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(1));
        other.enable("jdk.JavaMonitorEnter").withoutThreshold();
        other.enable("jdk.ThreadPark").withoutThreshold();
        other.setDestination(Path.of(words[1]));
        other.setToDisk(words.length == 2);
        other.start();
        break;
      case "linger":
        Runtime.getRuntime().addShutdownHook(new Thread(Phases::sleepForever));
        break;
      case "exit":
        System.exit(0);
        break;
      case "halt":
        Runtime.getRuntime().halt(0);
        break;
      default:
        throw new IllegalArgumentException(words[0]);
    }
  }

  private static void first() {
    Cpu.burn(PHASE_NANOS);
  }

  private static void second() {
    Cpu.burn(PHASE_NANOS);
  }

  private static long now() {
    Instant now = Instant.now();
    return now.getEpochSecond() * 1_000_000_000 + now.getNano();
  }

  private static void mark(String text) {
    Mark mark = new Mark();
    mark.text = text;
    mark.before = now();
    mark.begin();
    mark.after = now();
    mark.commit();
  }

  /** A thread called "waiter" waits once for a monitor, and once for a lock. Then a latch. */
  private static void contend() throws InterruptedException {
    ReentrantLock lock = new ReentrantLock();
    Thread waiter = new Thread(() -> {
      synchronized (Phases.class) {
        Cpu.sink++;
      }
      lock.lock();
    }, "waiter");
    lock.lock();
    synchronized (Phases.class) {
      waiter.start();
      holdUp(waiter, Thread.State.BLOCKED);
    }
    holdUp(waiter, Thread.State.WAITING);
    lock.unlock();
    waiter.join();
    new CountDownLatch(1).await(30, TimeUnit.MILLISECONDS);
  }

  private static void holdUp(Thread thread, Thread.State state) throws InterruptedException {
    while (thread.getState() != state) {
      Thread.sleep(1);
    }
    Thread.sleep(50);
  }

  private static void sleepForever() {
    while (true) {
      LockSupport.park();
    }
  }
}
