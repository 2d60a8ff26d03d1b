import java.lang.management.ManagementFactory;
import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongUnaryOperator;

/**
 * Unloading ROUNDS LENGTH: each round runs a chain of new classes for 10 ms, and unloads them.
 * Prints when each round began, and how many loaders and classes went.
 */
public final class Unloading {
  private Unloading() {}

  public static void main(String[] args) throws Exception {
    int rounds = Integer.parseInt(args[0]);
    int length = Integer.parseInt(args[1]);
    ReferenceQueue<Shapes> collected = new ReferenceQueue<>();
    List<PhantomReference<Shapes>> loaders = new ArrayList<>();
    for (int round = 0; round < rounds; round++) {
      System.out.println("round" + round + "=" + System.nanoTime());
      loaders.add(run(round * length + 1, length, collected));
      System.gc();
    }
    // The JVM keeps a class while it compiles one of its methods.
    int count = 0;
    for (int tries = 0; tries < 100 && count < loaders.size(); tries++) {
      System.gc();
      while (count < loaders.size() && collected.remove(100) != null) {
        count++;
      }
    }
    System.out.println("collected=" + count);
    System.out.println("unloaded="
                       + ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount());
  }

  private static PhantomReference<Shapes> run(int first, int length, ReferenceQueue<Shapes> queue)
      throws ReflectiveOperationException {
    Shapes loader = new Shapes();
    LongUnaryOperator chain = loader.chain(first, length);
    chain.applyAsLong(System.nanoTime() + 10_000_000);
    return new PhantomReference<>(loader, queue);
  }
}
