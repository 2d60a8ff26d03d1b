module jfrw/tests/workload

go 1.26
