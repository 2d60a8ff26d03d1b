/** JNI code, from the library that the property "natives" names. */
final class Natives {
  static {
    System.load(System.getProperty("natives"));
  }

  private Natives() {}

  static native void leak(int bytes);

  /** Allocates a block and frees it. */
  static native void borrow(int bytes);

  static native long allocate(int bytes);
}
