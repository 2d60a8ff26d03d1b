import java.util.concurrent.Semaphore;

/**
 * A thread that is renamed for each request, by itself or by another, while garbage is collected.
 */
public class Requests {
  static final int ROUNDS = 6;
  static volatile Object garbage;
  static volatile long sink;

  static void spin(long millis) {
    for (long end = System.nanoTime() + millis * 1_000_000; System.nanoTime() < end;) {
      for (int i = 0; i < 1000; i++) sink += i;
      garbage = new byte[1000];
    }
  }

  static void big() {
    spin(45);
  }

  static void small() {
    spin(15);
  }

  static void other() {
    spin(15);
  }

  public static void main(String[] args) throws Exception {
    Semaphore asked = new Semaphore(0);
    Semaphore renamed = new Semaphore(0);
    Runnable serve = () -> {
      for (int i = 0; i < ROUNDS; i++) {
        Thread.currentThread().setName("GET /a/rather/long/path/größe");
        big();
        Thread.currentThread().setName("GET /a/rather/long/path/小");
        small();
        asked.release();
        renamed.acquireUninterruptibly();
        other();
      }
    };
    Thread worker;
    if (args.length > 0) {
      worker =
          (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, serve);
    } else {
      worker = new Thread(serve, "worker");
      worker.start();
    }
    for (int i = 0; i < ROUNDS; i++) {
      asked.acquire();
      System.gc();
      worker.setName(new StringBuilder("named by another").toString());
      renamed.release();
    }
    worker.join();
  }
}
