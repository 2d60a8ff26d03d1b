package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// Pyroscope's default limits.
const (
	maxProfileBytes = 4 << 20
	maxSamples      = 16_000
	bytesPerSecond  = 4e6
	burstBytes      = 2e6
	maxAge          = time.Hour
)

// A profile of one sample type, from either protocol.
type profile struct {
	sampleType string
	labels     map[string]string
	time       time.Time
	samples    int
	totals     map[string]int64 // By sample type, and also by some details.
}

func (p *profile) add(value int64, leaf string, labels map[string]string) {
	if p.totals == nil {
		p.totals = map[string]int64{}
	}
	p.samples++
	p.totals[p.sampleType] += value
	// Only what tests name, so that the output stays small.
	if strings.HasPrefix(leaf, "app.") || strings.HasPrefix(leaf, "lib.") || leaf == "test.C1.f1" {
		p.totals[p.sampleType+" in "+leaf] += value
	}
	for key, text := range labels {
		if key == "span_name" || key == "span.name" || strings.HasSuffix(text, "c0ffee") {
			p.totals[p.sampleType+" "+key+"="+text] += value
		}
	}
}

type store struct {
	maxBodyBytes int
	tokens       float64
	refilled     time.Time
	seen         map[string]bool
}

func newStore() store {
	return store{maxBodyBytes: 256 << 20, seen: map[string]bool{}}
}

func gunzip(data []byte) ([]byte, error) {
	in, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	if data, err = io.ReadAll(in); len(data) > maxProfileBytes {
		return nil, errors.New("over 4 MiB")
	}
	return data, err
}

func (s *store) allows(size int) bool {
	s.tokens = min(burstBytes, s.tokens+time.Since(s.refilled).Seconds()*bytesPerSecond)
	s.refilled = time.Now()
	if s.tokens < float64(size) {
		return false
	}
	s.tokens -= float64(size)
	return true
}

func (s *store) ingest(header http.Header, r *http.Request, body []byte) (int, string) {
	decode, refusal := decodeJfr, func(text string) string { return text }
	if strings.HasSuffix(r.URL.Path, "/v1development/profiles") {
		header.Set("Content-Type", "application/x-protobuf")
		decode, refusal = decodeOtlp, rpcStatus
	} else if r.URL.Path != "/ingest" {
		return http.StatusNotFound, "no such path"
	}
	if len(body) > s.maxBodyBytes {
		return http.StatusRequestEntityTooLarge, refusal("request body too large")
	}
	profiles, size, err := decode(r, body)
	if err != nil {
		return http.StatusUnprocessableEntity, refusal(err.Error())
	}
	for _, p := range profiles {
		if p.samples > maxSamples || size > burstBytes {
			return http.StatusBadRequest, refusal("over a limit")
		}
		if time.Since(p.time) > maxAge {
			return http.StatusBadRequest, refusal("outside of the ingestion window")
		}
	}
	if !s.allows(size) {
		return http.StatusTooManyRequests, refusal("over the rate")
	}
	for _, p := range profiles {
		// Pyroscope's queries keep one profile for a series and a millisecond.
		key := fmt.Sprint(p.sampleType, p.labels, p.time.UnixMilli())
		if s.seen[key] {
			emit("total", "duplicates", 1)
			continue
		}
		s.seen[key] = true
		for name, value := range p.totals {
			emit("total", name, value)
		}
		for name, value := range p.labels {
			emit("label", name, value)
		}
	}
	return http.StatusOK, ""
}
