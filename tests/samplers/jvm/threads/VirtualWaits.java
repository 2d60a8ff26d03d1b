import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import jfrw.Context;

/**
 * Virtual threads that wait in several ways. It prints the nanoseconds that each thread lived, and
 * that all of them spent in each method that waits.
 */
public final class VirtualWaits {
  private static final long RUN_NANOS = 3_000_000_000L;
  private static final Map<String, Long> TIMES = new ConcurrentHashMap<>();
  private static final List<Thread> THREADS = new ArrayList<>();
  private static final Object MONITOR = new Object();

  private VirtualWaits() {}

  private static void time(String name, Threads.Task task) throws Exception {
    long start = System.nanoTime();
    task.run();
    TIMES.merge(name, System.nanoTime() - start, Long::sum);
  }

  private static void start(String name, long span, Threads.Task task) {
    Threads.Task traced = () -> {
      Context.set(1, 2, span, name);
      task.run();
    };
    THREADS.add(Thread.ofVirtual().name(name).start(Threads.orExit(() -> time(name, traced))));
  }

  private static void repeat(Threads.Task task) throws Exception {
    for (long end = System.nanoTime() + RUN_NANOS; System.nanoTime() < end;) {
      task.run();
    }
  }

  private static void sleepLong() throws InterruptedException {
    Thread.sleep(RUN_NANOS / 1_000_000);
  }

  private static void napOnce() throws InterruptedException {
    Thread.sleep(1);
  }

  private static void napThrice() throws InterruptedException {
    Thread.sleep(3);
  }

  private static void yieldCarrier() {
    Thread.yield();
  }

  private static void readSocket(Socket socket) throws Exception {
    socket.getInputStream().read();
  }

  private static void enterMonitor() {
    synchronized (MONITOR) {
      TIMES.size();
    }
  }

  private static void awaitNotice() throws InterruptedException {
    Object own = new Object();
    synchronized (own) {
      own.wait(RUN_NANOS / 1_000_000);
    }
  }

  private static void spin(long nanos) {
    for (long end = System.nanoTime() + nanos; System.nanoTime() < end;) {
      Thread.onSpinWait();
    }
  }

  public static void main(String[] args) throws Exception {
    // Loads and links what the threads use.
    start("warm", 9, () -> Thread.sleep(1));
    Threads.join(THREADS);
    try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
         Socket client = new Socket(server.getInetAddress(), server.getLocalPort());
         Socket accepted = server.accept()) {
      synchronized (MONITOR) {
        start("sleeper", 1, () -> time("sleepLong", VirtualWaits::sleepLong));
        start("reader", 2, () -> time("readSocket", () -> readSocket(client)));
        // Before 24 these keep their carriers.
        if (Runtime.version().feature() >= 24) {
          start("enterer", 3, () -> time("enterMonitor", VirtualWaits::enterMonitor));
          start("waiter", 4, () -> time("awaitNotice", VirtualWaits::awaitNotice));
        }
        for (int i = 0; i < 20; i++) {
          start("napper-" + i, 5, () -> repeat(() -> {
                  time("napOnce", VirtualWaits::napOnce);
                  time("napThrice", VirtualWaits::napThrice);
                }));
        }
        sleepLong();
      }
      accepted.getOutputStream().write(0);
      Threads.join(THREADS);
    }
    // More than there are carriers.
    CountDownLatch all = new CountDownLatch(12);
    for (int i = 0; i < 12; i++) {
      start("yielder-" + i, 6, () -> {
        all.countDown();
        all.await();
        repeat(() -> {
          spin(300_000);
          time("yieldCarrier", VirtualWaits::yieldCarrier);
        });
      });
    }
    Threads.join(THREADS);
    // Most of these wait for their first carrier. One is made long before it is started.
    Thread unstarted = Thread.ofVirtual().name("unstarted").unstarted(() -> {});
    Threads.pause(300_000);
    for (int i = 0; i < 60; i++) {
      long started = System.nanoTime();
      THREADS.add(Thread.ofVirtual().name("queued").start(() -> {
        spin(100_000_000);
        TIMES.merge("queued", System.nanoTime() - started, Long::sum);
      }));
    }
    Threads.join(THREADS);
    Threads.pause(300_000);
    unstarted.start();
    unstarted.join();
    TIMES.forEach((name, nanos) -> System.out.println(name + "=" + nanos));
  }
}
