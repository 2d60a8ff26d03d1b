package main

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pprofile"
)

// An index that is out of range panics.
type dictionary struct{ pprofile.ProfilesDictionary }

func (d dictionary) text(index int32) string { return d.StringTable().At(int(index)) }

func (d dictionary) checkFirstEntries() {
	check(d.text(0) == "", "string 0 is empty")
	check(d.MappingTable().At(0).Equal(pprofile.NewMapping()), "mapping 0 is empty")
	check(d.LocationTable().At(0).Equal(pprofile.NewLocation()), "location 0 is empty")
	check(d.FunctionTable().At(0).Equal(pprofile.NewFunction()), "function 0 is empty")
	check(d.LinkTable().At(0).Equal(pprofile.NewLink()), "link 0 is empty")
	check(d.AttributeTable().At(0).Equal(pprofile.NewKeyValueAndUnit()), "attribute 0 is empty")
	check(d.StackTable().At(0).Equal(pprofile.NewStack()), "stack 0 is empty")
}

func (d dictionary) attributes(indexes pcommon.Int32Slice) map[string]string {
	values := map[string]string{}
	for _, index := range indexes.All() {
		attribute := d.AttributeTable().At(int(index))
		values[d.text(attribute.KeyStrindex())] = attribute.Value().AsString()
	}
	check(len(values) == indexes.Len(), "keys are distinct")
	return values
}

func (d dictionary) frames(sample pprofile.Sample) (frames []frame) {
	for _, index := range d.StackTable().At(int(sample.StackIndex())).LocationIndices().All() {
		location := d.LocationTable().At(int(index))
		library := d.text(d.MappingTable().At(int(location.MappingIndex())).FilenameStrindex())
		kind := d.attributes(location.AttributeIndices())["profile.frame.type"]
		for _, line := range location.Lines().All() {
			function := d.FunctionTable().At(int(line.FunctionIndex()))
			frames = append(frames, frame{d.text(function.NameStrindex()),
				d.text(function.FilenameStrindex()), line.Line(), library, kind})
		}
	}
	return frames
}

// A link's ids get the keys that they have in pprof.
func (d dictionary) labels(sample pprofile.Sample) (labels []any) {
	for key, value := range d.attributes(sample.AttributeIndices()) {
		labels = append(labels, key, value)
	}
	link := d.LinkTable().At(int(sample.LinkIndex()))
	if !link.TraceID().IsEmpty() {
		labels = append(labels, "trace_id", link.TraceID())
	}
	if !link.SpanID().IsEmpty() {
		labels = append(labels, "span_id", link.SpanID())
	}
	return labels
}

func (d dictionary) dump(p pprofile.Profile) {
	name := d.text(p.SampleType().TypeStrindex())
	emit("profile", name, d.text(p.SampleType().UnitStrindex()),
		d.text(p.PeriodType().TypeStrindex()), d.text(p.PeriodType().UnitStrindex()), p.Period(),
		uint64(p.Time()), p.DurationNano())
	for _, sample := range p.Samples().All() {
		check(sample.Values().Len() == 1, "a sample has one value")
		emitSample(name, sample.Values().At(0), d.frames(sample), d.labels(sample))
	}
}

func dumpOtlp(data []byte) {
	profiles := must((&pprofile.ProtoUnmarshaler{}).UnmarshalProfiles(data))
	d := dictionary{profiles.Dictionary()}
	d.checkFirstEntries()
	for _, resource := range profiles.ResourceProfiles().All() {
		for key, value := range resource.Resource().Attributes().All() {
			emit("resource", key, value.AsString())
		}
		for _, scope := range resource.ScopeProfiles().All() {
			for _, p := range scope.Profiles().All() {
				d.dump(p)
			}
		}
	}
}
