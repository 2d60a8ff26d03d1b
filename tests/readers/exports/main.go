// Usage: exports pprof|otlp FILE...
//
// Decodes each file with pprof's own parser or the OpenTelemetry Collector's,
// fails if it breaks a rule of its format, and writes what it holds to stdout
// for tests/tools/cli/export/decoded.cc. An OTLP file must not be compressed.
package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"unicode/utf8"
)

var out = bufio.NewWriter(os.Stdout)
var escaper = strings.NewReplacer("\t", `\t`, "\n", `\n`)

func check(ok bool, rule string) {
	if !ok {
		log.Fatal("broken rule: ", rule)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// Writes one line of tab-separated fields.
func emit(fields ...any) {
	texts := make([]string, len(fields))
	for i, field := range fields {
		texts[i] = escaper.Replace(fmt.Sprint(field))
		check(utf8.ValidString(texts[i]), "text is UTF-8")
	}
	fmt.Fprintln(out, strings.Join(texts, "\t"))
}

type frame struct {
	name, file    string
	line          int64
	library, kind string
}

// `frames` start at the leaf. `labels` alternate between keys and values.
func emitSample(sampleType string, value int64, frames []frame, labels []any) {
	var names, details []string
	for _, f := range slices.Backward(frames) {
		names = append(names, f.name)
		details = append(details, fmt.Sprintf("%s:%d:%s:%s", f.file, f.line, f.library, f.kind))
	}
	fields := []any{"sample", sampleType, value, strings.Join(names, ";"), strings.Join(details, ";")}
	emit(append(fields, labels...)...)
}

func main() {
	formats := map[string]func([]byte){"pprof": dumpPprof, "otlp": dumpOtlp}
	if len(os.Args) < 2 || formats[os.Args[1]] == nil {
		log.Fatal("usage: exports pprof|otlp FILE...")
	}
	for _, path := range os.Args[2:] {
		formats[os.Args[1]](must(os.ReadFile(path)))
	}
	if err := out.Flush(); err != nil {
		log.Fatal(err)
	}
}
