/* Built twice, so that two source files have a static Work(). */

#ifndef GETTER
#define GETTER FirstWork
#endif

typedef void (*Callback)(void);

__attribute__((cold, noipa)) static void Rare(void) { __asm__ volatile(""); }

/* The compiler moves the first branch to Work.cold. */
__attribute__((noipa)) static void Work(Callback callback, int is_rare) {
  if (is_rare) {
    Rare();
    callback();
    Rare();
  } else {
    callback();
  }
  __asm__ volatile("");
}

typedef void (*Worker)(Callback, int);
Worker GETTER(void);
Worker GETTER(void) { return Work; }
