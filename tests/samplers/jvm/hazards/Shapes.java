import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.function.LongUnaryOperator;

/** Defines numbered copies of Shape000000. */
final class Shapes extends ClassLoader {
  private static final String PATTERN = readPattern();

  private static String readPattern() {
    try (InputStream in = Shapes.class.getResourceAsStream("Shape000000.class")) {
      ByteArrayOutputStream out = new ByteArrayOutputStream();
      for (int b = in.read(); b >= 0; b = in.read()) {
        out.write(b);
      }
      return new String(out.toByteArray(), ISO_8859_1);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static byte[] bytes(int number) {
    String digits = Integer.toString(1_000_000 + number).substring(1);
    return PATTERN.replace("Shape000000", "Shape".concat(digits)).getBytes(ISO_8859_1);
  }

  Class<?> define(int number) {
    byte[] bytes = bytes(number);
    return defineClass(null, bytes, 0, bytes.length);
  }

  /** The leaf has the number {@code first}, and each caller the next. */
  LongUnaryOperator chain(int first, int length) throws ReflectiveOperationException {
    Object chain = null;
    for (int i = 0; i < length; i++) {
      chain = define(first + i).getConstructor(LongUnaryOperator.class).newInstance(chain);
    }
    return (LongUnaryOperator) chain;
  }
}
