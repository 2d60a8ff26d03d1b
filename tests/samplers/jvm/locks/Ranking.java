import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Three locks at once. "slow" threads hold theirs all the time, "deep" ones hold theirs for moments
 * under 1,500 frames, and "rare" waits once, for some 50 ms.
 */
public final class Ranking {
  private static final Lock SLOW = new ReentrantLock(true);
  private static final Object BRIEF = new Object();
  private static final Object RARE = new Object();
  private static volatile boolean done;

  private Ranking() {}

  private static void descend(int depth) {
    if (depth > 0) {
      descend(depth - 1);
      return;
    }
    while (!done) {
      synchronized (BRIEF) {
        for (long end = System.nanoTime() + 5_000; System.nanoTime() < end;) {
        }
      }
      Threads.pause(200);
    }
  }

  private static void takeRare() {
    synchronized (RARE) {}
  }

  public static void main(String[] args) throws Exception {
    List<Thread> threads = Threads.start("slow", 4, () -> {
      while (!done) {
        SLOW.lock();
        Threads.pause(1000);
        SLOW.unlock();
      }
    });
    synchronized (BRIEF) { // Starts a convoy, which longer holds would keep going.
      List<Thread> deep = Threads.start("deep", 8, () -> descend(1500));
      deep.forEach(thread -> Threads.awaitState(thread, Thread.State.BLOCKED));
      threads.addAll(deep);
      Thread.sleep(10);
    }
    synchronized (RARE) {
      threads.add(Threads.startUntil(Thread.State.BLOCKED, "rare", Ranking::takeRare));
      Thread.sleep(50);
    }
    Thread.sleep(1000);
    done = true;
    Threads.join(threads);
  }
}
