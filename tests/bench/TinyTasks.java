import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;

/** Runs the given number of virtual threads, each of which yields once and ends. */
public final class TinyTasks {
  private TinyTasks() {}

  public static void main(String[] args) throws Exception {
    // The benchmark is compiled for JDK 17.
    ExecutorService executor =
        (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    int batch = 1000;
    Semaphore done = new Semaphore(0);
    for (int left = Integer.parseInt(args[0]); left > 0; left -= batch) {
      for (int i = 0; i < batch; i++) {
        executor.execute(() -> {
          Thread.yield();
          done.release();
        });
      }
      done.acquire(batch);
    }
  }
}
