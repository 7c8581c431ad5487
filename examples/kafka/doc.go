// Package kafka runs franz-go's client, kgo, under network chaos: against its own
// fake cluster, kfake, and against this project's broker.
package kafka
