/* Is linked dynamically but needs no library, as a Go PIE without cgo. */

__asm__(".globl _start; _start: mov $231, %eax; mov $7, %edi; syscall");
