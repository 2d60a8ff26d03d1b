import java.io.IOException;

/** Prints a line, then idles until stdin ends. */
public final class Hello {
  private Hello() {}

  public static void main(String[] args) throws IOException {
    System.out.println("hello");
    System.in.read();
  }
}
