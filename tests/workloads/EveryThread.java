import java.io.IOException;
import java.util.concurrent.Semaphore;

/**
 * Prints "ready", and at the first byte on stdin makes every kind of thread work: "early", which
 * was waiting, "late", "native", the collector's and the compilers'. Then prints "done" and waits
 * for stdin to end. `args[0]` is the path of libnative_thread.so.
 */
public final class EveryThread {
  private static final long NANOS = 400_000_000;
  static Object[] heap = new Object[500_000];

  private EveryThread() {}

  /** Starts a thread that the JVM never hears of, and joins it. */
  private static native void burnOnNativeThread(long nanos);

  public static void main(String[] args) throws IOException, InterruptedException {
    System.load(args[0]);
    Cpu.nanos();
    Semaphore go = new Semaphore(0);
    Thread early = new Thread(() -> {
      go.acquireUninterruptibly();
      Lives.burnUntil(NANOS);
    }, "early");
    early.start();
    System.out.println("ready");
    System.in.read();

    go.release();
    early.join();
    Thread late = new Thread(() -> Lives.burnUntil(NANOS), "late");
    late.start();
    late.join();
    burnOnNativeThread(NANOS);
    for (int i = 0; i < heap.length; i++) {
      heap[i] = i % 10 == 0 ? String.format("%x", i) : new int[1];
    }
    for (int i = 0; i < 10; i++) {
      System.gc();
    }
    System.out.println("done");
    while (System.in.read() >= 0) {
    }
  }
}
