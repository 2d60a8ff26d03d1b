package main

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/grafana/jfr-parser/pprof"
)

var seriesName = regexp.MustCompile(`^([\w./-]+)\{([^}]*)\}$`)

// As in Pyroscope, a comma or a brace always ends a value.
func parseSeries(name string) (map[string]string, error) {
	parts := seriesName.FindStringSubmatch(name)
	if parts == nil {
		return nil, errors.New("invalid name")
	}
	labels := map[string]string{"service_name": parts[1]}
	for pair := range strings.SplitSeq(parts[2], ",") {
		if key, value, found := strings.Cut(pair, "="); found {
			labels[key] = value
		}
	}
	return labels, nil
}

func formPart(r *http.Request, name string) ([]byte, error) {
	file, _, err := r.FormFile(name)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(file)
	if bytes.HasPrefix(data, []byte{0x1f, 0x8b}) {
		return gunzip(data)
	}
	return data, err
}

// Also returns the size that counts against the rate limit.
func decodeJfr(r *http.Request, body []byte) (profiles []profile, size int, err error) {
	query := r.URL.Query()
	r.Body = io.NopCloser(bytes.NewReader(body))
	labels, err := parseSeries(query.Get("name"))
	if err != nil || query.Get("format") != "jfr" || len(query.Get("from")) != 13 {
		return nil, 0, errors.New("invalid query")
	}
	from, _ := strconv.ParseInt(query.Get("from"), 10, 64)
	until, _ := strconv.ParseInt(query.Get("until"), 10, 64)
	input := pprof.ParseInput{StartTime: time.UnixMilli(from), EndTime: time.UnixMilli(until)}
	if input.SampleRate, err = strconv.ParseInt(query.Get("sampleRate"), 10, 64); err != nil {
		input.SampleRate = 100
	}
	recording, err := formPart(r, "jfr")
	if err != nil {
		return nil, 0, err
	}
	names := new(pprof.LabelsSnapshot)
	if encoded, err := formPart(r, "labels"); err == nil {
		if err := names.UnmarshalVT(encoded); err != nil {
			return nil, 0, err
		}
	}
	parsed, err := pprof.ParseJFR(recording, &input, names)
	if err != nil {
		return nil, 0, err
	}
	for _, each := range parsed.Profiles {
		in := each.Profile
		size += in.SizeVT()
		for column, sampleType := range in.SampleType {
			out := profile{sampleType: in.StringTable[sampleType.Type], labels: labels, time: input.StartTime}
			if each.Metric == "block" {
				out.sampleType = "block " + out.sampleType
			}
			for _, sample := range in.Sample {
				function := in.Function[in.Location[sample.LocationId[0]-1].Line[0].FunctionId-1]
				own := map[string]string{}
				for _, label := range sample.Label {
					own[in.StringTable[label.Key]] = in.StringTable[label.Str]
				}
				out.add(sample.Value[column], in.StringTable[function.Name], own)
			}
			profiles = append(profiles, out)
		}
	}
	return profiles, size, nil
}
