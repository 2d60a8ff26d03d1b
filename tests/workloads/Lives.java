import java.util.Random;

/**
 * Runs threads called "burner", one after another, until they have used `args[2]` milliseconds of
 * CPU. Each burns between `args[0]` and `args[1]` microseconds. Prints the sum of their CPU clocks,
 * the part of it that came before run(), and the time that passed.
 */
public final class Lives {
  private static long cpu;
  private static long beforeRun;

  private Lives() {}

  /** Spins until the thread's CPU clock shows `nanos`. */
  static void burnUntil(long nanos) {
    Cpu.burn(nanos - Cpu.nanos());
  }

  private static void live(String name, long nanos) throws InterruptedException {
    Thread thread = new Thread(() -> {
      beforeRun += Cpu.nanos();
      burnUntil(nanos);
      cpu += Cpu.nanos();
    }, name);
    thread.start();
    thread.join();
  }

  public static void main(String[] args) throws InterruptedException {
    long least = Long.parseLong(args[0]) * 1000;
    long most = Long.parseLong(args[1]) * 1000;
    long total = Long.parseLong(args[2]) * 1_000_000;
    live("warm-up", 80_000_000);
    cpu = 0;
    beforeRun = 0;
    Random random = new Random(1);
    long start = System.nanoTime();
    while (cpu < total) {
      live("burner", least + (long) (random.nextDouble() * (most - least)));
    }
    System.out.println("wall=" + (System.nanoTime() - start));
    System.out.println("cpu=" + cpu);
    System.out.println("before_run=" + beforeRun);
  }
}
