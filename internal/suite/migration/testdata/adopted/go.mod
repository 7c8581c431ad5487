module example.test/adopted

go 1.26.0
