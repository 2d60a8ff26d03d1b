module jfrw/tests/readers/grafana

go 1.25.0

require github.com/grafana/jfr-parser v0.18.0

require golang.org/x/text v0.37.0 // indirect
