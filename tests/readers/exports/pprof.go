package main

import "github.com/google/pprof/profile"

// The parser checks the ids and indexes.
func dumpPprof(data []byte) {
	p := must(profile.ParseData(data))
	for _, comment := range p.Comments {
		emit("comment", comment)
	}
	emit("default", p.DefaultSampleType)
	for _, mapping := range p.Mapping {
		check(mapping.HasFunctions, "a mapping needs no symbols")
	}
	for column, t := range p.SampleType {
		emit("profile", t.Type, t.Unit, p.PeriodType.Type, p.PeriodType.Unit, p.Period,
			p.TimeNanos, p.DurationNanos)
		for _, sample := range p.Sample {
			if sample.Value[column] != 0 {
				emitSample(t.Type, sample.Value[column], pprofFrames(sample), pprofLabels(sample))
			}
		}
	}
}

func pprofFrames(sample *profile.Sample) (frames []frame) {
	for _, location := range sample.Location {
		for _, line := range location.Line {
			frames = append(frames, frame{
				line.Function.Name, line.Function.Filename, line.Line, location.Mapping.File, ""})
		}
	}
	return frames
}

func pprofLabels(sample *profile.Sample) (labels []any) {
	for key, values := range sample.Label {
		check(len(values) == 1, "a label has one value")
		labels = append(labels, key, values[0])
	}
	for key, values := range sample.NumLabel {
		labels = append(labels, key, values[0])
	}
	return labels
}
