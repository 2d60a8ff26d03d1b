import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** Calls callback() through a native function that cannot be unwound. `args[0]` is its library. */
public final class Upcalls {
  private static volatile long sink;

  private Upcalls() {}

  static void callback() {
    long x = sink;
    for (int i = 0; i < 20_000; i++) {
      x = x * 6364136223846793005L + (x >>> 29);
    }
    sink = x;
  }

  private static void callDown(MethodHandle down, MemorySegment up) throws Throwable {
    down.invokeExact(up);
  }

  @SuppressWarnings("restricted")
  public static void main(String[] args) throws Throwable {
    System.load(args[0]);
    Linker linker = Linker.nativeLinker();
    MethodHandle down =
        linker.downcallHandle(SymbolLookup.loaderLookup().find("CallWithoutCfi").orElseThrow(),
                              FunctionDescriptor.ofVoid(ValueLayout.ADDRESS));
    MemorySegment up =
        linker.upcallStub(MethodHandles.lookup().findStatic(Upcalls.class, "callback",
                                                            MethodType.methodType(void.class)),
                          FunctionDescriptor.ofVoid(), Arena.global());
    for (int i = 0; i < 10_000; i++) {
      callDown(down, up);
    }
  }
}
