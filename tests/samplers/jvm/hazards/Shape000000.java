import java.util.function.LongUnaryOperator;

/** The pattern for classes that differ only in their names. */
public final class Shape000000 implements LongUnaryOperator {
  private final LongUnaryOperator next;

  public Shape000000(LongUnaryOperator next) {
    this.next = next;
  }

  /** The last of a chain computes until {@code deadline}. */
  @Override
  public long applyAsLong(long deadline) {
    if (next != null) {
      return next.applyAsLong(deadline);
    }
    long sum = deadline;
    while (System.nanoTime() < deadline) {
      for (int i = 0; i < 2000; i++) {
        sum = sum * 31 + (sum >>> 7);
      }
    }
    return sum;
  }
}
