import java.io.File;
import java.io.IOException;

/** Loads and deletes a JNI library, waits for a line or the end of its input, and calls it. */
public class Difficult {
  private static native void work();

  private static native void workInHandler();

  public static void main(String[] args) throws IOException {
    System.load(args[0]);
    if (!new File(args[0]).delete())
      throw new IOException("cannot delete " + args[0]);
    System.out.println("ready");
    System.in.read();
    work();
    workInHandler();
  }
}
