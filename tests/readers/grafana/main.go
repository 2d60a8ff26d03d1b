// Usage: grafana RECORDING...
//
// Reads recordings with Grafana's parser, which Pyroscope uses, and writes the
// samples and lock waits to stdout in the form of tests/readers/Dump.java.
package main

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"
	"strings"

	"github.com/grafana/jfr-parser/parser"
	"github.com/grafana/jfr-parser/parser/types"
)

const none = int32(-1)

// The dump refers to these by position.
var eventNames = []string{"jdk.ExecutionSample", "jdk.JavaMonitorEnter", "jdk.ThreadPark"}
var contextNames = []string{"spanId", "traceIdHi", "traceIdLo", "spanName"}

type dump struct {
	out    *bufio.Writer
	stacks map[string]int32 // By encoding.
}

func put(out io.Writer, values ...any) {
	for _, value := range values {
		if text, ok := value.(string); ok {
			put(out, int32(len(text)), []byte(text))
		} else if err := binary.Write(out, binary.BigEndian, value); err != nil {
			log.Fatal(err)
		}
	}
}

func (d *dump) stack(p *parser.Parser, trace *types.StackTrace) int32 {
	var encoded bytes.Buffer
	put(&encoded, byte('S'), trace.Truncated, int32(len(trace.Frames)))
	for _, frame := range trace.Frames {
		var className, name string
		if method := p.GetMethod(frame.Method); method != nil {
			name = p.GetSymbolString(method.Name)
			if class := p.GetClass(method.Type); class != nil {
				className = strings.ReplaceAll(p.GetSymbolString(class.Name), "/", ".")
			}
		}
		// The parser keeps no descriptor, frame type, bytecode index or hidden flag.
		put(&encoded, className, name, "", "", frame.LineNumber, none, false)
	}
	index, known := d.stacks[encoded.String()]
	if !known {
		index = int32(len(d.stacks))
		d.stacks[encoded.String()] = index
		put(d.out, encoded.Bytes())
	}
	return index
}

func (d *dump) read(p *parser.Parser) error {
	converted := map[*types.StackTrace]int32{nil: none}
	// Like Pyroscope, this takes a duration's ticks for nanoseconds.
	event := func(name int32, ticks, duration uint64, ref types.StackTraceRef, context ...uint64) {
		trace := p.GetStacktrace(ref)
		if _, known := converted[trace]; !known {
			converted[trace] = d.stack(p, trace)
		}
		chunk := p.ChunkHeader()
		elapsed := float64(int64(ticks-chunk.StartTicks)) * (1e9 / float64(chunk.TicksPerSecond))
		start := int64(chunk.StartNanos) + int64(elapsed)
		put(d.out, byte('E'), name, start, duration, none, converted[trace], int32(len(context)))
		for i, value := range context {
			put(d.out, int32(len(eventNames)+i), strconv.FormatInt(int64(value), 10))
		}
	}
	for {
		kind, err := p.ParseEvent()
		if errors.Is(err, io.EOF) {
			put(d.out, byte('Z'))
			return nil
		} else if err != nil {
			return err
		}
		switch kind {
		case p.TypeMap.T_EXECUTION_SAMPLE:
			e := &p.ExecutionSample
			event(0, e.StartTime, 0, e.StackTrace, e.SpanId, e.TraceIdHi, e.TraceIdLo, e.SpanName)
		case p.TypeMap.T_MONITOR_ENTER:
			e := &p.JavaMonitorEnter
			event(1, e.StartTime, e.Duration, e.StackTrace, e.SpanId, e.TraceIdHi, e.TraceIdLo, e.SpanName)
		case p.TypeMap.T_THREAD_PARK:
			event(2, p.ThreadPark.StartTime, p.ThreadPark.Duration, p.ThreadPark.StackTrace)
		}
	}
}

// printMemory prints the totals that Pyroscope takes from a memory profile.
func printMemory(path string) error {
	recording, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	p := parser.NewParser(recording, parser.Options{})
	var allocated, live, native uint64
	for {
		kind, err := p.ParseEvent()
		switch {
		case errors.Is(err, io.EOF):
			_, err = fmt.Printf("allocated=%d\nlive=%d\nnative=%d\n", allocated, live, native)
			return err
		case err != nil:
			return err
		case kind == p.TypeMap.T_ALLOC_SAMPLE:
			allocated += p.ObjectAllocationSample.Weight
		case kind == p.TypeMap.T_LIVE_OBJECT:
			live++
		case kind == p.TypeMap.T_MALLOC:
			native += p.Malloc.Size
		}
	}
}

func main() {
	if len(os.Args) == 3 && os.Args[1] == "--memory" {
		if err := printMemory(os.Args[2]); err != nil {
			log.Fatal(err)
		}
		return
	}
	d := dump{bufio.NewWriter(os.Stdout), map[string]int32{}}
	for _, name := range append(eventNames, contextNames...) {
		put(d.out, byte('N'), name)
	}
	for _, path := range os.Args[1:] {
		recording, err := os.ReadFile(path)
		if err == nil {
			err = d.read(parser.NewParser(recording, parser.Options{}))
		}
		if err != nil {
			log.Fatalf("%s: %v", path, err)
		}
	}
	if err := d.out.Flush(); err != nil {
		log.Fatal(err)
	}
}
