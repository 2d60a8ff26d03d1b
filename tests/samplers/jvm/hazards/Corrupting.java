/** Spoils the stack of "burner" for a while, and then uses the JVM's own faults. */
public final class Corrupting {
  private static volatile int[] array;
  private static volatile long sink;

  private Corrupting() {}

  /** Must be interpreted, as must its two callers. */
  private static native void corrupt(Thread self);

  public static void main(String[] args) throws InterruptedException {
    System.load(args[0]);
    Thread burner = new Thread(Corrupting::work, "burner");
    burner.start();
    burner.join();
  }

  private static void work() {
    outer();
    int nulls = 0;
    int[] some = new int[1];
    for (int i = 1; i <= 300_000; i++) {
      array = i % 100_000 == 0 ? null : some;
      try {
        sink = length();
      } catch (NullPointerException e) {
        nulls++;
      }
    }
    int overflows = 0;
    for (int i = 0; i < 3; i++) {
      try {
        sink = recurse();
      } catch (StackOverflowError e) {
        overflows++;
      }
    }
    afterwards();
    System.out.println("nulls=" + nulls + "\noverflows=" + overflows);
  }

  private static void outer() {
    inner();
  }

  private static void inner() {
    corrupt(Thread.currentThread());
  }

  private static int length() {
    return array.length;
  }

  private static int recurse() {
    return recurse() + 1;
  }

  private static void afterwards() {
    for (int i = 0; i < 30_000_000; i++) {
      sink = sink * 31 + i;
    }
  }
}
