// Uses the CPU in each way that a Go program's stack can be laid out.
package main

// #include <stdlib.h>
// #include <unistd.h>
// long Visit(long rounds);
import "C"

import (
	"bytes"
	"encoding/json"
	"os"
	"sync"
	"syscall"
	"time"
)

var sink int

// It needs no frame, so the frame pointer skips its caller.
//
//go:noinline
func leaf(n int) (sum int) {
	for i := range n {
		sum += i ^ sum>>3
	}
	return sum
}

//go:noinline
func middle(n int) int { return leaf(n) + 1 }

//go:noinline
func outer(n int) int { return middle(n) + 1 }

//go:noinline
func grow(depth int) int {
	var locals [16]int
	locals[depth%16] = depth
	if depth == 0 {
		return outer(2000)
	}
	return grow(depth-1) + locals[3]
}

//export CalledBack
//go:noinline
func CalledBack() C.long { return C.long(outer(200000)) }

type record struct {
	Name  string
	Parts []record
}

//go:noinline
func (r *record) roundTrip() {
	var text bytes.Buffer
	var copied record
	if json.NewEncoder(&text).Encode(r) != nil || json.Unmarshal(text.Bytes(), &copied) != nil {
		panic("the record did not survive")
	}
	sink += len(copied.Parts) + time.Now().Nanosecond()
}

func cpuSeconds() int64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		panic(err)
	}
	return usage.Utime.Sec
}

// Blocks in each way that a thread can, until the process is ended.
func block() {
	go func() {
		for {
			C.usleep(50000)
		}
	}()
	go func() {
		for {
			_ = syscall.Nanosleep(&syscall.Timespec{Sec: 1}, nil)
		}
	}()
	for {
		time.Sleep(20 * time.Millisecond)
	}
}

func main() {
	if len(os.Args) > 1 {
		block()
	}
	tree := record{Parts: make([]record, 2000)}
	for cpuSeconds() < 2 {
		var group sync.WaitGroup
		for range 20 {
			group.Go(func() { grow(100) })
		}
		group.Go(func() { outer(1000000) })
		group.Go(func() { C.Visit(1000000) })
		tree.roundTrip()
		group.Wait()
	}
	// Go's own exit would skip libc's, where the recording is finished.
	C.exit(0)
}
