import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;

/**
 * Frames that Graal lays out unlike C1 and C2, each on a thread of that name. Only the methods
 * named far* are compiled, so their callers need the frame pointer.
 */
public final class GraalFrames {
  private static final long NANOS = 500_000_000;
  private static final MutableCallSite SITE =
      new MutableCallSite(MethodHandles.constant(int.class, 1));
  private static final MethodHandle THROUGH_SITE = SITE.dynamicInvoker();

  private GraalFrames() {}

  // With no safepoint, it has no reason to save rbp.
  private static long farLeaf(long x) {
    for (int i = 0; i < 500; i++) {
      x = x * 6364136223846793005L + (x >>> 29);
    }
    return x;
  }

  // It needs every register, rbp included.
  private static long farCrowded(long a) {
    long b = a + 1, c = a + 2, d = a + 3, e = a + 4, f = a + 5, g = a + 6, h = a + 7;
    long j = a + 8, k = a + 9, l = a + 10, m = a + 11, n = a + 12, o = a + 13;
    for (int i = 0; i < 500; i++) {
      a += b * c;
      b ^= c * d;
      c += d * e;
      d ^= e * f;
      e += f * g;
      f ^= g * h;
      g += h * j;
      h ^= j * k;
      j += k * l;
      k ^= l * m;
      l += m * n;
      m ^= n * o;
      n += o * a;
      o ^= a * b;
    }
    return a + b + c + d + e + f + g + h + j + k + l + m + n + o;
  }

  private static int farDeoptimized(boolean invalidate) throws Throwable {
    int constant = (int) THROUGH_SITE.invokeExact();
    above(invalidate);
    return constant;
  }

  private static void above(boolean invalidate) {
    if (invalidate) {
      SITE.setTarget(MethodHandles.constant(int.class, 2));
      repeat(false);
    }
  }

  private static void repeat(boolean crowded) {
    for (long end = Cpu.nanos() + NANOS; Cpu.nanos() < end;) {
      for (int i = 0; i < 200; i++) {
        Cpu.sink = crowded ? farCrowded(i) : farLeaf(i);
      }
    }
  }

  private static void deoptimize() {
    try {
      for (int i = 30_000; i >= 0; i--) {
        Cpu.sink = farDeoptimized(i == 0);
      }
    } catch (Throwable e) {
      throw new AssertionError(e);
    }
  }

  private static void play(String name, Runnable scene) throws InterruptedException {
    Thread thread = new Thread(scene, name);
    thread.start();
    thread.join();
  }

  public static void main(String[] args) throws InterruptedException {
    play("leaf", () -> repeat(false));
    play("crowded", () -> repeat(true));
    play("deoptimized", GraalFrames::deoptimize);
  }
}
