import java.util.ArrayList;
import java.util.List;
import java.util.Scanner;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import jfrw.Context;
import jfrw.Profiler;

/**
 * Parks virtual threads as the lines of stdin say. It answers each with the nanoTime() before and
 * after it.
 *
 * <pre>
 * threads NAME N   starts N threads, which set a context and park in parkHere()
 * tasks NAME N     the same in an executor
 * wake N           moves the N oldest to parkThere(), for good
 * anything else    goes to the profiler
 * </pre>
 */
public final class ParkedCrowd {
  private static final Semaphore PERMITS = new Semaphore(0, true);
  private static final CountDownLatch NEVER = new CountDownLatch(1);
  private static final AtomicInteger MOVED = new AtomicInteger();
  private static final List<Thread> THREADS = new ArrayList<>();
  private static final List<ExecutorService> EXECUTORS = new ArrayList<>();

  private ParkedCrowd() {}

  private static void parkHere() {
    PERMITS.acquireUninterruptibly();
  }

  private static void parkThere() throws InterruptedException {
    MOVED.incrementAndGet();
    NEVER.await();
  }

  private static void live() throws InterruptedException {
    Context.set(1, 2, Thread.currentThread().threadId(), "parked");
    parkHere();
    parkThere();
  }

  private static void add(boolean inExecutor, String name, int count) {
    ThreadFactory factory = task -> {
      THREADS.add(Thread.ofVirtual().name(name).unstarted(task));
      return THREADS.getLast();
    };
    EXECUTORS.add(Executors.newThreadPerTaskExecutor(factory));
    Runnable task = Threads.orExit(ParkedCrowd::live);
    for (int i = 0; i < count; i++) {
      if (inExecutor) {
        EXECUTORS.getLast().execute(task);
      } else {
        factory.newThread(task).start();
      }
    }
  }

  private static void wake(int count) {
    int goal = MOVED.get() + count;
    PERMITS.release(count);
    while (MOVED.get() < goal) {
      Threads.pause(1000);
    }
  }

  public static void main(String[] args) throws Exception {
    Scanner lines = new Scanner(System.in);
    while (lines.hasNextLine()) {
      String line = lines.nextLine();
      String[] words = line.split(" ");
      long before = System.nanoTime();
      switch (words[0]) {
        case "threads", "tasks" ->
          add(words[0].equals("tasks"), words[1], Integer.parseInt(words[2]));
        case "wake" -> wake(Integer.parseInt(words[1]));
        default -> Profiler.execute(line);
      }
      for (Thread thread : THREADS) {
        Threads.awaitState(thread, Thread.State.WAITING);
      }
      System.out.println(before + " " + System.nanoTime());
    }
  }
}
