import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;

/**
 * `args[0]` virtual threads wait on one semaphore. It prints "ready", and releases them when stdin
 * ends, a few at a time.
 */
public final class VirtualCrowd {
  private static final Semaphore PERMITS = new Semaphore(0);

  private VirtualCrowd() {}

  private static void acquire() {
    PERMITS.acquireUninterruptibly();
  }

  public static void main(String[] args) throws Exception {
    int count = Integer.parseInt(args[0]);
    List<Thread> threads = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      threads.add(Thread.startVirtualThread(VirtualCrowd::acquire));
    }
    for (Thread thread : threads) {
      Threads.awaitState(thread, Thread.State.WAITING);
    }
    System.out.println("ready");
    System.in.readAllBytes();
    for (int i = 0; i < count; i += 200) {
      PERMITS.release(200);
      Threads.pause(2000);
    }
    Threads.join(threads);
  }
}
