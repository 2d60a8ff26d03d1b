// C between two Go frames.

long CalledBack(void);

__attribute__((noipa)) static long Count(long rounds) {
  for (long i = 0; i < rounds; ++i) __asm__ volatile("");
  return rounds;
}

long Visit(long rounds) { return Count(rounds) + CalledBack(); }
