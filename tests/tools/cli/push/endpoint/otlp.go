package main

import (
	"errors"
	"net/http"

	"go.opentelemetry.io/collector/pdata/pprofile"
	"google.golang.org/protobuf/encoding/protowire"
)

func bytesField(prefix []byte, number protowire.Number, value string) string {
	return string(protowire.AppendString(protowire.AppendTag(prefix, number, protowire.BytesType), value))
}

// A google.rpc.Status.
func rpcStatus(message string) string { return bytesField(nil, 2, message) }

// A response that says that one profile was rejected.
func partialSuccess(message string) string {
	rejected := protowire.AppendVarint(protowire.AppendTag(nil, 1, protowire.VarintType), 1)
	return bytesField(nil, 1, bytesField(rejected, 2, message))
}

func addSamples(d pprofile.ProfilesDictionary, in pprofile.Profile, out *profile) {
	text := func(index int32) string { return d.StringTable().At(int(index)) }
	out.sampleType = text(in.SampleType().TypeStrindex())
	out.time = in.Time().AsTime()
	for _, sample := range in.Samples().All() {
		leaf := d.StackTable().At(int(sample.StackIndex())).LocationIndices().At(0)
		function := d.FunctionTable().At(int(d.LocationTable().At(int(leaf)).Lines().At(0).FunctionIndex()))
		link := d.LinkTable().At(int(sample.LinkIndex()))
		own := map[string]string{"span_id": link.SpanID().String(), "trace_id": link.TraceID().String()}
		for _, index := range sample.AttributeIndices().All() {
			attribute := d.AttributeTable().At(int(index))
			own[text(attribute.KeyStrindex())] = attribute.Value().AsString()
		}
		out.add(sample.Values().At(0), text(function.NameStrindex()), own)
	}
}

func decodeOtlp(r *http.Request, body []byte) (profiles []profile, size int, err error) {
	if r.Header.Get("Content-Type") != "application/x-protobuf" {
		return nil, 0, errors.New("invalid content type")
	}
	if r.Header.Get("Content-Encoding") == "gzip" {
		if body, err = gunzip(body); err != nil {
			return nil, 0, err
		}
	}
	request, err := (&pprofile.ProtoUnmarshaler{}).UnmarshalProfiles(body)
	if err != nil {
		return nil, 0, err
	}
	for _, resource := range request.ResourceProfiles().All() {
		labels := map[string]string{}
		for key, value := range resource.Resource().Attributes().All() {
			labels[key] = value.AsString()
		}
		for _, scope := range resource.ScopeProfiles().All() {
			for _, in := range scope.Profiles().All() {
				out := profile{labels: labels}
				addSamples(request.Dictionary(), in, &out)
				profiles = append(profiles, out)
			}
		}
	}
	return profiles, len(body), nil
}
